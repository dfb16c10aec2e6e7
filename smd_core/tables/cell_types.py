"""Deciding whether each column of a CSV or TSV table holds numbers, booleans or text.

DuckDB's `read_csv` would not do: it leaves `0,25` and a column with `NA` as text.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from smd_core.errors import InputError, warn

Cells = Mapping[int, str]  # a column's cells that are not empty, by line number

# As Excel and LibreOffice show a formula that failed, in any language: #NAME?, #¿NOMBRE?, Err:509.
SPREADSHEET_ERROR = re.compile(r"#[¿¡]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я/0_]+[!?]|#N/A|Err:5\d\d")
# What R, pandas and spreadsheets write where a number or a boolean is missing.
_MISSING = re.compile(r"#?n/?a|<na>|null|none|[-+]?(nan|inf)|#[a-z/0]+[!?]", re.IGNORECASE)
_BOOLEANS = {"true": True, "false": False}
_GROUP_MARKS = {".": ",\u00a0\u202f", ",": ".\u00a0\u202f"}  # by decimal mark
# A leading zero or more than 15 digits make a code, such as 007, and not a number.
_NUMBERS = {
    mark: re.compile(
        rf"[-−]?(0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}([{groups}][0-9]{{3}}){{1,4}})"
        rf"([{mark}][0-9]+)?([eE][-+]?[0-9]{{1,2}})?"
    )
    for mark, groups in _GROUP_MARKS.items()
}


def typed_columns(
    columns: Mapping[str, Cells], path: Path, delimiter: str
) -> dict[str, Mapping[int, Any]]:
    """The columns of the table `path`, with their cells converted.

    A column holds numbers, or booleans, if every cell that is not marked as missing is one. The
    marked cells are then left out. Any other column stays text.
    """
    given = {
        name: {line: cell for line, cell in cells.items() if not _MISSING.fullmatch(cell)}
        for name, cells in columns.items()
    }
    mark = _decimal_mark(given, path, delimiter)
    typed: dict[str, Mapping[int, Any]] = {}
    for name, cells in given.items():
        if cells and _are_numbers(cells, mark):
            typed[name] = {line: _number(cell, mark) for line, cell in cells.items()}
        elif cells and all(cell.lower() in _BOOLEANS for cell in cells.values()):
            typed[name] = {line: _BOOLEANS[cell.lower()] for line, cell in cells.items()}
        else:
            typed[name] = columns[name]
            _warn_if_mostly_numbers(name, cells, mark, path)
    return typed


def _decimal_mark(columns: Mapping[str, Cells], path: Path, delimiter: str) -> str:
    """The table's decimal mark, as shown by a column that can be read in only one way."""
    marks = {name: [m for m in ".," if _are_numbers(cells, m)] for name, cells in columns.items()}
    if ["."] in marks.values():
        return "."
    if [","] in marks.values():
        return _comma_unless_in_doubt(columns, marks, path, delimiter)
    for name in (name for name in columns if marks[name]):
        for line, cell in columns[name].items():
            if "," in cell and delimiter == ";":
                return ","
            if "," in cell:
                raise InputError(
                    f"{path}:{line}: {name} is {cell!r}, which could be {_number(cell, ',')} or "
                    f"{_number(cell, '.')}; write it without a comma"
                )
    return "."


def _comma_unless_in_doubt(
    columns: Mapping[str, Cells], marks: Mapping[str, list[str]], path: Path, delimiter: str
) -> str:
    """`1,2` may be a list, so only a cell such as 1.234,5 proves that points group thousands."""
    cells = [
        (name, *item) for name in columns if "," in marks[name] for item in columns[name].items()
    ]
    if any("." in cell and ("," in cell or cell.count(".") > 1) for *_, cell in cells):
        return ","
    for name, line, cell in (item for item in cells if "." in item[2]):
        if delimiter == "," and "." in marks[name]:
            return "."
        raise InputError(
            f"{path}:{line}: {name} is {cell!r}, which could be {_number(cell, '.')} or "
            f"{_number(cell, ',')}, as other cells have a decimal comma; use one mark throughout"
        )
    return ","


def _are_numbers(cells: Cells, mark: str) -> bool:
    return all(map(_NUMBERS[mark].fullmatch, cells.values()))


def _number(cell: str, mark: str) -> Any:
    digits = re.sub(f"[{_GROUP_MARKS[mark]}]", "", cell)
    return json.loads(digits.replace(",", ".").replace("−", "-"))


def _warn_if_mostly_numbers(name: str, cells: Cells, mark: str, path: Path) -> None:
    """One mistyped cell makes a column text, which a condition then cannot compare as numbers."""
    others = [line for line, cell in cells.items() if not _NUMBERS[mark].fullmatch(cell)]
    line = next((line for line in others if not re.fullmatch("[0-9]+", cells[line])), None)
    if line is not None and 2 * len(others) < len(cells):
        warn(f"{path}:{line}: {cells[line]!r} is not a number, so all of {name} is text")
