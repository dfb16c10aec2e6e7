"""Where a span has sound and where it pauses, judged by its own levels. Positions are frames."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats

Integers = NDArray[np.int64]

# In dB. Clear sound is near the voice's peaks and well over the floor; faint sound is neither.
CLEAR_DEPTH, CLEAR_HEIGHT = 30, 8
FAINT_DEPTH, FAINT_HEIGHT = 42, 4
SHALLOWEST = 12  # a dip that is less far under the peaks is never a pause

# In frames of 10 ms.
SHORTEST_PAUSE = 5
LEAD, TAIL = 12, 22  # how far faint sound counts before and after clear sound
RISE, DECAY = 0.25, 0.6  # frames added before and after, for each dB of faint sound under the noise
OVERHANG = 30  # how far clear sound may run on past the span
_BLOCK = 10
_PEAK_BLOCKS, _FLOOR_BLOCKS = 40, 60


@dataclass(frozen=True)
class Phrases:
    """Stretches of clear sound from `starts` to `ends`, with pauses between them.

    With its faint first and last sounds, each runs from its `onsets` to its `offsets`. `depths`
    says how many dB each frame from the first start to the last end lies under the peaks nearby.
    """

    starts: Integers
    ends: Integers
    onsets: Integers
    offsets: Integers
    depths: Floats

    @property
    def pauses(self) -> Integers:
        """The length of each pause."""
        return self.starts[1:] - self.ends[:-1]


def find_phrases(
    levels: NDArray[np.int8], start: int, end: int, before: int = 0, after: int = 0
) -> Phrases:
    """The phrases of a span: at least one. They may reach `before` and `after` frames past it."""
    first, last = start - min(before, OVERHANG + LEAD), end + min(after, OVERHANG + TAIL)
    frames = np.arange(first, last)
    level = without_spikes(levels[first:last].astype(np.float32))
    peak = _peaks(level[start - first : end - first]).take((frames - start) // _BLOCK, mode="clip")
    floor = _floor(levels, first, last)
    clear = level >= np.clip(floor + CLEAR_HEIGHT, peak - CLEAR_DEPTH, peak - SHALLOWEST)
    masked = np.clip(floor + FAINT_HEIGHT - (peak - FAINT_DEPTH), 0, FAINT_DEPTH - SHALLOWEST)
    faint = level >= peak - FAINT_DEPTH + masked

    starts, ends = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2).T
    apart = starts[1:] - ends[:-1] >= SHORTEST_PAUSE
    starts, ends = starts[np.r_[True, apart]] + first, ends[np.r_[apart, True]] + first
    inside = (ends > start) & (starts < end)
    starts, ends = starts[inside], ends[inside]
    # Of a short pause, two thirds go to the phrase before it.
    earliest = np.maximum(
        starts - np.r_[LEAD, np.minimum(LEAD, (starts[1:] - ends[:-1]) // 3)], first
    )
    latest = np.minimum(ends + TAIL, np.r_[earliest[1:], last])
    # Sound that goes on for long past the span is background, so the phrase ends with the span.
    if starts[0] < start - OVERHANG:
        starts[0] = earliest[0] = start
    if ends[-1] > end + OVERHANG:
        ends[-1] = latest[-1] = end

    heard = frames[faint]
    rises = heard[np.searchsorted(heard, earliest)] - RISE * masked[starts - first]
    decays = heard[np.searchsorted(heard, latest) - 1] + 1 + DECAY * masked[ends - 1 - first]
    onsets = rises.clip(earliest, starts).astype(np.int64)
    offsets = decays.clip(ends, latest).astype(np.int64)
    depths = (peak - level)[starts[0] - first : ends[-1] - first]
    return Phrases(starts, ends, onsets, offsets, depths)


def without_spikes(values: Floats) -> Floats:
    """The median of each value and its two neighbours."""
    before, after = np.r_[values[0], values[:-1]], np.r_[values[1:], values[-1]]
    return np.asarray(values.clip(np.minimum(before, after), np.maximum(before, after)))


def _peaks(level: Floats) -> Floats:
    """The level of the loudest syllables near each block. A quiet speaker gets their own."""
    return _closing(np.maximum.reduceat(level, range(0, len(level), _BLOCK)), _PEAK_BLOCKS)


def _floor(levels: NDArray[np.int8], first: int, last: int) -> Floats:
    """The level of the quietest blocks near each frame, inside the span or not."""
    reach = _FLOOR_BLOCKS * _BLOCK
    start = max(0, first - reach)
    near = levels[start : last + reach].astype(np.float32)
    edges = np.arange(0, max(1, len(near) - _BLOCK + 1), _BLOCK)
    means = np.add.reduceat(near, edges) / np.diff(edges, append=len(near))
    floors = -_closing(-means, _FLOOR_BLOCKS)
    return floors.take((np.arange(first, last) - start) // _BLOCK, mode="clip")


def _closing(values: Floats, width: int) -> Floats:
    """`values` with every valley that is narrower than `width` filled in."""
    width = min(width, len(values))
    highest = sliding_window_view(values, width).max(axis=1)
    padded = highest.take(np.arange(1 - width, len(values)), mode="clip")
    return np.asarray(sliding_window_view(padded, width).min(axis=1))
