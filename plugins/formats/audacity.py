"""Audacity's label track."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import smd_core as smd

from .tables import read_table


def write(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """Audacity labels: start, end and label between tabs."""
    for span in spans:
        label = " ".join(span.label.replace("\t", " ").splitlines())
        yield f"{span.start:.6f}\t{span.end:.6f}\t{label}\n"


def read(path: Path) -> list[smd.Span]:
    return read_table(path, quoting=False).spans
