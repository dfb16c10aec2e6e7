"""The sifting kernel: EMD with the stop rules and end extension that MATLAB documents.

Importing this module loads numba and the compiled code. Hot loops index with unsigned numbers or
from 0, since numba's check for negative indices keeps them from using vector instructions.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

import smd_core as smd

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

MOST_SIFTS = 100
TOLERANCE = 0.2  # a sift that removes less than this share of the energy is the last
NEGLIGIBLE = 1e-4  # a residual with less than this share of the signal's energy ends the search
ADDED = 3  # knots beyond each end
RUN = 8  # samples that are handled at a time


def emd(signal: Doubles, imfs: int, sifts: int | None = None) -> tuple[Doubles, Doubles, Integers]:
    """`imfs` modes, the residual, and each mode's number of sifts. Missing modes are zeros.

    `sifts` fixes that number, in place of the stop rule.
    """
    modes, counts = np.empty((imfs, len(signal))), np.zeros(imfs, np.int64)
    residual = np.array(signal, np.float64)
    _decompose(residual, sifts or 0, modes, counts)
    return modes, residual, counts


@smd.compiler.step
def _find_extrema(signal: Doubles, kinds: NDArray[np.uint8], knots: Integers) -> tuple[int, int]:
    """Put the maxima's positions in `knots[0, ADDED:]` and the minima's below; count them."""
    before, here, after, inner = signal[:-2], signal[1:-1], signal[2:], kinds[1:]
    for i in range(len(here)):
        is_maximum = (here[i] > before[i]) & (here[i] >= after[i])
        is_minimum = (here[i] < before[i]) & (here[i] <= after[i])
        inner[i] = is_maximum + 2 * is_minimum
    maxima, minima = knots[0, ADDED:], knots[1, ADDED:]
    highs = lows = 0
    runs = kinds.view(np.uint64)
    for run in range(len(runs)):
        if runs[run]:  # slow modes have none in most runs
            for j in range(RUN):  # no branch here: extrema are too irregular to predict
                position = run * RUN + j
                kind = kinds[uint64(position)]
                maxima[uint64(highs)] = minima[uint64(lows)] = position
                highs += kind & 1
                lows += kind >> 1
    return highs, lows


@smd.compiler.step
def _continue_wave(
    signal: Doubles, end: int, slots: tuple[int, int], knots: Integers, heights: Doubles
) -> None:
    """Add knots beyond sample `end`, on a sinusoid through the extrema at `slots`."""
    outward = 1 if end else -1
    peak, trough = knots[0, slots[0]], knots[1, slots[1]]
    amplitude, period = abs(signal[peak] - signal[trough]) / 2, 2 * abs(peak - trough)
    level = signal[end] - amplitude * np.cos(2 * np.pi * (end - peak) / period)
    for side in range(2):
        nearest = knots[side, slots[side]]
        periods_inside = abs(end - nearest) // period
        for j in range(1, ADDED + 1):
            slot = slots[side] + outward * j
            knots[side, slot] = nearest + outward * (periods_inside + j) * period
            heights[side, slot] = level - amplitude if side else level + amplitude


@smd.compiler.step
def _curvatures(knots: Integers, heights: Doubles, curvatures: Doubles, factors: Doubles) -> None:
    """A sixth of the not-a-knot spline's second derivative at each inner knot."""
    last = len(knots) - 2
    left = float(knots[1] - knots[0])
    left_slope = (heights[1] - heights[0]) / left
    factor = solved = 0.0
    for i in range(1, last + 1):
        right = float(knots[uint64(i + 1)] - knots[uint64(i)])
        right_slope = (heights[uint64(i + 1)] - heights[uint64(i)]) / right
        lower, diagonal, upper = left, 2 * (left + right), right
        if i == 1:
            diagonal, upper = diagonal + left + left**2 / right, right - left**2 / right
        elif i == last:
            diagonal, lower = diagonal + right + right**2 / left, left - right**2 / left
        pivot = diagonal - lower * factor
        factor, solved = upper / pivot, (right_slope - left_slope - lower * solved) / pivot
        factors[uint64(i)], curvatures[uint64(i)] = factor, solved
        left, left_slope = right, right_slope
    for i in range(last - 1, 0, -1):
        solved = curvatures[uint64(i)] - factors[uint64(i)] * solved
        curvatures[uint64(i)] = solved


