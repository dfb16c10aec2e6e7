"""From a reader's blocks to one mono stream at one rate."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from smd_core.audio.blocks import Block, Floats


def mono(blocks: Iterable[Block], sample_rate: int, channel: int | None = None) -> Iterator[Floats]:
    """Mix down, or pick `channel` (from 0), and resample. Block sizes do not change the result."""
    import soxr

    for rate, run in groupby(blocks, lambda block: block.sample_rate):
        mixed = (b.samples.mean(axis=1) if channel is None else b.samples[:, channel] for b in run)
        if rate == sample_rate:
            yield from mixed
            continue
        resampler = soxr.ResampleStream(rate, sample_rate, 1)
        yield from map(resampler.resample_chunk, mixed)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
