"""A plugin's options, which are its annotated keywords. Checks, help and schema read them."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Result = TypeVar("Result")

# How many leading parameters the engine fills. These are not options.
_ENGINE_PARAMETERS = {
    "reader": 1,
    "feature": 1,
    "smoother": 2,
    "measure": 2,
    "diarizer": 2,
    "step": 1,
}
# Parameters that the engine fills for a plugin that names them.
OFFERED = {"measure": ("timeline", "channels"), "step": ("changed",)}
# The type of an option without an annotation, by its default. A string default allows any value,
# since libraries mix "auto" and numbers.
_IMPLIED: dict[type, Any] = {bool: bool, int: int | float, float: int | float}


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def meaning(self) -> str:
        """The option's help: the plain strings in its `Annotated` annotation."""
        notes = getattr(self.annotation, "__metadata__", ())
        return " ".join(note for note in notes if isinstance(note, str))

    def check(self, value: object) -> Any:
        """`value` as the annotated type, or a `ValueError` that says what is wanted."""
        from pydantic import ValidationError

        try:
            checked = self._adapter().validate_python(value)
        except ValidationError as error:
            wanted = dict.fromkeys(
                problem["msg"].removeprefix("Input should be ").split(", unable")[0]
                for problem in error.errors()
            )
            raise ValueError(f"expected {' or '.join(wanted)}, got {value!r}") from None
        if isinstance(value, bool) and not isinstance(checked, bool):
            raise ValueError(f"expected a number, got {str(value).lower()}")
        return checked

    def schema(self) -> dict[str, Any]:
        schema = self._adapter().json_schema()
        if self.meaning:
            schema["description"] = self.meaning
        if is_plain(self.default):
            schema["default"] = self.default
        return schema

    def _adapter(self) -> "TypeAdapter[Any]":
        from pydantic import ConfigDict, TypeAdapter

        config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
        return TypeAdapter(self.annotation, config=config)


def options_of(function: Callable[..., Any], kind: str = "") -> dict[str, Option]:
    """The options of a function or class that is a plugin of `kind`."""
    if kind in ("writer", "layout"):
        return {}
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and parameter.name not in OFFERED.get(kind, ())
    ][_ENGINE_PARAMETERS.get(kind, 0) :]
    annotations = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    module = sys.modules.get(function.__module__)
    hints = get_type_hints(
        SimpleNamespace(__annotations__=annotations),
        vars(module) if module else {},
        include_extras=True,
    )
    return {
        p.name: Option(p.name, hints.get(p.name, _IMPLIED.get(type(p.default), Any)), p.default)
        for p in parameters
    }


def is_plain(value: object) -> bool:
    """Whether YAML and JSON can hold `value`."""
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(value, bool | int | float | str)


def call_offering(function: Callable[..., Result], offers: Mapping[str, Any], *args: Any) -> Result:
    """Call `function(*args)`, adding those of `offers` that it names as parameters."""
    names = inspect.signature(function).parameters
    return function(*args, **{name: value for name, value in offers.items() if name in names})
