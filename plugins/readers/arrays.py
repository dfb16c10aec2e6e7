"""The `array` reader: samples that are already in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import smd_core as smd

from .samples import as_floats, block_frames


@contextmanager
def read(source: smd.Samples) -> Iterator[smd.Audio]:
    """NumPy arrays: floats with full scale at 1, or integers of 8, 16 or 32 bits.

    Of two axes, the shorter one is the channels.
    """
    array, rate = source.array, source.sample_rate
    # 64-bit integers are what a list of Python's becomes, so they tell nothing of full scale.
    if not (array.dtype.kind == "f" or (array.dtype.kind in "iu" and array.itemsize <= 4)):
        raise smd.InputError(
            f"samples must be floats, or integers of 8, 16 or 32 bits, not {array.dtype}"
        )
    if array.ndim not in (1, 2):
        raise smd.InputError(f"samples must have one or two axes, not the shape {array.shape}")
    frames = array[:, None] if array.ndim == 1 else array
    if 0 < len(frames) < frames.shape[1]:
        frames = frames.T
    bits = 32 if array.dtype.kind == "f" else 8 * array.itemsize
    size = block_frames(frames.shape[1])
    pieces = (frames[start : start + size] for start in range(0, len(frames), size))
    blocks = (smd.Block(as_floats(piece), rate, bits) for piece in pieces)
    yield smd.Audio(blocks, len(frames) / rate if rate else None)


READER = smd.Reader(read, lambda source: isinstance(source, smd.Samples), priority=0)
