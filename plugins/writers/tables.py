"""Reading spans from rows and columns, however they are separated and headed."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import smd_core as smd
from smd_core.labels import NotLabelsError

from .cells import Row, is_time, read_text, to_spans

_HEADINGS = {
    "start": "start begin onset from tmin",
    "end": "end stop offset to tmax",
    "duration": "duration dur length",
    "label": "label labels eventlabel class category type annotation tag name text",
    "confidence": "confidence",
    "recording": "recording recordingid file filename uri",
}
_UNITS = r"(?:time)?(?:in)?(?:s|secs?|seconds|(ms|msec|milliseconds))?"
_FORMULA = r"'*\s*[-=+@]"

Lines = list[tuple[int, list[str]]]


class Column(NamedTuple):
    position: int
    unit: str = ""


class Table(NamedTuple):
    header: list[str]
    spans: list[smd.Span]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running `cell` as a formula."""
    return f"'{cell}" if re.match(_FORMULA, cell) else cell


def csv_line(*cells: str, delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(map(as_text, cells))
    return line.getvalue().removesuffix("\r\n") + "\n"


def find_columns(header: list[str]) -> dict[str, Column]:
    """Where each known column is. Of two headings for one column, the usual one counts."""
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


def to_row(place: str, cells: list[str], columns: dict[str, Column]) -> Row:
    filled = {name: column for name, column in columns.items() if any(cells[column.position :][:1])}
    named = {name: cells[position] + unit for name, (position, unit) in filled.items()}
    return Row(place, dict.fromkeys(columns, "") | named)


def read_table(path: Path, *, quoting: bool) -> Table:
    """`quoting` says whether quotes and apostrophes in tab-separated labels are CSV's escapes."""
    text = read_text(path)
    if not text.strip():
        return Table([], [])
    delimiter = _delimiter(text, path)
    quoting = delimiter in ",;|" or (delimiter == "\t" and (quoting or text.startswith('"')))
    lines = list(_split_csv(text, delimiter, path) if quoting else _split_plainly(text))
    lines = [(number, cells) for number, cells in lines if any(cells) and not _is_remark(cells)]
    header, columns, body = _layout(lines, path)
    width = len(header or body[0][1])
    rows = []
    for number, cells in body:
        if delimiter == "," and any(cells[width:]):
            raise smd.InputError(
                f"{path}, line {number}: {','.join(cells)!r} has more than {width} columns; "
                "write decimals with a dot, and put quotes around a label with a comma"
            )
        if quoting:
            cells = [re.sub(f"^'(?={_FORMULA})", "", cell) for cell in cells]
        rows.append(to_row(f"line {number}", cells, columns))
    return Table(header, to_spans(rows, path, decimal="," if delimiter == ";" else "."))


def _delimiter(text: str, path: Path) -> str:
    """The delimiter under which a line first looks like a header or a span."""
    for line in text.split("\n", 100)[:100]:
        for delimiter in "\t;|, ":
            cells = [
                cell.strip(' "') for cell in line.split(delimiter if delimiter != " " else None)
            ]
            if delimiter == "," and re.match(r"\s*[\d,]+\s+\d", line):
                continue  # decimal commas between spaces
            if not _is_remark(cells) and (_is_header(cells) or _is_span(cells)):
                return delimiter
    raise NotLabelsError(f"{path}: found no rows of start, end and label")


def _split_csv(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise smd.InputError(f"{path}, line {number}: {error}; check its quotes") from None


def _split_plainly(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if len(cells) == 2 and is_time(cells[0]) and not is_time(cells[1].split()[0]):
            cells.insert(0, cells[0])  # Audacity's short form of a point label
        elif len(cells) < 3 or not all(cells[:2]):
            cells = line.strip().split(maxsplit=2)
        yield number, cells


def _is_remark(cells: list[str]) -> bool:
    """A comment, or the frequencies that Audacity puts under a label."""
    remark = bool(cells) and cells[0].startswith(("#", "\\"))
    return remark and not _is_header(cells) and (cells[0] == "\\" or not _is_span(cells[:3]))


def _is_header(cells: list[str]) -> bool:
    columns = find_columns(cells)
    return has_times(columns) and 3 * len(columns) > sum(map(bool, cells))


def _is_span(cells: list[str]) -> bool:
    return sum(map(is_time, cells[:3])) >= 2


def _layout(lines: Lines, path: Path) -> tuple[list[str], dict[str, Column], Lines]:
    """The header, the columns and the rows of spans. Titles above them are left out."""
    for index, (number, cells) in enumerate(lines):
        if _is_header(cells):
            columns = find_columns(cells)
            if "label" not in columns:
                raise smd.InputError(f"{path}, line {number}: no column is headed 'label'; add one")
            return cells, columns, [line for line in lines[index:] if line[1] != cells]
        if any(map(is_time, cells[:2])) and len(cells) > 1:
            if index and sum(map(bool, lines[index - 1][1])) >= 3:
                break
            order = ("start", "end", "label") if is_time(cells[0]) else ("label", "start", "end")
            return [], {name: Column(place) for place, name in enumerate(order)}, lines[index:]
    raise smd.InputError(f"{path}: its columns are unclear; head them start, end and label")
