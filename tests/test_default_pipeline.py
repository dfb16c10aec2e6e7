"""The shipped model, on the sample and on the shared programmes."""

import importlib
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

import smd_core as smd
from smd_core.pipeline.loader import SHIPPED

RATE = 16000


@pytest.fixture(scope="module")
def samples(sample):
    audio, rate = soundfile.read(sample, dtype="float32")
    return soxr.resample(audio, rate, RATE)


@pytest.fixture(scope="module")
def truth(sample):
    lines = sample.with_name("sample.truth.txt").read_text().splitlines()
    return [(float(start), float(end), label) for start, end, label in map(str.split, lines)]


def assert_true_spans(timeline, truth):
    assert [span.label for span in timeline] == [label for *_, label in truth]
    np.testing.assert_allclose([span.end for span in timeline], [t[1] for t in truth], atol=0.5)


def telephone(samples):
    band = signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos")
    return signal.sosfilt(band, samples)


CHANGES = {
    "as it is": lambda x: x,
    "30 dB quieter in 16 bits": lambda x: np.round(x * 10**-1.5 * 32768) / 32768,
    "clipped": lambda x: np.clip(x * 12, -1, 1),
    "with a DC offset": lambda x: x + 0.2,
    "through a telephone": telephone,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_sample_gets_its_true_spans(samples, truth, change):
    assert_true_spans(smd.segment(CHANGES[change](samples), sample_rate=RATE), truth)


@pytest.mark.parametrize("seconds", [1, 3])
def test_a_recording_shorter_than_the_context_gets_its_label(samples, truth, seconds):
    for start, _, label in truth:
        clip = samples[round((start + 0.1) * RATE) :][: seconds * RATE - RATE // 5]
        assert [span.label for span in smd.segment(clip, sample_rate=RATE)] == [label]


def test_hum_and_hiss_under_a_voice_are_not_music(samples, truth):
    start, end, _ = next(span for span in truth if span[2] == "speech")
    voice = samples[round(start * RATE) : round(end * RATE)]
    times = np.arange(len(voice)) / RATE
    hum = sum(np.sin(2 * np.pi * 50 * n * times) / n for n in range(1, 12))
    bed = 0.01 * hum + np.random.default_rng(0).normal(0, 0.003, len(voice))
    assert [span.label for span in smd.segment(voice + bed, sample_rate=RATE)] == ["speech"]
    assert [span.label for span in smd.segment(bed, sample_rate=RATE)] == ["noise"]


@pytest.mark.parametrize("hiss", [0, 0.003])
def test_a_word_between_pauses_is_speech(samples, truth, hiss):
    start = next(span[0] for span in truth if span[2] == "speech")
    word = samples[round(start * RATE) :][: RATE // 2]
    show = np.tile(np.pad(word, (3 * RATE, 0)), 4)
    show = np.pad(show, (0, 3 * RATE))
    show += np.random.default_rng(0).normal(0, hiss, len(show))
    said = [span for span in smd.segment(show, sample_rate=RATE) if span.label == "speech"]
    np.testing.assert_allclose([span.start for span in said], [3, 6.5, 10, 13.5], atol=0.3)
    assert all(0.3 < span.duration < 1 for span in said)


def test_speech_on_one_side_and_music_on_the_other_holds_speech(samples, truth, tmp_path):
    starts = [next(span[0] for span in truth if span[2] == label) for label in ("speech", "music")]
    sides = [samples[round(start * RATE) :][: 8 * RATE] for start in starts]
    soundfile.write(tmp_path / "sides.wav", np.stack(sides, axis=1), RATE)
    assert [span.label for span in smd.segment(tmp_path / "sides.wav")] == ["speech+music"]


def test_the_model_was_trained_from_the_shipped_yaml():
    assert smd.load("default").pipeline == smd.load(SHIPPED / "default.yaml").pipeline


def applause(seed, seconds):
    random = np.random.default_rng(seed)
    claps = random.random(seconds * RATE) * (random.random(seconds * RATE) < 60 / RATE)
    clap = random.normal(size=800) * np.exp(-np.arange(800) / 90)
    sound = signal.lfilter(*signal.iirpeak(1500, 1, RATE), signal.fftconvolve(claps, clap))
    return sound * (0.05 / sound.std())


@pytest.mark.slow
def test_a_new_label_is_learnt_and_the_shipped_ones_are_kept(tmp_path, samples, truth):
    (tmp_path / "applause").mkdir()
    for seed in range(6):
        soundfile.write(tmp_path / "applause" / f"{seed}.wav", applause(seed, 10), RATE)
    model = smd.train(tmp_path, "default")
    show = np.concatenate([samples, applause(99, 8)])
    end = truth[-1][1]
    expected = [*truth, (end, end + 8, "applause")]
    assert_true_spans(smd.segment(show, model, sample_rate=RATE), expected)
    hiss = np.random.default_rng(0).normal(0, 0.05, 5 * RATE)
    assert [span.label for span in smd.segment(hiss, model, sample_rate=RATE)] == ["noise"]


def test_the_shared_programmes_are_labelled_well(shared, tmp_path, monkeypatch):
    subprocess.run([sys.executable, shared / "bench/programmes.py", tmp_path / "true"], check=True)
    for path in (tmp_path / "true").glob("*.flac"):
        smd.segment(path).save(tmp_path / f"{path.stem}.labels.txt")
    monkeypatch.syspath_prepend(shared / "bench")
    figures = importlib.import_module("score").score(tmp_path / "true", tmp_path)
    assert figures["error"] <= 2.8
    assert figures["speech"] <= 1.25
    assert figures["impurity"] <= 2.2
    assert figures["yield"] >= 99
    assert figures["boundary_f1"] >= 93.5


def test_the_shared_hard_cases_are_labelled_well(shared, tmp_path, monkeypatch):
    cases = shared / "data/hard"
    for path in cases.glob("*.opus"):
        smd.segment(path).save(tmp_path / f"{path.stem}.labels.txt")
    monkeypatch.syspath_prepend(shared / "bench")
    errors = importlib.import_module("score_hard").score_hard(cases, tmp_path)
    assert errors["mean"] <= 2.5
    assert max(errors.values()) <= 11


def test_a_fan_hides_no_word(shared):
    timeline = smd.segment(shared / "data/failing/words_in_fan.flac")
    assert [s.label for s in timeline if s.label not in ("noise", "silence")] == ["speech"] * 10


def test_a_fan_is_not_music_and_gives_no_clip(shared, tmp_path):
    path = shared / "data/failing/speech_in_fan.flac"
    assert smd.segment(path).totals().keys() <= {"speech", "noise", "silence"}
    smd.export_clips(path, tmp_path, labels=["speech"])
    found = [(clip.start, clip.end) for clip in smd.Corpus(tmp_path)]
    np.testing.assert_allclose(
        found, np.loadtxt(path.with_suffix(".txt"), usecols=(0, 1)), atol=0.4
    )


@pytest.mark.parametrize("name", ["talk_over_cheering.opus", "high_voice.opus", "child.flac"])
def test_talk_over_cheering_a_shrieking_voice_and_a_slow_child_are_speech(shared, name):
    timeline = smd.segment(shared / "data/reported" / name)
    assert [span.label for span in timeline] == ["speech"]


@pytest.mark.parametrize("faster", [1.3, 1.5])
def test_a_small_high_voice_is_speech(samples, truth, faster):
    start, end, _ = next(span for span in truth if span[2] == "speech")
    voice = soxr.resample(samples[round(start * RATE) : round(end * RATE)], faster * RATE, RATE)
    assert [span.label for span in smd.segment(voice, sample_rate=RATE)] == ["speech"]