@smd.compiler.step
def _draw_spline(knots: Integers, heights: Doubles, curvatures: Doubles, envelope: Doubles) -> None:
    """Evaluate the spline. `envelope` ends in `RUN` spare samples."""
    length = len(envelope) - RUN
    for piece in range(1, len(knots) - 2):
        i, following = uint64(piece), uint64(piece + 1)
        start, stop = max(knots[i], 0), min(knots[following], length)
        if start >= stop:
            continue
        width = float(knots[following] - knots[i])
        inverse = 1 / width
        a, c = heights[i], 3 * curvatures[i]
        b = (heights[following] - a) * inverse - width * (2 * curvatures[i] + curvatures[following])
        d = (curvatures[following] - curvatures[i]) * inverse
        first = float(start - knots[i])
        # A loop of fixed length is faster. The next piece overwrites the excess.
        if stop - start <= RUN:
            for j in range(RUN):
                t = first + j
                envelope[uint64(start + j)] = a + t * (b + t * (c + t * d))
        else:
            for j in range(stop - start):
                t = first + j
                envelope[uint64(start + j)] = a + t * (b + t * (c + t * d))


@smd.compiler.step
def _draw_envelopes(
    signal: Doubles,
    kinds: NDArray[np.uint8],
    knots: Integers,
    work: Doubles,
    envelopes: Doubles,
) -> bool:
    """Draw the upper and the lower envelope, unless the signal has no extremum."""
    highs, lows = _find_extrema(signal, kinds, knots)
    if highs == lows == 0:
        return False
    end = len(signal) - 1
    counts = (highs or 2, lows or 2)
    if highs == 0 or lows == 0:  # the end samples stand in for the missing kind
        side = 1 if highs else 0
        knots[side, ADDED], knots[side, ADDED + 1] = 0, end
    for side in range(2):
        positions, heights = knots[side, ADDED:], work[side, ADDED:]
        for i in range(counts[side]):
            heights[i] = signal[uint64(positions[i])]
    _continue_wave(signal, 0, (ADDED, ADDED), knots, work)
    _continue_wave(signal, end, (ADDED + counts[0] - 1, ADDED + counts[1] - 1), knots, work)
    period = knots[0, 1] - knots[0, 0]
    for side in range(2):
        # As in MATLAB, an extremum a whole number of periods from the start gets one knot fewer.
        first = 1 if knots[side, ADDED] > 0 and knots[side, ADDED] % period == 0 else 0
        positions, heights = knots[side, first : counts[side] + 2 * ADDED], work[side, first:]
        _curvatures(positions, heights, work[2], work[3])
        _draw_spline(positions, heights, work[2], envelopes[side])
    return True


@smd.compiler.step
def _subtract_mean(mode: Doubles, envelopes: Doubles) -> bool:
    """One sift. Returns whether it changed little."""
    upper, lower = envelopes[0], envelopes[1]
    removed = energy = 0.0
    for i in range(len(mode)):
        mean = (upper[i] + lower[i]) / 2
        removed += mean * mean
        energy += mode[i] * mode[i]
        mode[i] -= mean
    return removed < TOLERANCE * energy


@smd.compiler.kernel("void(float64[::1], int64, float64[:, ::1], int64[::1])")
def _decompose(residual: Doubles, sifts: int, modes: Doubles, counts: Integers) -> None:
    length = len(residual)
    kinds = np.zeros((length // RUN + 1) * RUN, np.uint8)
    knots = np.empty((2, length // 2 + 2 * ADDED + 2), np.int64)
    work = np.empty((4, knots.shape[1]))  # both sides' heights, then the solver's two rows
    envelopes = np.empty((2, length + RUN))
    least = 0.0
    for k in range(len(modes)):
        mode = modes[k]
        energy = 0.0
        for i in range(length):
            mode[i] = residual[i]
            energy += residual[i] * residual[i]
        least = least or NEGLIGIBLE * energy
        while energy >= least and counts[k] < (sifts or MOST_SIFTS):
            if not _draw_envelopes(mode, kinds, knots, work, envelopes):
                break
            counts[k] += 1
            if _subtract_mean(mode, envelopes) and not sifts:
                break
        if counts[k] == 0:
            modes[k:] = 0.0
            return
        for i in range(length):
            residual[i] -= mode[i]
