"""Cutting a stream of samples into chunks of whole cells with their context."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.engine.chunks import Chunk


@dataclass(frozen=True)
class Grid:
    """A pipeline's sizes in samples. `before` and `after` are the context of a chunk's cells."""

    sample_rate: int
    hop: int
    window: int
    before: int
    after: int

    @property
    def hop_seconds(self) -> float:
        return self.hop / self.sample_rate


def cut(blocks: Iterable[Floats], grid: Grid, *, most: int, eager: bool = False) -> Iterator[Chunk]:
    """Yield chunks of `most` cells; if `eager`, of fewer too, rather than wait for more blocks."""
    reach = grid.before + grid.hop + grid.after  # kept whole at the ends, where windows slide
    held: list[Floats] = []
    offset = heard = cell = 0

    def take(until: int, *, ended: bool) -> Iterator[Chunk]:
        nonlocal offset, cell
        samples = held[0].view() if len(held) == 1 else np.concatenate(held)
        samples.flags.writeable = False
        held.clear()
        for first in range(cell, until, most):
            cells = range(first, min(first + most, until))
            stop = min(heard, max(cells.stop * grid.hop + grid.after, reach))
            start = max(0, min(first * grid.hop - grid.before, stop - reach))
            part = samples[start - offset : stop - offset]
            at_end = ended and stop == heard
            yield Chunk(part, grid.sample_rate, start, cells, grid.hop, grid.window, at_end)
        keep_from = max(0, min(until * grid.hop - grid.before, heard - reach))
        held.append(samples[keep_from - offset :].copy())
        offset, cell = keep_from, until

    for block in blocks:
        held.append(block)
        heard += len(block)
        ready = (heard - grid.after) // grid.hop - cell if heard >= reach else 0
        if count := ready if eager else ready - ready % most:
            yield from take(cell + count, ended=False)
    if heard:
        yield from take(-(-heard // grid.hop), ended=True)
