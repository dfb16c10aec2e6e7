"""CSV, for spreadsheets and data frames."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import smd_core as smd

from . import peers
from .tables import csv_line, read_table


def write(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """CSV with the columns start, end, label and confidence."""
    yield csv_line("start", "end", "label", "confidence")
    for span in spans:
        yield csv_line(f"{span.start:.6f}", f"{span.end:.6f}", span.label, f"{span.confidence:.4f}")


def read(path: Path) -> list[smd.Span]:
    header, spans = read_table(path, quoting=True)
    # inaSpeechSegmenter names its own files plainly, as show.csv.
    is_ina = {heading.lower() for heading in header} >= set(peers.INA_HEADER)
    return peers.from_ina(spans) if is_ina else spans
