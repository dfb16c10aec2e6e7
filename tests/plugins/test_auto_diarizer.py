"""The built-in diarizer. Its speakers are the sample's voice, played at several speeds."""

import itertools

import numpy as np
import pytest
import soxr

import smd_core as smd
from smd_core.api import taped
from smd_core.testing import check_plugin
from smd_plugins.diarizers import auto, voiceprints, voices
from smd_plugins.diarizers.turn_edges import Turn, in_pauses

RATE = 16000


@pytest.fixture(scope="module")
def speech(sample_at_16k):
    samples = sample_at_16k
    return np.concatenate([samples[9 * RATE : 22 * RATE], samples[46 * RATE : 55 * RATE]])


def voice(speech, speed):
    return soxr.resample(speech, round(100 * speed), 100)


def conversation(speech):
    """Samples, and the true turns."""
    sounds = {"high": voice(speech, 1.05), "low": voice(speech, 0.78)}
    script = [("high", 0, 7), ("low", 0, 9), ("high", 7, 13), ("low", 9, 20), ("high", 13, 20)]
    parts = [sounds[who][start * RATE : end * RATE] for who, start, end in script]
    edges = np.cumsum([0, *map(len, parts)]) / RATE
    return np.concatenate(parts), [(*edges[i : i + 2], who) for i, (who, *_) in enumerate(script)]


def diarize(samples, pipeline="default"):
    return smd.diarize(samples, pipeline, sample_rate=RATE)


def seconds_shared(turns, truth):
    shared = {}
    for turn, (start, end, who) in itertools.product(turns, truth):
        seconds = max(0, min(end, turn.end) - max(start, turn.start))
        shared[turn.label, who] = shared.get((turn.label, who), 0) + seconds
    return shared


@pytest.mark.parametrize("part", [3000, 130])
def test_two_speakers_keep_their_names_also_across_parts(speech, monkeypatch, part):
    monkeypatch.setattr(auto, "PART", part)
    samples, truth = conversation(speech)
    shared = seconds_shared(diarize(samples), truth)
    right = shared.pop(("speaker1", "high")) + shared.pop(("speaker2", "low"))
    assert right > 0.85 * truth[-1][1]
    assert sum(shared.values()) < 1.5


def test_one_speaker_stays_one_when_the_level_changes(speech):
    turns = diarize(np.concatenate([speech, speech / 15, speech / 3]))
    assert list(turns.totals()) == ["speaker1"]
    assert turns.totals()["speaker1"] > 0.9 * 3 * len(speech) / RATE


def test_a_looped_recording_keeps_its_one_speaker_and_all_its_speech(speech):
    samples = np.tile(speech[:-777], 8)
    totals = diarize(samples).totals()
    assert list(totals) == ["speaker1"]
    assert totals["speaker1"] > 0.9 * len(samples) / RATE


def test_the_tone_of_a_room_in_long_pauses_is_no_speaker(speech):
    samples = np.pad(np.tile(speech, 2).reshape(-1, 2 * RATE), ((0, 0), (0, RATE))).ravel()
    hum = np.sin(np.outer(np.arange(len(samples)) / RATE, [754, 1508, 2262])).sum(axis=1)
    samples += hum * speech.std() / 100
    everything = [smd.Span(0, len(samples) / RATE, "speech")]
    with taped(samples, smd.load(), spans=everything, sample_rate=RATE) as (timeline, tape):
        assert [turn.label for turn in auto.auto(tape, timeline)] == ["speaker1"]


