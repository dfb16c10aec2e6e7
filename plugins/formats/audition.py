"""Adobe Audition's marker list: Name, Start, Duration, Time Format, Type and Description."""

import re
from collections.abc import Mapping
from pathlib import Path

import smd_core as smd

from .cells import UNNAMED, Row


def is_header(header: list[str]) -> bool:
    return {"start", "duration", "time format"} <= set(map(str.lower, header))


def marker(row: Row, cells: Mapping[str, str], path: Path) -> Row:
    """`row` with the marker's name as its label. `cells` are by heading in lower case."""
    times = {name: row.cells[name] for name in ("start", "duration")}
    unit = cells.get("time format") or "decimal"
    rate = re.fullmatch(r"([1-9]\d*) ?hz", unit.lower())
    if rate and all(map(str.isdecimal, times.values())):
        times = {name: f"{float(count) / float(rate[1]):.9f}" for name, count in times.items()}
    elif unit.lower() != "decimal":
        raise smd.InputError(
            f"{path}, {row.place}: cannot read times in the format {unit!r}; "
            "set Audition's time display to Decimal, and export the markers again"
        )
    return Row(row.place, {**times, "label": cells.get("name") or UNNAMED})
