"""Turns from voiceprints: find each part's voices, link the parts, and follow who talks.

The settings here and in voices.py were chosen on the talk that training/voice_talk.py makes.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

import smd_core as smd

from .voiceprints import CELL_RATE, Heard, adapt, listen, mute_pauses, without_repeats
from .voices import Guesses, Indices, Voices, in_blocks, link, unit

PART = 3000  # cells of speech whose voices are found at once
WINDOW = 20  # cells in each first guess at a voice
WORTH, ROUNDS = 30, 2  # the cells that a guess needs, and how often guesses are refined
SWITCH, SWITCH_IN_PAUSE = 0.8, 0.45  # what a change of speaker costs, in cells that fit well
ALONE = 2  # how many times that cost is paid in a recording of one speaker
STRANGER = 0.55  # cells are nobody's if their best fit is this share of the usual one
OVERLAP, OVERLAP_CELLS = 0.7, 7  # the mean probability that counts as overlap, and over how long
NOBODY = -1


def auto(tape: smd.Tape, timeline: smd.Timeline) -> Iterator[smd.Span]:
    """Tell speakers apart with a small built-in network, and find how many there are."""
    cells = _speech_cells(timeline, tape.duration)
    if not len(cells):
        return
    parts = [listen(tape, part) for part in np.array_split(cells, -(-len(cells) // PART))]
    for part in parts:
        mute_pauses(part, timeline.levels)
    adapt(parts)
    voices = link(map(_voices, without_repeats(parts)))
    who, second = np.hstack([_speakers(part, voices) for part in parts])
    names: dict[int, str] = {}
    for first, last, speaker in sorted([*_runs(cells, who), *_runs(cells, second)]):
        name = names.setdefault(speaker, f"speaker{len(names) + 1}")
        yield smd.Span(first / CELL_RATE, (last + 1) / CELL_RATE, name)


def _speech_cells(timeline: smd.Timeline, duration: float) -> Indices:
    middles = (np.arange(round(duration * CELL_RATE)) + 0.5) / CELL_RATE
    talking = np.zeros(len(middles), bool)
    for span in timeline:
        if span.label in ("speech", "speech+music"):
            talking[slice(*middles.searchsorted([span.start, span.end]))] = True
    return np.flatnonzero(talking)


def _voices(part: Heard) -> Voices:
    """More voices than the part has speakers, so that each is one speaker's."""
    prints, weights, costs = part.prints, part.weights, _switch_costs(part)
    guesses = Guesses.of(prints, weights, np.arange(len(weights)) // WINDOW).merged()
    for _ in range(ROUNDS):
        who = best_path(prints @ unit(guesses.at_least(WORTH).sums).T, costs)
        guesses = Guesses.of(prints, weights, who)
    return Voices.of(prints, weights, who)


def _speakers(part: Heard, voices: Voices) -> Indices:
    """Two rows: the voice in each cell, and the one that talks over it."""
    scores = part.prints @ unit(voices.sums).T
    usual = in_blocks(scores, part.weights, WINDOW).max(axis=1).sum() / (part.weights.sum() + 1e-9)
    strange = STRANGER * usual * part.weights
    sure = np.flatnonzero(~voices.doubtful())
    costs = _switch_costs(part) * (ALONE if len(sure) == 1 else 1)
    who = best_path(np.column_stack([scores, strange]), costs)
    who[~np.isin(who, sure)] = NOBODY

    second = np.full(len(who), NOBODY)
    chances = np.convolve(part.overlap, np.ones(OVERLAP_CELLS) / OVERLAP_CELLS)
    both = (chances[OVERLAP_CELLS // 2 :][: len(who)] > OVERLAP) & (who != NOBODY)
    for first, last, speaker in _runs(np.arange(len(who)), np.where(both, who, NOBODY)):
        if len(others := sure[sure != speaker]):
            second[first : last + 1] = others[scores[first : last + 1, others].sum(0).argmax()]
    return np.stack([who, second])


def _switch_costs(part: Heard) -> smd.Floats:
    voiced = np.minimum(part.weights, np.roll(part.weights, 1)).clip(max=1)
    voiced[np.diff(part.cells, prepend=-2) > 1] = 0
    costs: smd.Floats = SWITCH_IN_PAUSE + (SWITCH - SWITCH_IN_PAUSE) * voiced
    return costs


def best_path(scores: smd.Floats, costs: smd.Floats) -> Indices:
    """A column for each row, such that the scores less the cost before each change are highest."""
    best = scores.copy()
    for before, row, cost in zip(best, best[1:], costs[1:].tolist(), strict=False):
        row += np.maximum(before - before[before.argmax()], -cost)
    path: Indices = best.argmax(axis=1)
    behind = best.max(axis=1, keepdims=True) - best
    for index in range(len(best) - 1, 0, -1):
        if behind[index - 1, path[index]] < costs[index]:
            path[index - 1] = path[index]
    return path


def _runs(cells: Indices, who: Indices) -> Iterator[tuple[int, int, int]]:
    """The first and last cell of each unbroken stretch of one speaker, and that speaker."""
    changes = np.flatnonzero((np.diff(cells) > 1) | (np.diff(who) != 0)) + 1
    for start, stop in pairwise([0, *changes, len(cells)]):
        if who[start] != NOBODY:
            yield int(cells[start]), int(cells[stop - 1]), int(who[start])
