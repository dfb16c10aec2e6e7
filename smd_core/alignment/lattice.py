"""Summing over all the ways in which frames can spell words.

A path goes from letter to letter, and stays in each through the blanks after it. At a break between
words it may go *away*, pass over any sound, and come back at that break or any later one. A frame
away has the weight 1, so the sum says how much likelier the sound is with this text than with an
unknown one.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from smd_core.compiler import kernel

Doubles = NDArray[np.float64]
Numbers = NDArray[np.intp]

_TINY = 1e-280  # added to weights, since arithmetic is slow on numbers that are almost 0


class Lattice(NamedTuple):
    """A state for each letter, and a blank one before them. Each break lies in one of them."""

    entry: Doubles  # by frame and sort of state: the weight of a state's first frame
    stay: Doubles  # likewise, of its other frames
    sorts: Numbers  # by state
    breaks: Numbers  # by break: its state
    tolls: Doubles  # by break: the weight of going away or coming back there
    openings: Doubles  # by frame: a factor on those, for doing so just before it
    is_forced: bool = False  # every path takes in every frame and letter, and none goes away


class Paths(NamedTuple):
    gains: Doubles  # by frame: what it adds to the log of the sum
    entries: NDArray[np.float32]  # by frame and state: the chance that the state begins there
    returns: Doubles  # by break: the chance of coming back there


def sum_paths(lattice: Lattice) -> Paths:
    table = np.empty((len(lattice.entry) + 1, len(lattice.sorts) + len(lattice.breaks)))
    gains = _forward(table, *lattice)
    return Paths(gains, *_backward(table, gains, *lattice))


def score(lattice: Lattice) -> float:
    """The log of the sum alone."""
    return float(_forward(np.empty((2, len(lattice.sorts) + len(lattice.breaks))), *lattice).sum())


_LATTICE = "f8[:, ::1], f8[:, ::1], intp[::1], intp[::1], f8[::1], f8[::1], boolean"


@kernel(f"f8[::1](f8[:, ::1], {_LATTICE})")
def _forward(
    table: Doubles,
    entry: Doubles,
    stay: Doubles,
    sorts: Numbers,
    breaks: Numbers,
    tolls: Doubles,
    openings: Doubles,
    is_forced: bool,
) -> Doubles:
    """Return the gains. Rows of `table`, which are used in turn, get each state's weight before a
    frame and then each break's from coming back, scaled by the gains before the last.
    """
    size, columns = len(sorts), sorts.astype(np.uint32)
    gains, away = np.zeros(len(entry)), np.zeros(len(breaks))  # by the break at which it left
    table[0], scale = 0, 1.0
    table[0, 0], away[0] = is_forced, not is_forced
    for t in range(len(entry)):
        now, later = table[t % len(table)], table[(t + 1) % len(table)]
        gone = 0.0
        for index in range(len(breaks)):
            toll, state = tolls[index] * openings[t], breaks[index]
            gone += away[index]
            now[size + index] = gone * toll
            away[index] = (away[index] + now[state] * toll) * scale
            now[state] += gone * toll
        entries, stays = entry[t] * scale, stay[t] * scale
        total = later[0] = now[0] * stays[columns[0]]
        for s in range(uint64(1), uint64(size)):
            later[s] = now[s] * stays[columns[s]] + now[s - uint64(1)] * entries[columns[s]] + _TINY
            total += later[s]
        for index in range(len(away)):
            total += away[index]
        gains[t], scale = np.log(total), 1 / total
    if is_forced:
        gains[-1] += np.log(table[len(entry) % len(table), size - 1] * scale)
    return gains


@kernel(f"Tuple((f4[:, ::1], f8[::1]))(f8[:, ::1], f8[::1], {_LATTICE})")
def _backward(
    table: Doubles,
    gains: Doubles,
    entry: Doubles,
    stay: Doubles,
    sorts: Numbers,
    breaks: Numbers,
    tolls: Doubles,
    openings: Doubles,
    is_forced: bool,
) -> tuple[NDArray[np.float32], Doubles]:
    frames, size, columns = len(entry), len(sorts), sorts.astype(np.uint32)
    chances, returns = np.empty((frames, size), np.float32), np.zeros(len(breaks))
    # The weights of the ways to the end; `lead` is the log of their scale against the table's.
    rest = np.full(size, 1.0 - is_forced)
    rest[-1], away, lead, scale = 1, np.ones(len(breaks)), 0.0, 1.0
    for t in range(frames - 1, -1, -1):
        now, entries, stays = table[t], entry[t] * scale, stay[t] * scale
        lead -= gains[t]
        share = np.exp(min(lead - (gains[t - 1] if t else 0), 600))
        found, total = chances[t], 0.0
        found[0] = 0
        for s in range(uint64(size - 1)):
            onward = rest[s + uint64(1)] * entries[columns[s + uint64(1)]]
            found[s + uint64(1)] = now[s] * share * onward + 1e-20
            rest[s] = rest[s] * stays[columns[s]] + onward + _TINY
            total += rest[s]
        rest[-1] *= stays[columns[-1]]
        back = 0.0
        for index in range(len(breaks) - 1, -1, -1):
            toll, state = tolls[index] * openings[t], breaks[index]
            returns[index] += now[size + index] * share * rest[state]
            back += rest[state] * toll
            rest[state] += away[index] * scale * toll
            away[index] = away[index] * scale * (not is_forced) + back
        total += rest[-1] + away[0]
        lead, scale = lead + np.log(total), 1 / total
    return chances, returns
