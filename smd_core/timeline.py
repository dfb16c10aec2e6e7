"""The result of segmenting one recording."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import NDArray

from smd_core.audio.blocks import Chapter, Damage
from smd_core.labels import write_labels
from smd_core.registry import Plugins, as_registry
from smd_core.spans import Span


@dataclass(frozen=True)
class Timeline(Sequence[Span]):
    """Sorted spans that touch and cover the decoded audio, with what else decoding found.

    `name` is the recording's, without folder or suffix. `levels` has one value in dBFS for every
    10 ms. A timeline that was read from a label file has no levels, and may have gaps.
    """

    spans: tuple[Span, ...]
    name: str = field(default="audio", compare=False)
    levels: NDArray[np.int8] = field(
        default_factory=lambda: np.zeros(0, np.int8), repr=False, compare=False
    )
    chapters: tuple[Chapter, ...] = field(default=(), repr=False, compare=False)
    damage: tuple[Damage, ...] = field(default=(), repr=False, compare=False)

    @overload
    def __getitem__(self, index: int) -> Span: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Span]: ...
    def __getitem__(self, index: int | slice) -> Span | Sequence[Span]:
        return self.spans[index]

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def duration(self) -> float:
        return self.spans[-1].end if self.spans else 0.0

    def totals(self) -> dict[str, float]:
        """Seconds per label."""
        totals: dict[str, float] = {}
        for span in self.spans:
            totals[span.label] = totals.get(span.label, 0.0) + span.duration
        return totals

    def save(
        self, path: str | os.PathLike[str], format: str | None = None, *, plugins: Plugins = ()
    ) -> None:
        """Write a label file in `format`, or in the one that the name's ending stands for."""
        write_labels(self.spans, Path(path), self.name, format, as_registry(plugins))

    def _repr_html_(self) -> str:
        from smd_core.display.notebook import timeline_html

        return timeline_html(self)
