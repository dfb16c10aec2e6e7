"""A timeline as it shows itself in a notebook: inline SVG, with no need for matplotlib."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from smd_core.display.colours import label_colours
from smd_core.display.columns import FLOOR_DB, clock, level_columns, main_labels, time_ticks
from smd_core.spans import Span

COLUMNS, BAND, TRACE, RULER = 900, 12, 64, 20


def timeline_html(
    name: str, spans: Sequence[Span], levels: NDArray[np.int8], totals: Mapping[str, float]
) -> str:
    """The picture's size does not grow with the recording's length."""
    name = f"<b>{escape(name)}</b>"
    if not spans or not spans[-1].end:
        return f"<div>{name} has no spans</div>"
    colours = label_colours(totals)
    legend = "".join(
        f' \u2003<span style="color:{colour}">■</span> {escape(label)} {clock(totals[label], 1)}'
        for label, colour in colours.items()
    )
    # The classes keep Jupyter from typesetting a name or label that holds dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<div>{name}{legend}</div>{_picture(spans, levels, colours)}</div>"
    )


def _picture(spans: Sequence[Span], levels: NDArray[np.int8], colours: dict[str, str]) -> str:
    duration = spans[-1].end
    bottom = BAND + (TRACE if len(levels) else BAND)
    heights = (1 - level_columns(levels, duration, COLUMNS)[1] / FLOOR_DB) * (bottom - BAND)
    shapes = []
    for label, run in groupby(enumerate(main_labels(spans, COLUMNS)), lambda pair: pair[1]):
        if label is None:
            continue
        xs = [x for x, _ in run]
        outline = "".join(f"V{bottom - heights[x]:.0f}h1" for x in xs)
        box = f'x="{xs[0]}" width="{len(xs)}"'
        shapes.append(
            f'<g fill="{colours[label]}"><title>{escape(label)}</title>'
            f'<rect {box} height="{BAND}"/><rect {box} height="{bottom}" opacity=".12"/>'
            f'<path d="M{xs[0]} {bottom}{outline}V{bottom}z" opacity=".7"/></g>'
        )
    for time, text in time_ticks(duration):
        x = round(time / duration * COLUMNS)
        if x < COLUMNS - 60:
            shapes.append(
                f'<rect x="{x}" y="{bottom}" width="1" height="6"/>'
                f'<text x="{x + 4}" y="{bottom + 15}">{text}</text>'
            )
    return (
        f'<svg viewBox="0 0 {COLUMNS} {bottom + RULER}" width="100%" role="img" font-size="12" '
        f'fill="currentColor" style="max-width:{COLUMNS}px;margin-top:6px">{"".join(shapes)}</svg>'
    )
