"""The types of a manifest's columns, which JSON does not declare."""

from dataclasses import fields
from functools import reduce
from typing import Any, get_args

from smd_core.clips.clip import OWN_COLUMNS, Clip

# A type's name, [element] or {field: type}. "NULL" is a column without values, and "JSON" one that
# mixes kinds of them.
Shape = str | list[Any] | dict[str, Any]

# Each type of whole numbers with its range, narrowest first.
_WHOLE = {
    "NATURAL": range(2**63),
    "BIGINT": range(-(2**63), 2**63),
    "UBIGINT": range(2**64),
    "HUGEINT": range(-(2**127), 2**127),
}
NUMBERS = (*_WHOLE, "BIGNUM", "DOUBLE")  # BIGNUM holds any whole number
_SQL_TYPES = {
    "NATURAL": "BIGINT",
    "BIGINT": "BIGINT",
    "UBIGINT": "HUGEINT",  # signed, so that a difference may be negative
    "HUGEINT": "HUGEINT",
    "DOUBLE": "DOUBLE",
    "BOOLEAN": "BOOLEAN",
}
_MAX_FIELDS = 100  # an object with more is a mapping whose keys are data


def _own_shapes() -> dict[str, Shape]:
    names: dict[object, str] = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}
    types = {field.name: (get_args(field.type) or [field.type])[0] for field in fields(Clip)}
    return {column: names[types[field]] for column, field in OWN_COLUMNS.items()}


OWN_SHAPES = _own_shapes()


def shape_of(value: Any) -> Shape:
    """The type of a value from JSON."""
    if isinstance(value, list):
        return [reduce(merged, map(shape_of, [None, *value]))]
    if isinstance(value, dict):
        return {key: shape_of(inner) for key, inner in value.items()} or "JSON"
    if type(value) is int:
        return next((name for name, values in _WHOLE.items() if value in values), "BIGNUM")
    return {bool: "BOOLEAN", float: "DOUBLE", str: "VARCHAR"}.get(type(value), "NULL")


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
    if (one, other) in (("BIGINT", "UBIGINT"), ("UBIGINT", "BIGINT")):
        return "HUGEINT"
    if one in NUMBERS and other in NUMBERS:
        return max(one, other, key=NUMBERS.index)
    return one if one == other else "JSON"


def sql_type(shape: Shape) -> str:
    """The type to read JSON as. Mixed values are text, as is BIGNUM until it is cast."""
    if isinstance(shape, list):
        return f"{sql_type(shape[0])}[]"
    return "JSON" if isinstance(shape, dict) else _SQL_TYPES.get(shape, "VARCHAR")
