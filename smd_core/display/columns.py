"""A timeline reduced to what a picture of a given width can show."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import Span

FLOOR_DB = -80
TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def level_columns(levels: NDArray[np.int8], duration: float, count: int) -> NDArray[np.float64]:
    """Two rows: the highest and the mean level in each of `count` columns, in dBFS."""
    if not len(levels):
        return np.full((2, count), float(FLOOR_DB))
    edges = np.linspace(0, duration * FRAME_RATE, count + 1).astype(int)
    starts = np.minimum(edges[:-1], len(levels) - 1)
    stops = np.maximum(edges[1:], starts + 1)
    columns = (levels[start:stop] for start, stop in zip(starts, stops, strict=True))
    return np.array([(column.max(), column.mean()) for column in columns]).T.clip(FLOOR_DB, 0)


def main_labels(spans: Sequence[Span], count: int) -> list[str | None]:
    """The label that fills most of each of `count` columns, or None where there is none."""
    width = spans[-1].end / count
    seconds: list[dict[str, float]] = [{} for _ in range(count)]
    for span in spans:
        for column in range(int(span.start / width), min(math.ceil(span.end / width), count)):
            overlap = min(span.end, (column + 1) * width) - max(span.start, column * width)
            seconds[column][span.label] = seconds[column].get(span.label, 0.0) + overlap
    return [max(column, key=column.__getitem__, default=None) for column in seconds]


def time_ticks(duration: float) -> list[tuple[float, str]]:
    """About ten round times, each with its text."""
    least = duration / 10
    step = next((tick for tick in TICK_SECONDS if tick >= least), math.ceil(least / 3600) * 3600)
    times = (index * step for index in range(int(duration / step) + 1))
    return [(time, clock(time, decimals=int(step < 1))) for time in times]


def clock(time: float, decimals: int = 0) -> str:
    """75.2 seconds as "1:15.2", and 3600 as "1:00:00.0"."""
    whole, dot, fraction = f"{time:.{decimals}f}".partition(".")
    minutes, seconds = divmod(int(whole), 60)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{lead}:{seconds:02}{dot}{fraction}"
