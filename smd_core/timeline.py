"""The result of segmenting one recording."""

import math
import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import NDArray

from smd_core.audio.blocks import Chapter, Damage, Floats
from smd_core.engine.levels import FRAME_RATE
from smd_core.labels import write_labels
from smd_core.registry import Plugins, as_registry
from smd_core.spans import Span


@dataclass(frozen=True)
class Probabilities:
    """The classifier's output before smoothing: a row for each cell, a column for each label.

    A cell lasts `hop` seconds, and the first begins at `origin` seconds.
    """

    labels: tuple[str, ...]
    cells: NDArray[np.float16]
    hop: float
    origin: float = 0.0

    def of(self, label: str, start: float, end: float) -> Floats:
        """The probability of `label` in each 10 ms between two times; 0 for an unknown label."""
        middles = start + (np.arange(max(1, round((end - start) * FRAME_RATE))) + 0.5) / FRAME_RATE
        if label not in self.labels:
            return np.zeros(len(middles))
        rows = ((middles - self.origin) / self.hop).astype(int).clip(0, len(self.cells) - 1)
        return np.asarray(self.cells[rows, self.labels.index(label)], float)


@dataclass(frozen=True)
class Timeline(Sequence[Span]):
    """A recording's spans, as a sorted sequence. Those from `segment` cover it without gaps.

    name: the recording's, without folder or suffix.
    levels: the level in dBFS of every 10 ms.
    chapters, damage: what decoding found.
    probabilities: the classifier's output before smoothing.

    A timeline made from a label file has no levels or probabilities, and may have gaps.
    """

    spans: tuple[Span, ...]
    name: str = field(default="audio", compare=False)
    levels: NDArray[np.int8] = field(
        default_factory=lambda: np.zeros(0, np.int8), repr=False, compare=False
    )
    chapters: tuple[Chapter, ...] = field(default=(), repr=False, compare=False)
    damage: tuple[Damage, ...] = field(default=(), repr=False, compare=False)
    probabilities: Probabilities | None = field(default=None, repr=False, compare=False)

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

    def crop(self, start: float, end: float) -> "Timeline":
        """A copy with the spans cut to the part from `start` to `end` seconds.

        Times are not shifted; `excerpt` does that.
        """
        first = bisect_right(self.spans, start, key=attrgetter("end"))
        last = bisect_left(self.spans, end, key=attrgetter("start"))
        spans = (
            replace(span, start=max(span.start, start), end=min(span.end, end))
            for span in self.spans[first:last]
        )
        return replace(self, spans=tuple(span for span in spans if span.duration > 0))

    def without(self, intervals: Iterable[tuple[float, float]]) -> "Timeline":
        """A copy with each (start, end), in seconds, cut out of the spans. They may overlap."""
        spans: list[Span] = []
        reached = -math.inf
        for start, end in [*sorted(intervals), (math.inf, math.inf)]:
            spans += self.crop(reached, start)
            reached = max(reached, end)
        return replace(self, spans=tuple(spans))

    def excerpt(self, start: float, end: float) -> "Timeline":
        """The spans, levels and probabilities between two times, counted from `start`."""
        spans = tuple(
            replace(span, start=span.start - start, end=span.end - start)
            for span in self.crop(start, end)
        )
        levels = self.levels[round(start * FRAME_RATE) : round(end * FRAME_RATE)]
        whole = self.probabilities
        probabilities = whole and replace(whole, origin=whole.origin - start)
        return Timeline(spans, self.name, levels, probabilities=probabilities)

    def save(
        self, path: str | os.PathLike[str], format: str | None = None, *, plugins: Plugins = ()
    ) -> None:
        """Write a label file in `format`, such as "csv". By default the suffix decides."""
        write_labels(self.spans, Path(path), self.name, format, as_registry(plugins))

    def _repr_html_(self) -> str:
        from smd_core.display.notebook import timeline_html

        return timeline_html(self.name, self.spans, self.levels, self.totals())
