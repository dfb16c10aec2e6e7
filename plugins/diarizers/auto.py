"""Turns from voiceprints: find each part's speakers, link the parts, and follow who talks."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

from .clusters import merge, totals, unit
from .voiceprints import CELL_RATE, Heard, listen

Indices = NDArray[np.intp]

PART = 3000  # cells of speech that are clustered at once
WINDOW = 15
LEAST = 10.0
FIRST, SAME = 0.7, 0.55
SWITCH, PAUSE_SWITCH = 1.5, 0.5


def auto(tape: smd.Tape, timeline: smd.Timeline) -> Iterator[smd.Span]:
    """Tell speakers apart with a small built-in network, and find how many there are."""
    cells = speech_cells(timeline)
    if not len(cells):
        return
    parts = np.array_split(cells, -(-len(cells) // PART))
    heard = [listen(tape, part) for part in parts]
    yield from turns(cells, speakers(heard))


def speech_cells(timeline: smd.Timeline) -> Indices:
    talking = np.zeros(int(timeline.duration * CELL_RATE) + 1, bool)
    for span in timeline:
        if span.label in ("speech", "speech+music"):
            talking[int(span.start * CELL_RATE) : int(np.ceil(span.end * CELL_RATE))] = True
    return np.flatnonzero(talking)


def speakers(heard: list[Heard]) -> Indices:
    found = [local(part) for part in heard]
    sums = np.concatenate([totals(p.prints, who) for p, who in zip(heard, found, strict=True)])
    weights = np.concatenate([totals(p.weights, who) for p, who in zip(heard, found, strict=True)])
    groups = merge(sums, weights, SAME)
    heft = totals(weights, groups)
    voices = totals(sums, groups)[heft >= min(LEAST, heft.max())]
    return np.concatenate([follow(part, voices) for part in heard])


def local(part: Heard) -> Indices:
    who = np.arange(len(part.prints)) // WINDOW
    for threshold in (FIRST, FIRST):
        sums = totals(part.prints, who)
        voices = totals(sums, merge(sums, totals(part.weights, who), threshold))
        who = np.unique(follow(part, voices), return_inverse=True)[1]
    return who


def follow(part: Heard, voices: smd.Floats) -> Indices:
    scale = np.linalg.norm(part.prints, axis=1).mean() + 1e-9
    scores = part.prints @ unit(voices).T / scale
    weights = part.weights / (part.weights.mean() + 1e-9)
    costs = PAUSE_SWITCH + SWITCH * np.minimum(weights, np.roll(weights, 1)).clip(max=1)
    return best_path(scores, costs)


def best_path(scores: smd.Floats, costs: smd.Floats) -> Indices:
    """The column for each row with the highest total, where changing before a row has its cost."""
    best = scores.copy()
    for row in range(1, len(best)):
        before = best[row - 1]
        best[row] += np.maximum(before - before.max(), -costs[row])
    leaders, behind = best.argmax(axis=1), best.max(axis=1, keepdims=True) - best
    path: Indices = leaders.copy()
    for row in range(len(best) - 1, 0, -1):
        if behind[row - 1, path[row]] < costs[row]:
            path[row - 1] = path[row]
    return path


def turns(cells: Indices, who: Indices) -> Iterator[smd.Span]:
    starts = np.flatnonzero((np.diff(cells, prepend=-2) > 1) | (np.diff(who, prepend=-2) != 0))
    names: dict[int, str] = {}
    for first, stop in zip(starts, [*starts[1:], len(cells)], strict=True):
        if who[first] >= 0:
            name = names.setdefault(who[first], f"speaker{len(names) + 1}")
            yield smd.Span(
                int(cells[first]) / CELL_RATE, int(cells[stop - 1] + 1) / CELL_RATE, name
            )
