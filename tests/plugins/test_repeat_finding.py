"""The parts of the step `repeats` that see only samples and numbers."""

import io
import itertools

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

from smd_plugins.steps.repeats import index, originals
from smd_plugins.steps.repeats.fingerprint import BLANK, Fingerprint, fingerprint
from smd_plugins.steps.repeats.library import Copy, Library, Placed, Sound
from smd_plugins.steps.repeats.originals import Sharer

RATE = 16000


@pytest.fixture(scope="module")
def speech(sample_at_16k):
    return sample_at_16k[9 * RATE : 22 * RATE]


@pytest.fixture
def library(tmp_path):
    return Library(io.BytesIO(), 0, index.Index(tmp_path, []))


def whole(samples, rate=RATE):
    piece = fingerprint(samples.astype(np.float32), rate)
    return Sound(piece, [(0, len(piece.words))])


def made_up(words, clips=None):
    return Sound(Fingerprint(words, np.arange(len(words)) % 6 == 0), clips or [(0, len(words))])


def random_words(count, seed):
    return np.random.default_rng(seed).integers(1, 2**32, count, dtype=np.uint32)


def telephone(samples):
    band = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    file = io.BytesIO()
    narrow = soxr.resample(signal.sosfilt(band, samples), RATE, 8000)
    soundfile.write(file, narrow, 8000, "GSM610", format="WAV")
    file.seek(0)
    return soundfile.read(file)


CHANGES = {
    "quiet": lambda x: (x / 300, RATE),
    "bright": lambda x: (np.diff(x), RATE),
    "overdriven": lambda x: (np.tanh(x / x.std() / 2), RATE),
    "noisy": lambda x: (x + np.random.default_rng(0).normal(0, x.std() / 5, len(x)), RATE),
    "another rate": lambda x: (soxr.resample(x, RATE, 22050), 22050),
    "telephone": telephone,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_excerpt_is_found_where_it_was_taken_from(library, speech, change):
    library.add([whole(speech)])
    [[clip]] = library.add([whole(*CHANGES[change](speech[50_050:150_000]))])
    assert {copy.source - copy.at for copy in clip.copies} <= {97, 98}  # 50,050 / 512
    assert sum(copy.length for copy in clip.copies) > 0.85 * (clip.end - clip.start)


def test_the_same_words_at_a_slightly_other_pitch_and_pace_are_no_copy(library, speech):
    takes = [soxr.resample(speech, speed, 100) for speed in (100, 94, 106)]
    assert [clip.copies for [clip] in library.add(list(map(whole, takes)))] == [[], [], []]


@pytest.mark.parametrize("size", [0, 1, 600, 1100, 50_000])
def test_silence_of_any_length_is_blank(library, size):
    sound = whole(np.zeros(size))
    assert (sound.fingerprint.words == BLANK).all()
    assert [clip.copies for [clip] in library.add([sound, sound])] == [[], []]


def test_a_match_holds_across_cuts_down_to_a_sliver(library):
    words = random_words(900, 0)
    rerun = np.concatenate([words[100:405], random_words(400, 1)])
    _, clips = library.add([made_up(words), made_up(rerun, [(0, 300), (300, 705)])])
    assert clips[0].copies == [Copy(0, 100, 300)]
    assert clips[1].copies == [Copy(0, 400, 5)]


@pytest.mark.parametrize("at_once", [1, 7, 60])
def test_every_copy_of_an_advert_leads_to_its_first_hearing_alone(library, at_once):
    advert = random_words(200, 0)
    shows = [made_up(np.concatenate([random_words(100, n + 1), advert])) for n in range(60)]
    batches = [shows[first : first + at_once] for first in range(0, 60, at_once)]
    copies = [clip.copies for batch in batches for [clip] in library.add(batch)]
    assert copies == [[]] + [[Copy(100, 100, 200)]] * 59
    assert len(library.index.runs) <= 6


@pytest.mark.parametrize("seed", range(5))
def test_hits_are_the_earliest_places_with_the_same_key(seed):
    random = np.random.default_rng(seed)
    wanted, known = random.choice(np.array([0, 1, 2, 3, 7, 9, 2**32 - 1], np.uint32), (2, 12))
    every = np.ones(12, bool)
    found = index.hits(index.entries(wanted, every), index.entries(known, every))
    places = [np.flatnonzero(known == key)[: index.PER_KEY] for key in wanted]
    assert sorted(zip(*found, strict=True)) == [(a, b) for a in range(12) for b in places[a]]


def excerpts(stretches, runs=None):
    """Clips that each copy the stretch of one sound from a start to an end."""
    return [
        Sharer(run, b - a, Placed(n << 20, (n << 20) + b - a, [Copy(0, a, b - a)]))
        for n, ((a, b), run) in enumerate(zip(stretches, runs or itertools.repeat(0)), 1)  # noqa: B905
    ]


@pytest.mark.parametrize("seed", range(20))
def test_the_originals_hold_as_much_sound_as_any_clips_that_share_none(seed):
    random = np.random.default_rng(seed)
    starts = 100 * random.integers(0, 15, 8)
    stretches = np.c_[starts, starts + 100 * random.integers(1, 7, 8)].tolist()
    sounds = [set(range(*stretch)) for stretch in stretches]
    choices = (list(itertools.compress(sounds, c)) for c in itertools.product([0, 1], repeat=8))
    best = max(sum(map(len, c)) for c in choices if sum(map(len, c)) == len(set().union(*c)))

    found = originals.originals(excerpts(stretches))
    assert sum(len(s) for s, of in zip(sounds, found, strict=True) if of is None) == best
    for sound, original in zip(sounds, found, strict=True):
        assert original is None or (found[original] is None and sound & sounds[original])


def test_an_original_of_an_earlier_run_stays_one():
    stretches = [(0, 200), (0, 600)]
    assert originals.originals(excerpts(stretches, [0, 0])) == [1, None]
    assert originals.originals(excerpts(stretches, [0, 1])) == [None, 0]


def test_clips_that_share_a_little_are_no_repeats_but_one_group():
    clips = excerpts([(0, 400), (390, 800), (790, 1200), (1200, 1600)])
    assert originals.originals(clips) == [None] * 4
    assert originals.groups([clip.place for clip in clips]) == [0, 0, 0, None]
