"""What the readers share about samples and blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

# Samples in a block, over all channels: enough to hide Python's overhead, few enough for the cache.
BLOCK_SAMPLES = 1 << 17
MAX_UNUSED = 1 << 15  # bytes at the end that may be a broken packet, or what closes a container
CUT_SHORT = "the audio is cut short"


def block_frames(channels: int) -> int:
    return max(1, BLOCK_SAMPLES // max(1, channels))


def as_floats(samples: NDArray[Any]) -> smd.Floats:
    """Float32 with full scale at 1. Unsigned integers have their zero at mid-scale."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):  # the engine reports what becomes infinite
            return samples.astype(np.float32, copy=False)
    floats = samples.astype(np.float32)
    floats *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        floats -= 1
    return floats


def unreadable(rest: int, size: int) -> str:
    """Say that the last `rest` bytes of `size`, which is 0 for a pipe, gave no audio."""
    share = f"({rest / size:.0%} of the file)" if size else "or more"
    return f"the remaining {rest / 1000:,.0f} kB {share} cannot be read"
