"""How the values of a feature are spread, for each label."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smd_core.audio.blocks import Floats
from smd_core.display.colours import label_colours
from smd_core.errors import UsageError, unknown
from smd_core.learning.examples import Examples
from smd_core.plots.request import Request
from smd_core.plots.style import label_legend, panels, title, verbatim

BEST_COLUMNS = 4
MOST_BINS = 50
LOG_FROM = 300  # a larger ratio of high to low values gets a logarithmic axis


def draw(figure: Figure, request: Request, *, columns: Sequence[str] = ()) -> None:
    found = [request.examples(model) for model in request.models("med")]
    wanted = [columns] if isinstance(columns, str) else columns
    known = [column for examples, _ in found for column in examples.columns]
    if missing := set(wanted) - set(known):
        raise UsageError(unknown("column", min(missing), known))
    shown = [
        (examples, name, column)
        for examples, name in found
        for column in wanted or _most_telling(examples)
        if column in examples.columns
    ]
    colours = label_colours(label for examples, _ in found for label in examples.labels.tolist())
    all_axes = panels(figure, len(shown), 6.4 if len(shown) == 1 else 4.6, 3.5)
    for axes, (examples, name, column) in zip(all_axes, shown, strict=True):
        _draw_one(axes, examples, column, colours)
        title(axes, name)
    label_legend(figure, colours)


def _most_telling(examples: Examples) -> list[str]:
    """The columns in which the labels account for most of the variance."""
    rows, mean = examples.rows, examples.rows.mean(axis=0)
    groups = (rows[examples.labels == label] for label in np.unique(examples.labels))
    between = sum(len(group) * (group.mean(axis=0) - mean) ** 2 for group in groups)
    shares = between / np.maximum(rows.var(axis=0, dtype=float), 1e-300)
    return [examples.columns[index] for index in np.argsort(-shares, kind="stable")[:BEST_COLUMNS]]


def _draw_one(axes: Axes, examples: Examples, column: str, colours: dict[str, str]) -> None:
    values, logarithmic = _scaled(examples.rows[:, examples.columns.index(column)].astype(float))
    edges = _edges(values)
    for label in np.unique(examples.labels):
        counts, _ = np.histogram(values[examples.labels == label], edges)
        shares, places = 100 * counts / counts.sum(), 10**edges if logarithmic else edges
        axes.stairs(shares, places, fill=True, color=colours[label], alpha=0.15)
        axes.stairs(shares, places, color=colours[label], lw=1.5)
    axes.set(xscale="log" if logarithmic else "linear", ylabel="Share of the label's windows (%)")
    verbatim(axes.set_xlabel(""), f"Value of {column}")


def _scaled(values: Floats) -> tuple[Floats, bool]:
    """The values to bin, and whether they are logarithms. If so, zeros go into the lowest bin."""
    if values.min() >= 0 and values.any():
        low, high = np.percentile(values[values > 0], [5, 95])
        if high > LOG_FROM * low:
            return np.log10(np.maximum(values, low / 100)), True
    return values, False


def _edges(values: Floats) -> Floats:
    """The bins' edges.

    If the values come in steps, as counts do, every bin is a whole number of steps wide. Otherwise
    some bins would be higher only because they cover more steps.
    """
    bins = int(np.clip(2 * np.sqrt(len(values)), 10, MOST_BINS))
    distinct = np.unique(values.round(6))
    if not 1 < len(distinct) <= 1000:
        return np.histogram_bin_edges(values, bins)
    step, span = np.median(np.diff(distinct)), np.ptp(distinct)
    width = step * np.ceil(span / bins / step)
    edges: Floats = distinct[0] - step / 2 + width * np.arange((span + step) // width + 2)
    return edges
