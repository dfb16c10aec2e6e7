"""Cutting a span that is too long for one clip, at its best pauses."""

import math

import numpy as np
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats
from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import Span

STEP = 1 / FRAME_RATE  # seconds for each level
DEPTH = 35  # dB below the loud parts, from where on all is equally quiet
REACH = 30  # levels on either side of a cut that count

# Half the weight is on the cut itself, which must be quiet, and half on its surroundings, so
# that a long pause beats the short gap before a plosive.
_WEIGHTS = np.bartlett(2 * REACH) / np.bartlett(2 * REACH).sum() / 2
_WEIGHTS[REACH - 3 : REACH + 3] += 1 / 12

# What a cut costs besides its loudness, which runs from 0 in the best pause to 1 in a vowel.
EARLY = 0.1  # for a clip of no length, falling to nothing at the maximum
SHORT = 0.4  # for a clip or remainder of no length, falling to nothing at a third of the maximum
WASTEFUL = 2.0  # for a remainder that cannot be cut into clips of a valid length


def split(
    span: Span,
    levels: NDArray[np.int8],
    shortest: float,
    longest: float,
    lead: float = 0.0,
    tail: float = 0.0,
) -> list[float]:
    """The times from the span's start, through each cut, to the last clip's end.

    That is the span's end unless the lengths cannot add up to it. `lead` and `tail` are the
    padding that the first and the last clip should have room for.
    """
    least = max(shortest, min(1.0, longest / 4))
    times = [span.start]
    while (rest := span.end - times[-1]) > longest + 1e-6:
        start = times[-1]
        most = max(least, longest - lead * (len(times) == 1))
        steps = math.floor((most - least) / STEP + 1e-6)
        lengths = most - STEP * np.arange(steps, -1, -1)
        left = rest - lengths
        cost = _loudness(levels, round((start + lengths[0]) / STEP), len(lengths))
        cost += EARLY * (1 - lengths / longest)
        cost += SHORT * np.maximum(0, 1 - 3 * np.minimum(lengths, left) / longest)
        cost += EARLY * ((left <= longest) & (left + tail > longest))
        cost += WASTEFUL * (np.ceil(left / longest - 1e-6) * least > left + 1e-6)
        times.append(start + float(lengths[cost.argmin()]))
    if rest >= shortest - 1e-6:
        times.append(span.end)
    return times


def _loudness(levels: NDArray[np.int8], first: int, count: int) -> Floats:
    """How loud a cut before each of `count` levels would be, from 0 to 1 among those nearby."""
    nearby = levels.take(np.arange(-REACH, count + REACH - 1) + first, mode="clip").astype(float)
    loud = nearby.max()
    smooth = np.correlate(np.maximum(nearby, loud - DEPTH), _WEIGHTS)
    # Steady sound has no pauses, and its ripples must not outweigh the lengths.
    scaled: Floats = (smooth - smooth.min()) / max(np.ptp(smooth), 6.0)
    return scaled
