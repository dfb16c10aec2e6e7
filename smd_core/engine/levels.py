"""The level of every 10 ms, which finds silence, pauses and exact boundaries."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from smd_core.audio.blocks import Floats
from smd_core.engine.chunks import Chunk

FRAME_RATE = 100
LOWEST_LEVEL = -120.0
_FRAMES_AT_ONCE = 1000  # stays in the processor's cache


class LevelMeter:
    """Takes a recording's chunks in order, and measures each frame once, as early as it can."""

    def __init__(self) -> None:
        self._measured = 0

    def measure(self, chunk: Chunk) -> Floats:
        """The level in dBFS of each new 10 ms frame, ignoring any DC offset."""
        rate = chunk.sample_rate
        size = min(rate // FRAME_RATE, len(chunk.samples))
        whole, rest = divmod(chunk.end * FRAME_RATE, rate)
        stop = max(whole + (chunk.at_end and rest > 0), self._measured)
        starts = np.arange(self._measured, stop) * rate // FRAME_RATE
        starts = np.minimum(starts, chunk.end - size) - chunk.offset
        self._measured = stop

        every_frame = sliding_window_view(chunk.samples, size)
        power = np.empty(len(starts), np.float32)
        for first in range(0, len(starts), _FRAMES_AT_ONCE):
            batch = slice(first, first + _FRAMES_AT_ONCE)
            frames = every_frame[starts[batch]]
            frames -= np.einsum("ij->i", frames)[:, None] / size
            power[batch] = np.einsum("ij,ij->i", frames, frames) / size
        levels: Floats = 10 * np.log10(np.maximum(power, 10 ** (LOWEST_LEVEL / 10)))
        return levels
