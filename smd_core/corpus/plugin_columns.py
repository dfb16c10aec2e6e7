"""What measures and steps may declare, and the check of the columns that they give."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.clips.clip import RESERVED, Clip
from smd_core.errors import PluginError
from smd_core.options import call_offering

Function = TypeVar("Function", bound=Callable[..., Any])
Sketcher = Callable[[Clip, Floats], np.ndarray]


def reads(*columns: str) -> Callable[[Function], Function]:
    """A decorator for a measure that uses these columns of a clip, wherever they came from.

    The measure runs after the others, and again whenever one of the values changes.
    """
    return _declaring("smd_reads", columns)


def made_by(model: str | Callable[..., str]) -> Callable[[Function], Function]:
    """A decorator that names the model behind a measure or step, for the dataset card.

    `model` may be a function, whose parameters are any of the plugin's options.
    """
    return _declaring("smd_made_by", model)


def edition(number: int) -> Callable[[Function], Function]:
    """A decorator for a measure whose values have changed. One without it is in edition 1.

    When a corpus gets its first values of a later edition, its other clips are measured again.
    """
    return _declaring("smd_edition", number)


def sketches(sketcher: Sketcher) -> Callable[[Function], Function]:
    """A decorator for a step that calls `corpus.sketch(sketcher, clip)`.

    smd then calls `sketcher(clip, samples)` as it cuts each clip, on all cores, from memory.
    """
    return _declaring("smd_sketches", sketcher)


def sketcher_of(function: Callable[..., Any]) -> Sketcher | None:
    return getattr(function, "smd_sketches", None)


def edition_of(function: Callable[..., Any]) -> int:
    return getattr(function, "smd_edition", 1)


def columns_read_by(function: Callable[..., Any]) -> tuple[str, ...]:
    return getattr(function, "smd_reads", ())


def model_of(function: Callable[..., Any], options: Mapping[str, Any]) -> str:
    model = getattr(function, "smd_made_by", "")
    return str(call_offering(model, options) if callable(model) else model)


def checked_columns(result: object, culprit: str) -> dict[str, Any]:
    """The columns that a plugin gave for one clip, as JSON holds them."""
    if not isinstance(result, dict | Mapping):
        raise PluginError(f"{culprit} returned {type(result).__name__}, not a dict of columns")
    columns = {}
    for column, value in result.items():
        if not isinstance(column, str) or not column:
            raise PluginError(f"{culprit} gave a column the name {column!r}; names are text")
        if column.lower() in RESERVED:
            raise PluginError(f"{culprit} gave the column {column!r}, which smd itself fills")
        try:
            columns[column] = _plain(value)
        except TypeError as error:
            raise PluginError(f"{culprit} put {error} in the column {column!r}") from None
    return columns


def kind_of(value: object) -> str:
    """What a condition can compare a value with."""
    if isinstance(value, bool):
        return "true or false"
    return "numbers" if isinstance(value, int | float) else "text"


def clashing_column(made: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    """A complaint if `given` has text where a plugin made numbers, or the like."""
    for name, value in given.items():
        before = made.get(name, made.get(name.lower()))
        if isinstance(before, int | float) and kind_of(before) != kind_of(value):
            return (
                f"a measure or step fills {name!r} with {kind_of(before)}, so conditions would "
                f"break on your {value!r}; give your column another name"
            )
    return None


def _declaring(attribute: str, value: object) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        vars(function)[attribute] = value
        return function

    return decorate


def _plain(value: object) -> object:
    """A number that is not finite becomes None."""
    if value is None or type(value) in (int, str, bool):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _plain(item) for key, item in value.items()}
    raise TypeError(f"a {type(value).__name__}, which JSON cannot hold,")
