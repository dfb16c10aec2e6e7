"""Comparing found spans with true ones over time."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from operator import add

import numpy as np
from numpy.typing import NDArray

from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import NOISE, SILENCE, Span

COLLAR = 25  # frames on each side of a true change that are not scored
TOLERANCE = 50  # frames within which a found change matches a true one
_UNLABELLED = -1


@dataclass(frozen=True)
class TimeScores:
    """Counts of frames and of changes, which add up over recordings."""

    scored: int = 0
    wrong: int = 0
    changes: int = 0  # the true and the found ones together
    matches: int = 0

    def __add__(self, other: "TimeScores") -> "TimeScores":
        return TimeScores(*map(add, astuple(self), astuple(other)))

    @property
    def error(self) -> float | None:
        return self.wrong / self.scored if self.scored else None

    @property
    def boundary_f1(self) -> float | None:
        return 2 * self.matches / self.changes if self.changes else None


def compare(truth: Sequence[Span], found: Sequence[Span]) -> TimeScores:
    """Score found spans against true ones, in 10 ms frames.

    Unlabelled time is not scored. Noise and silence count as one label.
    """
    codes = {NOISE: 0, SILENCE: 0}
    size = round(found[-1].end * FRAME_RATE)
    true_frames, found_frames = _frames(truth, size, codes), _frames(found, size, codes)
    scored = true_frames != _UNLABELLED
    inside = scored[:-1] & scored[1:]
    true_changes, found_changes = (
        (np.flatnonzero(inside & (np.diff(frames) != 0)) + 1).tolist()
        for frames in (true_frames, found_frames)
    )
    matches = unused = 0
    for change in true_changes:
        scored[max(0, change - COLLAR) : change + COLLAR] = False
        unused = bisect_left(found_changes, change - TOLERANCE, unused)
        if unused < len(found_changes) and found_changes[unused] <= change + TOLERANCE:
            matches, unused = matches + 1, unused + 1
    wrong = int((scored & (true_frames != found_frames)).sum())
    return TimeScores(int(scored.sum()), wrong, len(true_changes) + len(found_changes), matches)


def _frames(spans: Sequence[Span], size: int, codes: dict[str, int]) -> NDArray[np.int32]:
    frames = np.full(size, _UNLABELLED, np.int32)
    for span in spans:
        code = codes.setdefault(span.label, len(codes))
        frames[round(span.start * FRAME_RATE) : round(span.end * FRAME_RATE)] = code
    return frames
