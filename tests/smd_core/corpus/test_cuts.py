"""Where clips of speech start and end."""

import importlib.util
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr

import smd_core as smd
from smd_core.api import taped
from smd_core.audio.tape import blank_tape
from smd_core.cutting.pitch import pitches
from smd_core.cutting.plan import plan
from smd_core.pipeline.clip_options import ClipOptions
from smd_core.timeline import Probabilities

RATE = 16000


def voice(seconds, hertz=(140, 140), level=-20, rate=RATE):
    """A vowel whose pitch glides between two values."""
    phase = 2 * np.pi * np.cumsum(np.geomspace(*hertz, round(seconds * rate))) / rate
    wave = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 9))
    return wave / wave.std() * 10 ** (level / 20)


def pause(seconds):
    return np.zeros(round(seconds * RATE))


def cut(*sounds, spans=None, **changes):
    """The clips and losses of sounds in faint hiss. Without `spans`, all of it is one of speech."""
    samples = np.concatenate(sounds)
    samples += np.random.default_rng(0).normal(0, 10 ** (-75 / 20), len(samples))
    spans = [smd.Span(*span) for span in spans or [(0, len(samples) / RATE, "speech")]]
    limits = {"min_duration": 1, "max_duration": 100, "pad": 0, "labels": ("speech",)} | changes
    with taped(samples.astype(np.float32), smd.load(), spans=spans, sample_rate=RATE) as heard:
        clips, dropped = plan(heard[0], ClipOptions(**limits), heard[1])
    return np.array([(clip.start, clip.end) for clip in clips]), dropped


def near(*times):
    return pytest.approx(np.array(times), abs=0.04)


def semitones(samples, rate, frames):
    with blank_tape(rate) as tape:
        tape.append(samples)
        return pitches(tape, frames)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
@pytest.mark.parametrize("hertz", [80, 130, 220, 400])
def test_pitch_of_a_vowel(rate, hertz):
    found = semitones(voice(1, (hertz, hertz), rate=rate), rate, np.arange(5, 95))
    assert found == pytest.approx(12 * np.log2(hertz / 62.5), abs=0.5)


def test_pitch_of_real_speech_is_praats(sample):
    parselmouth = pytest.importorskip("parselmouth")
    samples, rate = soundfile.read(sample)
    speech = soxr.resample(samples[9 * rate : 22 * rate], rate, RATE)
    track, frames = parselmouth.Sound(speech, RATE).to_pitch(0.01), np.arange(1300)
    hertz = np.array([track.get_value_at_time((frame + 0.5) / 100) for frame in frames])
    errors = (semitones(speech, RATE, frames) - 12 * np.log2(hertz / 62.5))[np.isfinite(hertz)]
    assert len(errors) > 500 and np.mean(np.abs(errors) < 1) > 0.85


def test_silence_has_no_pitch():
    assert np.isnan(semitones(pause(1), RATE, np.arange(100))).all()


@pytest.mark.parametrize("falls", [0, 1])
def test_of_two_equal_pauses_the_cut_takes_that_after_a_falling_voice(falls):
    level, falling = voice(4), np.r_[voice(3.5), voice(0.5, (140, 90))]
    first, second = (level, falling) if falls else (falling, level)
    clips, _ = cut(first, pause(0.3), second, pause(0.3), level, max_duration=10)
    assert clips[0][1] == pytest.approx((4, 8.3)[falls], abs=0.04) and len(clips) == 2


def test_cuts_are_chosen_together():
    """The longest pause in the first clip's reach would force the second cut into a word."""
    clips, _ = cut(
        voice(6), pause(0.5), voice(3), pause(0.2), voice(9), min_duration=4, max_duration=10
    )
    assert clips[:, 1] == near(9.5, 18.7)


def test_dead_air_is_trimmed_at_the_ends_and_at_a_cut():
    clips, dropped = cut(pause(1), voice(4), pause(1), voice(4), pause(0.8), max_duration=6)
    assert clips == near((1, 5), (6, 10))
    assert dropped == {("speech", "trimmed"): pytest.approx(2.8, abs=0.1)}


