"""A clip's row as it is published."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from smd_core.clips.clip import STORAGE_COLUMNS
from smd_core.export.selection import Row
from smd_core.query.shapes import Shape, scalar_type
from smd_core.remote.url import redacted


@lru_cache(maxsize=1024)
def last_name(location: str) -> str:
    """The end of a path or URL, which tells nothing of the machine or the account."""
    return re.split(r"[/\\](?!udc)", redacted(location).rstrip("/\\"))[-1]


def public(row: Row) -> Row:
    """The row without what says where the corpus and its sources lie."""
    kept = {name: value for name, value in row.items() if name not in STORAGE_COLUMNS}
    kept["source"] = last_name(row.get("source") or "")
    return kept


class Schema:
    """The columns that every row of a shard has, each with one type."""

    def __init__(self, shapes: Mapping[str, Shape]) -> None:
        self.shapes = {name: shapes[name] for name in shapes if name not in STORAGE_COLUMNS}
        self._uneven = [
            (name, shape)
            for name, shape in self.shapes.items()
            if not isinstance(shape, str) or shape == "JSON" or name == "speaker"
        ]

    def row(self, row: Row) -> Row:
        """A public row that has every column, in the column's type."""
        values = {name: row.get(name) for name in self.shapes}
        values["source"] = last_name(values["source"] or "")
        for name, shape in self._uneven:
            values[name] = _conformed(values[name], shape)
        return values


def _conformed(value: Any, shape: Shape) -> Any:
    if value is None:
        return None
    if isinstance(shape, list):
        return [_conformed(item, shape[0]) for item in value]
    if isinstance(shape, dict):
        return {name: _conformed(value.get(name), inner) for name, inner in shape.items()}
    if scalar_type(shape) == "VARCHAR" and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return value
