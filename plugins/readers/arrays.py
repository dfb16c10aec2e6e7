"""Samples that are already in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import smd_core as smd


@contextmanager
def read(source: smd.Samples) -> Iterator[smd.Audio]:
    """NumPy arrays of floats or integers."""
    frames = source.array.reshape(len(source.array), -1)
    if frames.dtype.kind == "i":
        frames = frames / -float(np.iinfo(frames.dtype).min)
    block = smd.Block(frames.astype(np.float32), source.sample_rate)
    yield smd.Audio(iter([block]), len(frames) / source.sample_rate)


READER = smd.Reader(read, lambda source: isinstance(source, smd.Samples))