def test_a_faint_last_syllable_stays_even_past_the_span():
    spans = [(0, 1, "silence"), (1, 3, "speech"), (3, 5, "silence")]
    clips, _ = cut(pause(1), voice(2), voice(0.2, level=-55), pause(1.8), spans=spans)
    assert clips == near((1, 3.2))


def test_padding_takes_noise_but_not_music():
    spans = [(0, 1, "music"), (1, 3, "speech"), (3, 5, "noise")]
    clips, _ = cut(voice(3), pause(2), spans=spans, pad=0.5)
    assert clips == near((1, 3.5))


def test_a_long_pause_ends_a_clip_that_would_fit():
    sounds = voice(2), pause(0.4), voice(2), pause(0.9), voice(2)
    assert cut(*sounds)[0] == near((0, 7.3))
    clips, dropped = cut(*sounds, max_pause=0.5)
    assert clips == near((0, 4.4), (5.3, 7.3))
    assert dropped == {("speech", "long pause"): pytest.approx(0.9, abs=0.05)}


@pytest.mark.parametrize("seed", range(20))
def test_trimmed_clips_keep_their_limits_and_lose_no_loud_sound(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(5, [300, 150], (40, 2)).ravel()
    levels = np.repeat(np.resize([-20, -65], len(lengths)), lengths).astype(np.int8)
    timeline = smd.Timeline((smd.Span(0, len(levels) / 100, "speech"),), levels=levels)
    longest, pad, max_pause = rng.uniform([1, 0, 0.2], [15, 0.5, 1.5]).round(2)
    rules = ClipOptions(min_duration=0, max_duration=longest, pad=pad, max_pause=max_pause)
    clips, _ = plan(timeline, rules)
    assert all(one.end <= other.start for one, other in pairwise(clips))
    held = np.zeros(len(levels), bool)
    for clip in clips:
        frames = slice(round(clip.start * 100), round(clip.end * 100))
        held[frames] = True
        loud = np.flatnonzero(levels[frames] == -20)
        assert clip.duration <= longest + 1e-6
        assert np.diff(loud).max(initial=0) - 1 <= max_pause * 100 + 1e-6
        assert max(loud[0], len(levels[frames]) - 1 - loud[-1]) <= pad * 100 + 3
    assert held[levels == -20].all()


def test_each_clip_has_its_own_confidence():
    cells = np.float16([[0.99]] * 50 + [[0.6]] * 50)
    timeline = smd.Timeline(
        (smd.Span(0, 10, "speech", 0.8),),
        levels=np.zeros(1000, np.int8),
        probabilities=Probabilities(("speech",), cells, hop=0.1),
    )
    clips, _ = plan(timeline, ClipOptions(spans="./labels", min_duration=5, max_duration=5, pad=0))
    assert [clip.confidence for clip in clips] == pytest.approx([0.99, 0.6], abs=0.001)


def test_sentences_with_faint_ends_stay_whole(shared, tmp_path):
    source = shared / "data/failing/sentence_ends.flac"
    sentences = np.loadtxt(source.with_suffix(".txt"), usecols=(0, 1))
    plain, padded = (
        np.array([(c.start, c.end) for c in smd.export_clips(source, out, labels=["speech"], **o)])
        for out, o in ((tmp_path / "plain", {}), (tmp_path / "padded", {"pad": 0.5}))
    )
    assert (plain[:, 0] <= sentences[:, 0]).all() and (plain[:, 1] >= sentences[:, 1]).all()
    assert padded - plain == pytest.approx(np.tile([-0.4, 0.4], (6, 1)), abs=0.01)


def test_clips_of_unedited_talk_end_with_sentences(shared, tmp_path):
    spec = importlib.util.spec_from_file_location("score_talk", shared / "bench/score_talk.py")
    spec.loader.exec_module(scorer := importlib.util.module_from_spec(spec))
    talk = shared / "data/talk"
    limits = {"min_duration": 3, "max_duration": 15}
    smd.export_clips(talk, tmp_path, labels=["speech"], layout="offsets", **limits)
    scores = scorer.score_talk(talk, tmp_path)
    assert scores["sentences"] >= 75 and scores["read"] >= 92
    assert scores["loose"] <= 3 and scores["length"] >= 7.5 and scores["kept"] >= 95
