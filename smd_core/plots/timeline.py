"""Each recording's level over time, coloured by label."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smd_core.display.colours import label_colours
from smd_core.display.columns import FLOOR_DB, level_columns, main_labels
from smd_core.errors import InputError
from smd_core.plots.request import Request
from smd_core.plots.style import label_legend, title
from smd_core.timeline import Timeline

COLUMNS = 1500
UNITS = (("h", 3600), ("min", 60), ("s", 1))


def draw(figure: Figure, request: Request) -> None:
    named = list(request.timelines())
    for name, timeline in named:
        if not timeline.duration:
            raise InputError(f"{name}: it has no spans")
    colours = label_colours(span.label for _, timeline in named for span in timeline)
    longest = max(timeline.duration for _, timeline in named)
    unit, seconds = next((unit for unit in UNITS if longest > 3 * unit[1]), UNITS[-1])
    heights = [1.6 if len(timeline.levels) else 0.3 for _, timeline in named]
    figure.set_size_inches(10, sum(heights) + 0.35 * len(named) + 0.7)
    rows = figure.subplots(len(named), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, timeline) in zip(rows, named, strict=True):
        title(axes, name)
        _draw_one(axes, timeline, colours, seconds)
    rows[-1].set(xlabel=f"Time ({unit})", xlim=(0, longest / seconds))
    label_legend(figure, colours)


def _draw_one(axes: Axes, timeline: Timeline, colours: dict[str, str], unit: int) -> None:
    edges = np.linspace(0, timeline.duration / unit, COLUMNS + 1)
    labels = np.array(main_labels(timeline, COLUMNS))
    peaks, means = level_columns(timeline.levels, timeline.duration, COLUMNS)
    if len(timeline.levels):
        layers = [(FLOOR_DB, 0, 0.08), (FLOOR_DB, peaks, 0.3), (FLOOR_DB, means, 0.6), (0, 6, 1)]
        axes.set(ylim=(FLOOR_DB, 6), yticks=range(FLOOR_DB, 1, 20), ylabel="Level (dBFS)")
    else:
        layers = [(0, 1, 1)]
        axes.set(ylim=(0, 1), yticks=[])
    for label in timeline.totals():
        for bottom, top, alpha in layers:
            tops = np.where(labels == label, top, bottom)
            axes.stairs(tops, edges, baseline=bottom, fill=True, color=colours[label], alpha=alpha)
