"""A recording's rows of features, without classifying them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.pipeline.loading import PipelineLike, load
from smd_core.plugins.registry import Plugins
from smd_core.segmenting import Reading, run


@dataclass(frozen=True)
class Features:
    """One row per cell. `times` holds each cell's start and end in seconds."""

    rows: Floats
    times: Floats
    columns: tuple[str, ...]


def extract_features(
    source: object,
    pipeline: PipelineLike = "default",
    *,
    plugins: Plugins = (),
    **reading: Unpack[Reading],
) -> Features:
    """Every feature of a pipeline, before any selector. The pipeline need not be trained."""
    parts = list(stream_features(source, pipeline, plugins=plugins, **reading))
    rows = np.concatenate([part.rows for part in parts])
    return Features(rows, np.concatenate([part.times for part in parts]), parts[0].columns)


def stream_features(
    source: object,
    pipeline: PipelineLike = "default",
    *,
    plugins: Plugins = (),
    **reading: Unpack[Reading],
) -> Iterator[Features]:
    """Yield what `extract_features` gives, a chunk at a time."""
    model = load(pipeline, plugins=plugins)
    extractors, cell = model.extractors, 0
    for part in run(source, model, extractors.rows, **reading):
        edges = np.arange(cell, cell + len(part.rows) + 1) * extractors.grid.hop
        edges = np.minimum(edges / extractors.grid.sample_rate, part.heard)
        cell += len(part.rows)
        yield Features(part.rows, np.column_stack([edges[:-1], edges[1:]]), extractors.columns)
