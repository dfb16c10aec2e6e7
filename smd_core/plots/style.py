"""How every picture looks."""

import io
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from smd_core.errors import UsageError

INK, FAINT = "#333a40", "#e4e6e8"


class Picture(Figure):
    """A figure that a notebook can show without pyplot.

    `failures` says which files of the labelled data could not be read, and were left out.
    """

    failures: Sequence[str] = ()

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "axes.axisbelow": True,
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "axes.titlesize": "medium",
            "font.size": 9,
            "grid.color": FAINT,
            "legend.frameon": False,
            "savefig.dpi": 150,
        }
    )


def picture_format(path: Path) -> str:
    formats = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf", "raw", "rgba"}
    if (format := path.suffix[1:].lower()) not in formats:
        raise UsageError(f"{path}: end the picture's name in one of .{', .'.join(sorted(formats))}")
    return format


def panels(figure: Figure, count: int, width: float, height: float) -> list[Axes]:
    """`count` axes in a roughly square grid, each of the given size in inches."""
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure.set_size_inches(width * columns, height * rows)
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def verbatim(artist: Text, text: str) -> None:
    """Show a user's text as it is. matplotlib would typeset whatever is between dollar signs."""
    artist.set(text="".join(c if c.isprintable() else " " for c in text), parse_math=False)


def title(axes: Axes, text: str) -> None:
    verbatim(axes.set_title(""), text)


def legend(owner: Axes | Figure, entries: Iterable[tuple[str, Artist]], **placing: Any) -> None:
    """Add a legend. Names are set afterwards, because matplotlib hides those that start with _."""
    names, handles = zip(*entries, strict=True)
    made = owner.legend(handles, [" "] * len(names), **placing)
    for artist, name in zip(made.get_texts(), names, strict=True):
        verbatim(artist, name)


def label_legend(figure: Figure, colours: Mapping[str, str]) -> None:
    swatches = ((name, Line2D([], [], color=c, marker="s", ls="")) for name, c in colours.items())
    columns = min(len(colours), max(int(figure.get_figwidth() / 1.5), 1))
    legend(figure, swatches, loc="outside lower center", ncols=columns, handletextpad=0.1)