def test_no_speech_gives_no_turns_and_one_word_gives_one(speech):
    quiet = np.zeros(RATE, np.float32)
    assert list(diarize(quiet)) == []
    word = np.concatenate([quiet, speech[: RATE * 6 // 10], quiet])
    assert [turn.label for turn in diarize(word)] == ["speaker1"]


def test_voiceprints_do_not_depend_on_tiles_or_level(speech, tmp_path, monkeypatch):
    def prints(samples):
        with (tmp_path / "tape").open("w+b") as file:
            tape = smd.Tape(file, RATE)
            tape.append(samples)
            return voiceprints.listen(tape, np.r_[3:90, 120:215]).prints

    whole = prints(speech)
    monkeypatch.setattr(voiceprints, "TILE_CELLS", 17)
    np.testing.assert_allclose(prints(speech / 8), whole, atol=2e-3 * np.abs(whole).max())


@pytest.mark.parametrize("seed", range(10))
def test_the_best_path_beats_every_other(seed):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(6, 3)), random.uniform(0, 2, 6)

    def total(path):
        return scores[range(6), path].sum() - costs[1:] @ (np.diff(path) != 0)

    best = max(map(total, itertools.product(range(3), repeat=6)))
    assert total(auto.best_path(scores, costs)) == pytest.approx(best)


def voices_of(prints, groups):
    return voices.Voices.of(prints.astype(np.float32), np.ones(len(prints), np.float32), groups)


def test_linking_many_parts_finds_fifty_speakers_with_all_their_speech(monkeypatch):
    monkeypatch.setattr(voices, "AT_ONCE", 60)
    random = np.random.default_rng(0)
    speakers = voices.unit(random.normal(size=(50, 64)))
    parts = random.permuted(np.tile(np.arange(50), (4, 1)), axis=1).reshape(20, 10).repeat(99, 1)
    noise = random.normal(0, 0.3, (99 * 10, 64))
    found = voices.link(voices_of(speakers[who] + random.permutation(noise), who) for who in parts)
    assert sorted((found.sums @ speakers.T).argmax(axis=1)) == list(range(50))
    assert set(found.weights) == {400}


@pytest.mark.parametrize("gap, count", [(False, 1), (True, 2)])
def test_alike_voices_are_two_speakers_only_with_a_gap_between_them(gap, count):
    random = np.random.default_rng(0)
    moods = random.normal(0, 0.25, 200).repeat(30)
    side = (moods > 0).astype(np.intp)
    prints = random.normal(0, 0.2, (len(moods), 64))
    prints[:, 0] += 1
    prints[:, 1] += np.abs(moods).mean() * np.sign(moods) if gap else moods
    assert len(voices_of(prints, side).merged().weights) == count


@pytest.mark.parametrize(
    "cells, doubtful", [((900, 50, 50), [False, True, False]), ((500, 50, 450), [False] * 3)]
)
def test_a_rare_voice_is_in_doubt_only_if_it_is_akin_to_a_main_speaker(cells, doubtful):
    who = np.arange(3).repeat(cells)
    assert list(voices_of(np.array([[1, 0], [1, 1], [0, -1]])[who], who).doubtful()) == doubtful


def levels_with(pauses, frames=2000):
    levels = np.full(frames, -20, np.int8)
    levels[-150:] = -70
    for start, end, *decibels in pauses:
        levels[start:end] = decibels or -70
    return levels


@pytest.mark.parametrize(
    "middle, pauses, expected",
    [
        ((1,), [(515, 535), (880, 900)], [(0, 525), (525, 890), (890, 1400)]),
        ((1,), [(400, 420), (600, 620), (890, 910)], [(0, 410), (610, 900), (900, 1400)]),
        ((1,), [(504, 507, -29), (890, 910)], [(0, 505), (505, 900), (900, 1400)]),
        ((), [(400, 420), (504, 507, -29), (1000, 1020)], [(0, 410), (1010, 1400)]),
        ((0, 1), [(400, 420), (510, 530), (950, 970)], [(0, 410), (500, 900), (960, 1400)]),
    ],
    ids=["a pause nearby", "none nearby", "a dip at a change", "beside doubt", "beside overlap"],
)
def test_a_speakers_turn_starts_and_ends_in_a_pause(middle, pauses, expected):
    turns = [Turn(0, 500, (0,)), Turn(500, 900, middle), Turn(900, 1400, (0,))]
    moved = in_pauses(turns, levels_with(pauses))
    assert [(turn.start, turn.end) for turn in moved if turn.speakers] == expected


@pytest.mark.parametrize("seed", range(30))
def test_lone_turns_never_overlap_once_they_are_moved(seed):
    random = np.random.default_rng(seed)
    edges = np.unique([0, *random.integers(1, 180, 12), 180]) * 10
    turns = [
        Turn(*pair, ((0,), (1,), (), (0, 1))[random.integers(4)])
        for pair in itertools.pairwise(edges)
    ]
    starts = random.integers(0, 1800, 25)
    levels = levels_with(zip(starts, starts + random.integers(2, 40, 25), strict=True))
    moved = sorted(turn for turn in in_pauses(turns, levels) if turn.speakers)
    assert all(one.end <= other.start for one, other in itertools.pairwise(moved))


def test_a_few_odd_words_inside_a_turn_stay_their_speakers():
    who = np.array([0, -1, 0, -1, 0, -1, 0]).repeat([50, 15, 50, 15, 50, 60, 50])
    fits = np.array([1, 0.3, 1, 0, 1, 0.3, 1]).repeat([50, 15, 50, 15, 50, 60, 50])
    auto._mend(who, fits[:, None], np.ones(len(who)))
    assert np.flatnonzero(who == -1).tolist() == [*range(115, 130), *range(180, 240)]


def test_an_actor_who_shouts_is_one_speaker(shared):
    turns = smd.diarize(shared / "data" / "reported" / "one_actor_shouts.opus")
    assert list(turns.totals()) == ["speaker1"]
    assert turns.totals()["speaker1"] > 0.95 * turns.duration


def test_a_louder_speaker_who_does_not_shout_is_another(speech):
    samples, truth = conversation(speech)
    for start, end, who in truth:
        samples[round(start * RATE) : round(end * RATE)] /= 8 if who == "low" else 1
    assert len(diarize(samples).totals()) == 2


def test_it_keeps_the_contract():
    check_plugin("auto")
