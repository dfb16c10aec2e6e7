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
    """Cut mono blocks into chunks of `most` cells. If `eager`, yield cells as soon as possible."""
    reach = grid.before + grid.hop + grid.after  # kept whole at the ends, where windows slide
    # Blocks are copied into one buffer. Keeping them and joining them later is slower: they are
    # freed all at once, so the allocator returns their pages to the system after every chunk.
    held: Floats = np.empty(0, np.float32)
    offset = heard = cell = 0

    def take(until: int, *, ended: bool) -> Iterator[Chunk]:
        nonlocal held, offset, cell
        samples = held[: heard - offset]
        samples.flags.writeable = False
        for first in range(cell, until, most):
            cells = range(first, min(first + most, until))
            stop = min(heard, max(cells.stop * grid.hop + grid.after, reach))
            start = max(0, min(first * grid.hop - grid.before, stop - reach))
            part = samples[start - offset : stop - offset]
            at_end = ended and stop == heard
            yield Chunk(part, grid.sample_rate, start, cells, grid.hop, grid.window, at_end)
        keep_from = max(0, min(until * grid.hop - grid.before, heard - reach))
        held = _with_room(samples[keep_from - offset :], len(held))
        offset, cell = keep_from, until

    for block in blocks:
        size = heard - offset
        if size + len(block) > len(held):
            held = _with_room(held[:size], 2 * size + len(block))
        held[size : size + len(block)] = block
        heard += len(block)
        ready = (heard - grid.after) // grid.hop - cell if heard >= reach else 0
        if count := ready if eager else ready - ready % most:
            yield from take(cell + count, ended=False)
    if heard:
        yield from take(-(-heard // grid.hop), ended=True)


def _with_room(samples: Floats, size: int) -> Floats:
    """A new array of `size` that begins with `samples`."""
    larger = np.empty(size, samples.dtype)
    larger[: len(samples)] = samples
    return larger
