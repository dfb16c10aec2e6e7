"""Plans are drawn as text: a letter is a tenth of a second."""

from itertools import groupby, pairwise

import numpy as np
import pytest

import smd_core as smd
from smd_core.cutting.plan import plan
from smd_core.pipeline.clip_options import ClipOptions, checked

# A word, a pause within speech, music, noise, silence, and unlabelled time.
LETTERS = {
    "s": ("speech", -20),
    ",": ("speech", -60),
    "m": ("music", -20),
    "n": ("noise", -30),
    ".": ("silence", -70),
    " ": (None, -70),
}


def timeline(text, damage=()):
    spans, at = [], 0
    for label, run in groupby(text, lambda letter: LETTERS[letter][0]):
        length = len(list(run))
        if label:
            spans.append(smd.Span(at / 10, (at + length) / 10, label, 0.9))
        at += length
    levels = np.repeat([LETTERS[letter][1] for letter in text], 10).astype(np.int8)
    return smd.Timeline(
        tuple(spans), levels=levels, damage=tuple(smd.Damage(*d, "") for d in damage)
    )


def rules(**changes):
    return ClipOptions(
        **{"min_duration": 0.0, "max_duration": 100.0, "pad": 0.0, "spans": "./labels"} | changes
    )


def times(recording, **changes):
    clips, _ = plan(
        timeline(recording) if isinstance(recording, str) else recording, rules(**changes)
    )
    return [(round(clip.start, 3), round(clip.end, 3)) for clip in clips]


def test_every_label_but_silence_is_exported_unless_labels_are_given():
    assert times("sss..mmnn") == [(0, 0.3), (0.5, 0.7), (0.7, 0.9)]
    assert times("sss..mmnn", labels=("silence", "noise")) == [(0.3, 0.5), (0.7, 0.9)]


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("....sss....", (), [(0.2, 0.9)]),
        ("    sss    ", (), [(0.2, 0.9)]),
        (".sss.", (), [(0, 0.5)]),
        ("mm.sssnn", ("speech",), [(0.25, 0.8)]),
        ("sss..sss", (), [(0, 0.4), (0.4, 0.8)]),
        ("sss..", ("speech", "silence"), [(0, 0.5)]),
    ],
)
def test_padding_takes_only_background_that_nothing_else_has(text, labels, expected):
    assert times(text, pad=0.2, labels=labels) == expected


def test_padding_gives_way_to_the_maximum():
    assert times("....ssssssss....", pad=0.3, max_duration=1) == [(0.3, 1.3)]


def test_damage_divides_a_span_and_stops_padding():
    damaged = timeline("ssssssssss....", damage=[(0.3, 0.5), (0.4, 0.6), (1.1, 1.2)])
    assert times(damaged, pad=0.3) == [(0, 0.3), (0.6, 1.1)]
    assert plan(damaged, rules())[1]["speech", "damaged"] == pytest.approx(0.3)
    assert times(timeline("ssss", damage=[(0.1, 0.1)])) == [(0, 0.1), (0.1, 0.4)]


def test_each_dropped_second_has_a_reason():
    spans = (
        smd.Span(0, 1, "speech", 0.9),
        smd.Span(1, 4, "speech", 0.2),
        smd.Span(4, 6, "music", 0.9),
        smd.Span(6, 14, "speech", 0.9),
    )
    recording = smd.Timeline(spans, levels=np.zeros(1000, np.int8))
    clips, dropped = plan(recording, rules(labels=("speech",), min_duration=2, min_confidence=0.5))
    assert clips == [smd.Span(6, 10, "speech", 0.9)]
    assert dropped == {
        ("speech", "too short"): 1,
        ("speech", "low confidence"): 3,
        ("music", "not asked for"): 2,
        ("speech", "past the end"): 4,
    }


def test_the_longest_pause_beats_a_later_gap():
    (_, cut), _ = times("s" * 40 + ",,,,," + "s" * 40 + "," + "s" * 40, max_duration=10)
    assert 4.1 < cut < 4.4


def test_a_pause_far_from_the_middle_beats_a_word():
    (_, cut), _ = times("s" * 15 + ",," + "s" * 90, min_duration=1, max_duration=10)
    assert 1.5 < cut < 1.7


def test_a_pause_that_would_leave_a_scrap_is_passed_over():
    (_, cut), _ = times("s" * 50 + ",," + "s" * 43 + ",,,," + "ssss", max_duration=10)
    assert 5.0 < cut < 5.2


def test_steady_sound_leaves_no_tiny_remainder():
    assert min(end - start for start, end in times("m" * 201, max_duration=10)) > 3


def test_equal_limits_give_clips_of_one_length():
    clips, dropped = plan(timeline("m" * 170), rules(min_duration=5, max_duration=5))
    assert [clip.duration for clip in clips] == pytest.approx([5, 5, 5])
    assert dropped == {("music", "too short"): pytest.approx(2)}


@pytest.mark.parametrize("seed", range(20))
def test_words_stay_whole(seed):
    rng = np.random.default_rng(seed)
    text = "".join("s" * rng.integers(3, 40) + "," * rng.integers(1, 8) for _ in range(60)) + "sss"
    clips = times(text, min_duration=2, max_duration=12)
    assert (clips[0][0], clips[-1][1]) == (0, len(text) / 10)
    for (_, end), (start, _) in pairwise(clips):
        assert end == start
        assert text[int(end * 10)] == ","


@pytest.mark.parametrize("seed", range(60))
def test_any_plan_keeps_its_limits_and_accounts_for_all_speech(seed):
    rng = np.random.default_rng(seed)
    text = "".join("sss,mn. "[rng.integers(8)] * rng.integers(1, 90) for _ in range(40))
    damage = [
        (at, at + rng.integers(99) / 100) for at in rng.uniform(0, len(text) / 10, 3).round(3)
    ]
    recording = timeline(text, damage)
    least = round(rng.uniform(0, 4), 3)
    limits = {"min_duration": least, "max_duration": least + round(rng.uniform(0.1, 8), 3)}
    clips, _ = plan(recording, rules(labels=("speech",), pad=rng.uniform(0, 2), **limits))
    barred = damage + [(s.start, s.end) for s in recording if s.label == "music"]
    assert all(a.end <= b.start + 1e-9 for a, b in pairwise(clips))
    for clip in clips:
        assert least - 1e-5 <= clip.duration <= limits["max_duration"] + 1e-5
        assert clip.start >= -1e-9 and clip.end <= len(text) / 10 + 1e-9
        assert all(min(clip.end, end) - max(clip.start, start) < 1e-9 for start, end in barred)
    clips, dropped = plan(recording, rules(**limits))
    kept = sum(clip.duration for clip in clips)
    assert kept + sum(dropped.values()) == pytest.approx(sum(recording.totals().values()))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"min_duration": 5, "max_duration": 2}, "at least the minimum"),
        ({"max_duration": float("nan")}, "--max-duration"),
        ({"pad": -1}, "--pad"),
        ({"min_confidence": 80}, "from 0 to 1"),
    ],
)
def test_impossible_rules_are_refused(changes, message):
    with pytest.raises(smd.UsageError, match=message):
        rules(**checked(changes))
