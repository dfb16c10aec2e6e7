"""Cutting a timeline's speech into pieces that hold one speaker each."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import BOTH, SPEECH, Span
from smd_core.timeline import Timeline

OVERLAP, UNSURE = "overlap", "unsure speaker"

SLIP = 0.05  # seconds of overlap that are put down to rounding
BREATH = 0.3  # seconds of sound that a pause between turns may hold
REACH = 0.3  # seconds that a cut may move into a turn to meet a pause
PAUSE = 15  # quiet levels in a row that make a whole pause


class _Run(NamedTuple):
    """A stretch in which the same speakers talk: none, one or several."""

    start: float
    end: float
    speakers: frozenset[str]


def by_speaker(
    timeline: Timeline, turns: Iterable[Span]
) -> tuple[list[tuple[Span, str | None]], dict[tuple[str, str], float]]:
    """The timeline's spans, each with its speaker, and the seconds dropped by label and reason.

    Speech is cut where the speaker changes, in the pause. What lies in several speakers' turns or
    in none is left out. Spans of other labels stay whole, and their speaker is None.
    """
    runs = _runs(turns, timeline.duration)
    starts = [run.start for run in runs]
    pieces: list[tuple[Span, str | None]] = []
    dropped: dict[tuple[str, str], float] = defaultdict(float)
    for span in timeline:
        if span.label not in (SPEECH, BOTH):
            pieces.append((span, None))
            continue
        inside = [
            _Run(max(run.start, span.start), min(run.end, span.end), run.speakers)
            for run in runs[bisect_right(starts, span.start) - 1 : bisect_left(starts, span.end)]
        ]
        for start, end, speakers in _cut(span, inside, timeline.levels):
            if len(speakers) == 1:
                pieces.append((replace(span, start=start, end=end), min(speakers)))
            else:
                dropped[span.label, OVERLAP if speakers else UNSURE] += end - start
    return pieces, dropped


def _runs(turns: Iterable[Span], duration: float) -> list[_Run]:
    """Runs that touch, and cover the time from 0 to `duration`."""
    changes: dict[float, Counter[str]] = defaultdict(Counter, {0: Counter(), duration: Counter()})
    for turn in turns:
        changes[turn.start][turn.label] += 1
        changes[turn.end][turn.label] -= 1
    talking: Counter[str] = Counter()
    runs = []
    for start, end in pairwise(sorted(changes)):
        talking += changes[start]
        runs.append(_Run(start, end, frozenset(talking)))
    return runs


def _cut(span: Span, runs: list[_Run], levels: NDArray[np.int8]) -> Iterator[_Run]:
    """The runs of one span, which share out the pauses between them."""
    voiced = (run for run in runs if not _is_pause(run, levels))
    groups = [list(group) for _, group in groupby(voiced, lambda run: run.speakers)]
    joined = [group[0]._replace(end=group[-1].end) for group in groups]
    joined = joined or [_Run(span.start, span.end, frozenset())]
    cuts = [span.start, *(_change(*pair, levels) for pair in pairwise(joined)), span.end]
    for run, (start, end) in zip(joined, pairwise(cuts), strict=True):
        yield _Run(start, end, run.speakers)


def _is_pause(run: _Run, levels: NDArray[np.int8]) -> bool:
    seconds = run.end - run.start
    if run.speakers:
        return len(run.speakers) > 1 and seconds <= SLIP
    return seconds <= BREATH or _sounding(levels, run.start, run.end).sum() <= BREATH * FRAME_RATE


def _change(before: _Run, after: _Run, levels: NDArray[np.int8]) -> float:
    """The time of the best pause between two runs or near there. Overlap never shrinks."""
    first, last = before.end, after.start
    if len(before.speakers) < 2:
        first -= min(REACH, (before.end - before.start) / 3)
    if len(after.speakers) < 2:
        last += min(REACH, (after.end - after.start) / 3)
    middle = (before.end + after.start) / 2
    times = np.append(np.arange(first, last, 1 / FRAME_RATE), middle)
    margin = PAUSE / FRAME_RATE / 2
    sounding = _sounding(levels, first - margin, last + margin + 2 / FRAME_RATE)
    loudness = np.convolve(sounding, np.ones(PAUSE) / PAUSE, "valid")
    intrusion = np.maximum(before.end - times, times - after.start).clip(0)
    cost = loudness[np.rint((times - first) * FRAME_RATE).astype(int)]
    cost += 0.9 * intrusion / REACH + 0.01 * np.abs(times - middle)
    return float(times[cost.argmin()])


def _sounding(levels: NDArray[np.int8], start: float, end: float) -> NDArray[np.bool_]:
    """Whether each 10 ms is nearly as loud as the speech around it, and above the background."""
    frames = np.arange(round(start * FRAME_RATE), round(end * FRAME_RATE))
    around = levels[max(0, frames[0] - 3 * FRAME_RATE) : frames[-1] + 3 * FRAME_RATE]
    if not len(around):
        return np.ones(len(frames), bool)
    background, speech = np.percentile(around, [5, 90])
    threshold = min(max(speech - 20, background + 6), speech - 6)
    sounding: NDArray[np.bool_] = levels.take(frames, mode="clip") > threshold
    return sounding
