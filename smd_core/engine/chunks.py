"""What a feature extractor sees: a chunk of whole cells, or the window of one cell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Stretch:
    samples: Floats
    sample_rate: int
    _shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def shared(self: Self, function: Callable[..., Result], **options: object) -> Result:
        """`function(self, **options)`, computed once however many extractors ask for it."""
        key = (function, repr(sorted(options.items())))
        if key not in self._shared:
            self._shared[key] = function(self, **options)
        result: Result = self._shared[key]
        return result


@dataclass(frozen=True)
class Window(_Stretch):
    """One window's read-only mono `samples` at `sample_rate` Hz.

    It is centred on its cell, except that it slides inward at the recording's ends.
    """


@dataclass(frozen=True)
class Chunk(_Stretch):
    """Read-only mono `samples` that cover `cells` and the context that extractors asked for.

    Positions count samples from the recording's start: cell `i` begins at `i * hop`, and
    `samples[0]` lies at `offset`. The recording's last cell may be cut short. There may be more
    context than was asked for, and there is less only at the recording's ends.
    """

    offset: int
    cells: range
    hop: int
    window: int
    at_end: bool

    @property
    def at_start(self) -> bool:
        return self.offset == 0

    @property
    def end(self) -> int:
        return self.offset + len(self.samples)

    def windows(self, size: int | None = None) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each cell's window starts and stops, slid inward at the recording's ends.

        `size` is in samples, and defaults to the pipeline's window. An extractor that wants a
        wider one asks for half of it as context on each side.
        """
        return window_bounds(self.cells, self.hop, self.window if size is None else size, self.end)


def window_bounds(
    cells: range, hop: int, size: int, end: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    starts = np.arange(cells.start, cells.stop) * hop + (hop - size) // 2
    starts = np.maximum(np.minimum(starts, end - size), 0)
    return starts, np.minimum(starts + size, end)
