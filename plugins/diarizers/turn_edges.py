"""Moving the edges of turns into pauses, so that none falls inside a word. Times are frames."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FRAME_RATE = 100
AROUND = 300  # the frames to each side that give the levels of speech and background
SHORTEST = 4  # the quiet frames that may lie between two words
REACH = 30  # how far a turn may grow to meet a pause
# A quiet stretch may be a stop inside a word. That risk counts as CLOSURE frames that are given
# up, and falls by the factor e with every CLOSURE_FRAMES of its length.
CLOSURE, CLOSURE_FRAMES = 100, 6

# Between two turns of SURE frames a word ends even without a pause. A dip of DEPTH dB within NEAR
# frames is taken for that end, at the risk HANDOVER.
SURE, DEPTH, NEAR, HANDOVER = 30, 6, 20, 40


class Turn(NamedTuple):
    start: int
    end: int
    speakers: tuple[int, ...]  # none if in doubt, and two if they overlap

    @property
    def frames(self) -> int:
        return self.end - self.start


def in_pauses(turns: list[Turn], levels: NDArray[np.int8]) -> Iterator[Turn]:
    """The touching turns of one stretch of speech, with each lone speaker's cut in pauses.

    Where there is no pause at a change, both sides give up their words back to the nearest one.
    """
    starts, ends = [turn.start for turn in turns], [turn.end for turn in turns]
    for index, (before, after) in enumerate(pairwise(turns)):
        times, risks = _pauses(levels, before.end)
        if _is_handover(before, after) and (dip := _dip(levels, before.end)):
            times, risks = np.append(times, dip), np.append(risks, HANDOVER)
        late = times - before.end
        if len(before.speakers) == 1:
            reach = REACH * (len(after.speakers) < 2)
            ends[index] = before.end + _step(
                late, risks, before.end - starts[index], min(reach, after.frames)
            )
        if len(after.speakers) == 1:
            reach = REACH * (len(before.speakers) < 2)
            starts[index + 1] = after.start - _step(
                -late, risks, after.frames, min(reach, before.frames)
            )
    for turn, start, end in zip(turns, starts, ends, strict=True):
        if start < end:
            yield Turn(int(start), int(end), turn.speakers)


def _step(steps: NDArray[np.intp], risks: NDArray[np.float64], back: int, on: int) -> int:
    """The best of the `steps` out of a turn from `-back` to `on`. Or it gives up the whole turn."""
    costs = np.where((steps > -back) & (steps < max(on, 1)), risks + np.abs(steps), np.inf)
    return int(np.append(steps, -back)[np.append(costs, back).argmin()])


def _is_handover(before: Turn, after: Turn) -> bool:
    return all(len(t.speakers) == 1 and t.frames >= SURE for t in (before, after))


def _dip(levels: NDArray[np.int8], time: int) -> int | None:
    """The quietest moment right at a change of speaker, if it is a clear dip."""
    near = levels.take(range(time - NEAR - 1, time + NEAR + 2), mode="clip")
    means = np.convolve(near, np.ones(3) / 3, "valid")
    return time - NEAR + int(means.argmin()) if np.ptp(means) >= DEPTH else None


def _pauses(levels: NDArray[np.int8], time: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """A time well inside each pause around `time`, and the risk of cutting there."""
    first = max(0, time - AROUND)
    around = levels[first : time + AROUND]
    background, speech = np.percentile(around, [5, 90])
    quiet = around <= min(max(speech - 20, background + 6), speech - 6)
    starts, ends = first + np.flatnonzero(np.diff(quiet, prepend=0, append=0)).reshape(-1, 2).T
    lengths = ends - starts
    margins = np.minimum(lengths // 2, REACH // 2)
    times = np.clip(time, starts + margins, ends - margins)
    risks = CLOSURE * np.exp(-lengths / CLOSURE_FRAMES)
    risks[lengths < SHORTEST] = AROUND  # better than to give up a long turn
    return times, risks
