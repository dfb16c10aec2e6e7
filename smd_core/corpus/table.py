"""Reading a user's table of columns: CSV, TSV or JSON Lines, with an `id` column."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from smd_core.errors import InputError

TEXT_COLUMNS = ("id", "text", "speaker", "language")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?")
_LONGEST_CELL = 1 << 20  # characters

Row = dict[str, Any]


def read_table(path: Path) -> Iterator[tuple[int, Row]]:
    """Each row with its line's number. Empty cells and nulls are left out."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            first = next((line for line in file if line.strip()), "")
            file.seek(0)
            is_json = first.lstrip().startswith(("{", "["))
            for number, row in _objects(file, path) if is_json else _records(file, path):
                row = {_name(key): value for key, value in row.items() if _is_value(value)}
                if row and "id" not in row:
                    raise InputError(f"{path}:{number}: this row has no id")
                if row:
                    yield number, row | {key: str(row[key]) for key in TEXT_COLUMNS if key in row}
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
    """A column holds numbers if all its cells are numbers. A code such as 007 is text."""
    lines = file.readlines()
    top, delimiter, header = _header(lines, path)
    rows = []
    for number, cells in _cells(lines[top + 1 :], delimiter, path, top + 1):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}:{number}: it has more cells than the header; "
                f"put quotes around text that holds {delimiter!r}"
            )
        pairs = zip(header, cells, strict=False)
        rows.append((number, {name: cell.strip() for name, cell in pairs if name and cell.strip()}))
    words = {name for _, row in rows for name in row if not _NUMBER.fullmatch(row[name])}
    words.update(TEXT_COLUMNS)
    for number, row in rows:
        yield number, {name: row[name] if name in words else json.loads(row[name]) for name in row}


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that has a cell `id`: its index, its delimiter and its names."""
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
    raise InputError(f"{path}: its first row must name the columns, such as: id,text")


def _cells(lines: list[str], delimiter: str, path: Path, above: int) -> list[tuple[int, list[str]]]:
    """Spreadsheets quote the cells of a TSV file, and scripts seldom do. Both are read."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        rows = [(above + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        if delimiter != "\t":
            raise InputError(f"{path}:{above + reader.line_num}: {error}") from None
    else:
        # A quote that is never closed in its own row swallows the rows below, tabs and all.
        if delimiter != "\t" or not any("\t" in cell for _, cells in rows for cell in cells):
            return rows
    return [(number, line.split("\t")) for number, line in enumerate(lines, above + 1)]


def _name(header: str) -> str:
    name = header.strip()
    return name.lower() if name.lower() in TEXT_COLUMNS else name


def _is_value(value: object) -> bool:
    return value is not None and not (isinstance(value, float) and not math.isfinite(value))
