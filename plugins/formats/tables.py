"""Reading spans from rows and columns, however they are separated and headed."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import smd_core as smd

from . import audition, elan
from .cells import SPREADSHEET_ERROR, UNNAMED, Row, is_time, is_utf16, read_text, to_spans

_HEADINGS = {
    "start": "start begin onset from tmin",
    "end": "end stop offset to tmax",
    "duration": "duration dur length",
    "label": "label labels eventlabel class category type annotation tag name",
    "text": "text transcript transcription sentence",
    "confidence": "confidence",
    "recording": "recording recordingid file filename uri",
}
_UNITS = r"(?:time)?(?:in)?(?:s|secs?|seconds|(ms|msec|milliseconds))?"
# Quotation marks that are no CSV quoting: they close within a cell, or not before the next row.
_QUOTED_SPEECH = r'\t"(?:[^"\t\n]|"")*+(?:"[^\t\n]|\n[\d.]+\t[\d.]+\t)'
_FORMULA = r"'*\s*[-=+@]"
# A leading zero or more than 15 digits make a code, such as 007, and not a number.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?")
_ESCAPE = re.compile(f"^'(?={_FORMULA})")

Line = tuple[int, list[str]]  # its number and its cells


class Column(NamedTuple):
    position: int
    unit: str = ""


class Table(NamedTuple):
    header: list[str]
    spans: list[smd.Span]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running `cell` as a formula."""
    return f"'{cell}" if re.match(_FORMULA, cell) else cell


