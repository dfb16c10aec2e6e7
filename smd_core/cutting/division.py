"""Choosing all the cuts of one stretch together. Times are whole milliseconds."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats

# Costs, on the scale of a cut inside a sentence, which is about 1.
SHORT = 1.5  # the most that a short clip costs; from a third of the maximum on, it is free
UNPADDED = 0.1  # a clip that has no room for its padding
BLIND = 3.0  # a cut that is placed by the lengths alone
LOST = 1.0  # each millisecond that is in no clip


class Pauses(NamedTuple):
    """Sorted places to cut: a clip may end at `stops[i]`, and the next start at `resumes[i]`."""

    stops: NDArray[np.int64]
    resumes: NDArray[np.int64]
    costs: Floats


class Part(NamedTuple):
    """A clip before padding. One that `fits` is within the limits, and any other is dropped."""

    start: int
    end: int
    fits: bool


def divide(
    start: int, end: int, pauses: Pauses, shortest: int, longest: int, pad: int
) -> list[Part]:
    """The cheapest clips from `start` to `end`, each from `shortest` to `longest`.

    A part fails to fit only where no choice of cuts meets both limits.
    """
    if end - start <= longest:
        return [Part(start, end, end - start >= shortest)]
    stops, resumes, costs = _places(start, end, pauses, longest)
    firsts = np.searchsorted(resumes, stops - longest).tolist()
    lasts = np.searchsorted(resumes, stops - max(shortest, 1), side="right").tolist()
    # The least cost of being ready to start a clip at each place, and how that is reached.
    best = np.zeros(len(stops))
    steps = [(0, False)] * len(stops)
    lost, lost_from = math.inf, 0
    for place in range(1, len(stops)):
        if best[place - 1] < lost:
            lost, lost_from = best[place - 1], place - 1
        lost += LOST * (stops[place] - resumes[place - 1])
        cheapest, steps[place] = lost, (lost_from, False)
        first, last = firsts[place], min(lasts[place], place)
        if first < last:
            lengths = stops[place] - resumes[first:last]
            totals = best[first:last] + SHORT * np.maximum(0, 1 - 3 * lengths / longest) ** 2
            totals += UNPADDED * (lengths > longest - 2 * pad)
            choice = int(totals.argmin())
            if totals[choice] <= lost:
                cheapest, steps[place] = totals[choice], (first + choice, True)
        best[place] = cheapest + costs[place]

    parts = []
    place = len(stops) - 1
    while place:
        previous, fits = steps[place]
        parts.append(Part(int(resumes[previous]), int(stops[place]), fits))
        place = previous
    return parts[::-1]


def _places(start: int, end: int, pauses: Pauses, longest: int) -> Pauses:
    """The two ends, the pauses between them, and blind cuts for limits that no pauses can meet."""
    inside = slice(
        np.searchsorted(pauses.stops, start, side="right"), np.searchsorted(pauses.resumes, end)
    )
    stops, resumes, costs = (values[inside] for values in pauses)
    count = -((start - end) // longest)
    steps = np.arange(1, count)
    blind = start + np.union1d(steps * longest, steps * (end - start) // count)
    stops, resumes = np.r_[start, stops, blind, end], np.r_[start, resumes, blind, end]
    costs = np.r_[0, costs, np.full(len(blind), BLIND), 0]
    order = np.lexsort((costs, resumes, stops))
    # Drop the blind cuts that fall within a pause, since the pause is offered already.
    order = order[resumes[order] == np.maximum.accumulate(resumes[order])]
    return Pauses(stops[order], resumes[order], costs[order])
