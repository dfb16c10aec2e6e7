"""Reading a user's table of columns: CSV, TSV or JSON Lines, with an `id` column."""

import codecs
import csv
import json
import math
from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import Any, TextIO
from unicodedata import normalize

from smd_core.corpus.cell_types import typed_columns
from smd_core.errors import InputError

TEXT_COLUMNS = ("id", "text", "speaker", "language")
_LONGEST_CELL = 1 << 20  # characters

Row = dict[str, Any]


def read_table(path: Path) -> Iterator[tuple[int, Row]]:
    """Each row with its line's number. Empty cells and nulls are left out."""
    try:
        with path.open("rb") as raw:  # Excel's "Unicode text" is UTF-16
            is_utf16 = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with path.open(encoding="utf-16" if is_utf16 else "utf-8-sig", newline="") as file:
            first = next((line for line in file if line.strip()), "")
            file.seek(0)
            is_json = first.lstrip().startswith(("{", "["))
            for number, row in _objects(file, path) if is_json else _records(file, path):
                row = {_name(key): value for key, value in row.items() if _is_value(value)}
                if row and "id" not in row:
                    raise InputError(f"{path}:{number}: this row has no id")
                if row:
                    yield number, row | {k: _text(k, row[k]) for k in TEXT_COLUMNS if k in row}
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _objects(file: TextIO, path: Path) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(file, 1):
        try:
            row = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise InputError(f"{path}:{number}: JSON Lines has one whole object on each line")
        yield number, row


def _records(file: TextIO, path: Path) -> Iterator[tuple[int, Row]]:
    """The rows of a CSV or TSV file, with numbers and booleans converted."""
    lines = file.readlines()
    top, delimiter, header = _header(lines, path)
    columns: dict[str, dict[int, str]] = {name: {} for name in header if name}
    records = _cells(lines[top + 1 :], delimiter, path, top + 1)
    for number, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}:{number}: it has more cells than the header; "
                f"put quotes around text that holds {delimiter!r}"
            )
        for name, cell in zip(header, cells, strict=False):
            if name and cell.strip():
                columns[name][number] = cell.strip()
    untyped = {name: cells for name, cells in columns.items() if name not in TEXT_COLUMNS}
    typed = {**columns, **typed_columns(untyped, path, delimiter)}
    for number, _ in records:
        yield number, {name: column[number] for name, column in typed.items() if number in column}


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that has a cell `id`: its index, its delimiter and its names."""
    first: list[str] = []  # the first row that has several cells
    for index, line in enumerate(lines[:20]):
        for delimiter in "\t,;|":
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            names = [_name(cell) for cell in cells]
            if "id" in names and len(names) > 1:
                if twice := next((n for n in names if n and names.count(n) > 1), None):
                    raise InputError(f"{path}:{index + 1}: two columns are named {twice!r}")
                return index, delimiter, names
            if not first and len(names) > 1:
                first = names
    advice = "its first row must name the columns, such as: id,text"
    if not first:
        raise InputError(f"{path}: {advice}")
    found = shorten(", ".join(map(repr, first)), 200, placeholder=" ...")
    raise InputError(f"{path} has no `id` column, only {found}; {advice}")


def _cells(lines: list[str], delimiter: str, path: Path, above: int) -> list[tuple[int, list[str]]]:
    """Each row's line number and cells. A TSV file may quote its cells, or may not."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            rows.append((above + reader.line_num, cells))
    except csv.Error as error:
        if delimiter != "\t":
            start = (rows[-1][0] if rows else above) + 1
            raise InputError(
                f"{path}:{start}: a quote in this row is probably not closed ({error}); "
                'put quotes around the whole cell, and write "" for a quote inside it'
            ) from None
    else:
        # A quote that is never closed in its own row swallows the rows below, tabs and all.
        tabbed = (cell for _, cells in rows for cell in cells if "\t" in cell)
        if delimiter != "\t" or not any("\n" in cell or "\r" in cell for cell in tabbed):
            return rows
    return [(number, line.split("\t")) for number, line in enumerate(lines, above + 1)]


def _name(header: str) -> str:
    name = header.strip()
    return name.lower() if name.lower() in TEXT_COLUMNS else name


def _text(column: str, value: object) -> str:
    """A transcript as it is. Names get one spelling, so that no speaker counts as two."""
    return str(value) if column == "text" else normalize("NFC", str(value)).strip()


def _is_value(value: object) -> bool:
    return value is not None and not (isinstance(value, float) and not math.isfinite(value))
