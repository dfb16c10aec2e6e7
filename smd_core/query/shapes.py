"""The types of a manifest's columns, which JSON does not declare."""

from dataclasses import fields
from typing import Any, get_args

from smd_core.clips.clip import OWN_COLUMNS, Clip

# In the notation of DuckDB's `json_structure`: a type's name, [element] or {field: type}.
# "NULL" is a column without values, and "JSON" one that mixes kinds of them.
Shape = str | list[Any] | dict[str, Any]

NUMBERS = ("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE")
_MAX_FIELDS = 100  # an object with more is a mapping whose keys are data


def _own_shapes() -> dict[str, Shape]:
    names: dict[object, str] = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}
    types = {field.name: (get_args(field.type) or [field.type])[0] for field in fields(Clip)}
    return {column: names[types[field]] for column, field in OWN_COLUMNS.items()}


OWN_SHAPES = _own_shapes()


def merged(one: Shape, other: Shape) -> Shape:
    """The narrowest type that holds the values of both. The order of merging does not matter."""
    if one == "NULL":
        one = other
    if other == "NULL":
        other = one
    if isinstance(one, list) and isinstance(other, list):
        return [merged(one[0], other[0])]
    if isinstance(one, dict) and isinstance(other, dict):
        keys = sorted({*one, *other})
        if len(keys) > _MAX_FIELDS:
            return "JSON"
        return {key: merged(one.get(key, "NULL"), other.get(key, "NULL")) for key in keys}
    if one in NUMBERS and other in NUMBERS:
        return max(one, other, key=NUMBERS.index)
    return one if one == other else "JSON"


def scalar_type(shape: str) -> str:
    """BIGINT, DOUBLE, BOOLEAN or VARCHAR. A column that mixes kinds of values is text."""
    if shape.endswith("INT"):
        return "BIGINT"
    return shape if shape in ("DOUBLE", "BOOLEAN") else "VARCHAR"


def sql_type(shape: Shape) -> str:
    if isinstance(shape, list):
        return f"{sql_type(shape[0])}[]"
    return "JSON" if isinstance(shape, dict) else scalar_type(shape)
