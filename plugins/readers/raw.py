"""The `raw` reader: PCM without a header, from a pipe."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

import smd_core as smd

from .samples import BLOCK_SAMPLES, CUT_SHORT, as_floats


@contextmanager
def read(source: smd.Pipe) -> Iterator[smd.Audio]:
    """16-bit little-endian mono PCM from a pipe, passed on as it arrives."""
    if not _accepts(source) or source.raw_rate is None:
        raise smd.InputError("the raw reader takes only a pipe with its sample rate")
    yield smd.Audio(_blocks(source.file, source.raw_rate))


def _blocks(file: BinaryIO, rate: int) -> Iterator[smd.Block | smd.Damage]:
    frames, odd_byte = 0, b""
    while data := file.read(BLOCK_SAMPLES):
        data = odd_byte + data
        samples = np.frombuffer(data, "<i2", len(data) // 2)
        odd_byte = data[samples.nbytes :]
        frames += len(samples)
        yield smd.Block(as_floats(samples)[:, None], rate, 16)
    if odd_byte:
        yield smd.Damage(frames / rate, frames / rate, CUT_SHORT)


def _accepts(source: object) -> bool:
    return isinstance(source, smd.Pipe) and source.raw_rate is not None


READER = smd.Reader(read, _accepts, priority=0)
