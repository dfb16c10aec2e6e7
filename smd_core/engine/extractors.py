"""Running a pipeline's feature functions on a chunk, and checking what they return."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.engine.chunks import Chunk, Window
from smd_core.engine.declaration import declared, takes_chunk
from smd_core.engine.grid import Grid
from smd_core.engine.levels import FRAME_RATE
from smd_core.errors import PluginError, blame
from smd_core.options import call_offering
from smd_core.registry import Registry, Step

Stretch = TypeVar("Stretch", Window, Chunk)


class Extractor:
    """One feature function with its options and its declared needs."""

    def __init__(self, step: Step, registry: Registry, sizes: Mapping[str, float]) -> None:
        """`sizes` are the pipeline's sample_rate, window and hop."""
        self.name, self.options = step
        self._offers = {**sizes, **self.options}
        self.function = registry.get("feature", step.name).function
        self.takes_chunk = takes_chunk(self.function)
        facts = declared(self.function)
        self.version = facts.version
        self.shortest: float = self._resolve(facts.shortest)
        self.context: tuple[float, float] = self._resolve(facts.context)
        self._column_names: Sequence[str] = self._resolve(facts.columns)
        self.width = len(self._column_names)  # or, if undeclared, that of the first row

    def columns(self, prefix: str) -> list[str]:
        if self.width == 1 and not self._column_names:
            return [prefix]
        return [f"{prefix}.{name}" for name in self._column_names or range(self.width)]

    def run(self, stretch: Window | Chunk, first_cell: int, hop: float) -> Floats:
        """Rows by columns: one row for a window, and one per cell for a chunk."""
        culprit = f"feature {self.name!r} at {first_cell * hop:.2f} s"
        with blame(culprit):
            result = self.function(stretch, **self.options)
            given = np.asarray(result)
        if given.dtype.kind not in "fiub":
            what = f"{given.dtype} values" if given.ndim else type(result).__name__
            raise PluginError(f"{culprit} returned {what}, not real numbers")
        rows = given if given.dtype.kind == "f" else given.astype(float)
        if isinstance(stretch, Chunk):
            count, rows = len(stretch.cells), rows[:, None] if rows.ndim == 1 else rows
        else:
            count, rows = 1, np.atleast_1d(rows)[None]
        if not self.width and rows.ndim == 2:
            self.width = rows.shape[1]
        if rows.shape != (count, self.width) or not rows.size:
            each = f"{count} rows" if isinstance(stretch, Chunk) else "one flat row"
            wanted = f"{each} of {self.width or 'one or more'} values"
            raise PluginError(f"{culprit} returned shape {given.shape}, not {wanted}")
        if not np.isfinite(rows).all():
            time = (first_cell + np.isfinite(rows).all(axis=1).argmin()) * hop
            raise PluginError(f"feature {self.name!r} at {time:.2f} s returned NaN or infinity")
        return rows

    def _resolve(self, fact: Any | Callable[..., Any]) -> Any:
        return call_offering(fact, self._offers) if callable(fact) else fact


class Extractors:
    """A pipeline's features, side by side, and the grid that gives each the context it needs."""

    def __init__(
        self, steps: Sequence[Step], registry: Registry, sample_rate: int, window: float, hop: float
    ) -> None:
        sizes = {"sample_rate": sample_rate, "window": window, "hop": hop}
        self.each = [Extractor(step, registry, sizes) for step in steps]
        window_size, hop_size = round(window * sample_rate), round(hop * sample_rate)
        least = max((window_size - hop_size + 1) // 2, sample_rate // FRAME_RATE + 1)
        before, after = (
            max(least, math.ceil(max(side) * sample_rate))
            for side in zip(*(extractor.context for extractor in self.each), strict=True)
        )
        self.grid = Grid(sample_rate, hop_size, window_size, before, after)

    @property
    def columns(self) -> tuple[str, ...]:
        """The column names, complete after the first chunk. A repeated feature is NAME_2."""
        uses: Counter[str] = Counter()
        names = []
        for extractor in self.each:
            uses[extractor.name] += 1
            use = uses[extractor.name]
            names += extractor.columns(extractor.name if use == 1 else f"{extractor.name}_{use}")
        return tuple(names)

    def rows(self, chunk: Chunk) -> Floats:
        """A row for each of the chunk's cells, with all features' columns side by side."""
        hop = self.grid.hop_seconds
        parts: dict[Extractor, list[Floats]] = {extractor: [] for extractor in self.each}
        per_window = [extractor for extractor in self.each if not extractor.takes_chunk]
        for extractor in self.each:
            if extractor.takes_chunk:
                whole = _long_enough(chunk, extractor.shortest, {})
                parts[extractor].append(extractor.run(whole, chunk.cells.start, hop))
        if per_window:
            previous = None
            for cell, start, stop in zip(chunk.cells, *chunk.windows(), strict=True):
                samples = chunk.samples[start - chunk.offset : stop - chunk.offset]
                window = Window(samples, chunk.sample_rate)
                reflected: dict[int, Window] = {}
                for extractor in per_window:
                    if start == previous:  # at a recording's ends, cells share one window
                        row = parts[extractor][-1]
                    else:
                        seen = _long_enough(window, extractor.shortest, reflected)
                        row = extractor.run(seen, cell, hop).copy()
                    parts[extractor].append(row)
                previous = start
        return np.hstack([np.concatenate(rows) for rows in parts.values()])


def _long_enough(stretch: Stretch, seconds: float, reflected: dict[int, Stretch]) -> Stretch:
    size = round(seconds * stretch.sample_rate)
    if len(stretch.samples) >= size:
        return stretch
    if size not in reflected:
        samples = np.pad(stretch.samples, (0, size - len(stretch.samples)), mode="reflect")
        samples.flags.writeable = False
        reflected[size] = replace(stretch, samples=samples)
    return reflected[size]