def csv_line(*cells: object, delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(
        as_text(c) if isinstance(c, str) else c for c in cells
    )
    return line.getvalue().removesuffix("\r\n") + "\n"


def find_columns(header: list[str]) -> dict[str, Column]:
    """Where each known column is. If several headings fit one, the first in `_HEADINGS` counts."""
    headings = [re.sub(r"[\W_]", "", heading.lower()) for heading in header]
    columns: dict[str, Column] = {}
    for name, words in _HEADINGS.items():
        for word in words.split():
            for position, heading in enumerate(headings):
                if found := re.fullmatch(word + _UNITS, heading):
                    columns.setdefault(name, Column(position, "ms" if found[1] else ""))
    return columns


def has_times(columns: dict[str, Column]) -> bool:
    return "start" in columns and ("end" in columns or "duration" in columns)


def other_columns(header: list[str], columns: dict[str, Column]) -> dict[str, int]:
    """The position of each named column that is not one of the known `columns`."""
    known = {column.position for column in columns.values()}
    names = ("speaker" if name.lower() == "speaker" else name for name in header)
    return {name: at for at, name in enumerate(names) if name and at not in known}


def to_row(place: str, cells: list[str], columns: dict[str, Column]) -> Row:
    named = {}
    for name, (position, unit) in columns.items():
        cell = cells[position] if position < len(cells) else ""
        named[name] = cell and cell + unit
    return Row(place, named)


def read_table(path: Path, *, quoting: bool) -> Table:
    """Read the spans in a text table. `quoting` applies CSV's quotes to tab-separated files."""
    text = read_text(path)
    if not text.strip():
        return Table([], [])
    if (exported := elan.read(text, path)) is not None:
        return Table([], exported)
    delimiter = _delimiter(text, path)
    from_spreadsheet = text.startswith('"') or (is_utf16(path) and '\t"' in text)
    quoting = delimiter in ",;|" or (delimiter == "\t" and (quoting or from_spreadsheet))
    if delimiter == "\t" and re.search(_QUOTED_SPEECH, text):
        quoting = False
    split = _split_csv(text, delimiter, path) if quoting else _split_plainly(text, delimiter)
    lines = [(number, cells) for number, cells in split if any(cells) and not _is_remark(cells)]
    header, columns, body = _layout(lines, path)
    others = other_columns(header, columns)
    rows = []
    for number, cells in body:
        if delimiter == "," and any(cells[len(header or body[0][1]) :]):
            raise smd.InputError(
                f"{path}, line {number}: {','.join(cells)!r} has too many columns; "
                "write decimals with a dot, and put quotes around a label with a comma"
            )
        if quoting:
            cells = [_ESCAPE.sub("", cell) for cell in cells]
        row = to_row(f"line {number}", cells, columns)
        row = row._replace(
            others={n: cells[at] for n, at in others.items() if any(cells[at : at + 1])}
        )
        if audition.is_header(header):
            row = audition.marker(row, dict(zip(map(str.lower, header), cells, strict=False)), path)
        elif delimiter == "\t" and not header and not any(cells[2:]):  # a region from Audacity
            row = Row(row.place, {**row.cells, "label": UNNAMED})
        rows.append(row)
    decimal = "," if delimiter == ";" else "."
    spans = to_spans(_with_numbers(rows, decimal), path, decimal=decimal)
    return Table(header, spans[:-1] if _ends_in_total(spans) else spans)


def _with_numbers(rows: list[Row], decimal: str) -> list[Row]:
    """Make numbers of each other column that holds nothing else. A speaker is always a name."""

    def number(cell: str) -> Any:
        digits = cell.replace(decimal, ".")
        return json.loads(digits) if _NUMBER.fullmatch(digits) else None

    words = {name for row in rows for name, cell in row.others.items() if number(cell) is None}
    words.add("speaker")
    return [
        row._replace(others={n: c if n in words else number(c) for n, c in row.others.items()})
        for row in rows
    ]


def _ends_in_total(spans: list[smd.Span]) -> bool:
    """Whether the last row is a spreadsheet's sum of the columns."""
    if len(spans) < 3 or spans[-1].label.lower() not in ("total", "sum"):
        return False
    return abs(spans[-1].end - sum(span.end for span in spans[:-1])) < 0.01


def _delimiter(text: str, path: Path) -> str:
    """The delimiter under which a line first looks like a header or a span."""
    for line in text.split("\n", 100)[:100]:
        words = line.split()
        spaced = _starts_with_times(words)
        for delimiter in "\t;|,":
            cells = [cell.strip(' "') for cell in line.split(delimiter)]
            # Times between spaces may have decimal commas.
            if _is_header(cells) or (_is_span(cells) and not (delimiter == "," and spaced)):
                return delimiter
        if spaced or len(find_columns(words)) == len(words) > 2:
            return " "
    # Files with other endings may be transcripts or metadata.
    certain = path.name.lower().endswith(("labels.txt", ".ina.csv", ".segments"))
    raise (smd.InputError if certain else smd.NotLabelsError)(
        f"{path}: found no row of start, end and label, such as: 0 12.5 speech"
    )


def _split_csv(text: str, delimiter: str, path: Path) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise smd.InputError(f"{path}, line {number}: {error}; check its quotes") from None


def _split_plainly(text: str, delimiter: str) -> Iterator[Line]:
    """Split at tabs as Audacity does. A row that was typed by hand may use spaces or extra tabs."""
    wide = False  # under a header of many columns, an empty cell is no extra tab
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("\\"):  # the frequencies of the label above
            continue
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        words = line.strip().split(maxsplit=2)
        wide = wide or (len(cells) > 3 and not any(map(is_time, cells)) and _is_header(cells))
        tabbed = wide or (_starts_with_times(cells) and len(cells) > 2 and cells[2])
        if not tabbed and (_starts_with_times(words) or (delimiter == " " and len(cells) == 1)):
            cells = words
        elif len(cells) == 2 and is_time(cells[0]) and not is_time(words[1]):
            cells.insert(0, cells[0])  # the short form of a point label
        yield number, cells


def _is_remark(cells: list[str]) -> bool:
    if not cells[0].startswith("#") or _is_header(cells) or _starts_with_times(cells[1:]):
        return False
    return not re.fullmatch(SPREADSHEET_ERROR, cells[0]) or not any(cells[1:])


def _is_title(cells: list[str]) -> bool:
    """Whether a line is a lone title. Any other may be a mistyped row, which is reported."""
    return sum(map(bool, cells)) < 2 and not any(map(is_time, cells[1:]))


def _is_header(cells: list[str]) -> bool:
    return has_times(find_columns(cells))


def _is_span(cells: list[str]) -> bool:
    return _starts_with_times(cells) or (len(cells) == 3 and _starts_with_times(cells[1:]))


def _starts_with_times(cells: list[str]) -> bool:
    return len(cells) > 1 and is_time(cells[0]) and is_time(cells[1])


def _layout(lines: list[Line], path: Path) -> tuple[list[str], dict[str, Column], list[Line]]:
    """The header, the columns and the rows of spans. Titles above them are left out."""
    top = list(takewhile(lambda line: not _is_span(line[1]), lines))
    for index, (number, header) in enumerate(top):
        if _is_header(header):
            columns = find_columns(header)
            if "label" not in columns and "text" not in columns:
                raise smd.InputError(
                    f"{path}, line {number}: no column is headed 'label' or 'text'; add one"
                )
            return header, columns, [line for line in lines[index:] if line[1] != header]
    body = list(dropwhile(lambda line: _is_title(line[1]), lines))
    number, first = body[0] if body else (1, [])
    if not any(map(is_time, first[:3])) or (any(first[3:]) and all(map(is_time, first[:3]))):
        raise smd.InputError(
            f"{path}, line {number}: the columns {first} are unclear; head them start, end, label"
        )
    label_first = len(top) < len(lines) and not is_time(lines[len(top)][1][0])
    order = ("label", "start", "end") if label_first else ("start", "end", "label")
    return [], {name: Column(position) for position, name in enumerate(order)}, body
