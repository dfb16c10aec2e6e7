"""What a feature extractor may declare about itself."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeVar, get_args, get_type_hints

import smd_core
from smd_core.engine.chunks import Chunk, Window
from smd_core.errors import PluginError

# What a plugin may have imported only under TYPE_CHECKING.
_FOR_TYPE_CHECKERS = {"smd": smd_core, "smd_core": smd_core, "Chunk": Chunk, "Window": Window}

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class feature:
    """A decorator that declares a feature function's version, needs and column names.

    Every field is optional. `shortest`, `context` and `columns` may each be a function. Its
    parameters may be any of the feature's options, and the pipeline's `sample_rate`, `window` and
    `hop`.

    version: raise it when the rows change, so that models trained on the old ones are refused.
    shortest: the seconds that a window needs. A shorter recording is mirrored to this length.
    context: the seconds that a `Chunk` needs before and after its cells.
    columns: a name for each column, in place of 0, 1, 2...
    """

    version: int = 1
    shortest: float | Callable[..., float] = 0.0
    context: tuple[float, float] | Callable[..., tuple[float, float]] = (0.0, 0.0)
    columns: Sequence[str] | Callable[..., Sequence[str]] = ()

    def __post_init__(self) -> None:
        if callable(self.version):
            raise TypeError("write @smd.feature() with its parentheses")

    def __call__(self, function: Function) -> Function:
        vars(function)["smd_feature"] = self
        return function


def declared(function: Callable[..., Any]) -> feature:
    return getattr(function, "smd_feature", feature())


def takes_chunk(function: Callable[..., Any]) -> bool:
    """Whether an extractor's first parameter is annotated as a `Chunk`, under whatever name."""
    first = next(iter(inspect.signature(function).parameters.values()))
    inner = inspect.unwrap(getattr(function, "func", function))  # `func` is a partial's
    module = inspect.getmodule(inner)
    names = getattr(inner, "__globals__", vars(module) if module else {})
    annotated = SimpleNamespace(__annotations__={"first": first.annotation})
    try:
        kind = get_type_hints(annotated, _FOR_TYPE_CHECKERS | names)["first"]
    except (NameError, AttributeError) as error:
        raise PluginError(
            f"the annotation {first.annotation!r} of a feature in {inner.__module__} names nothing "
            "at run time; write smd.Window or smd.Chunk"
        ) from error
    kind = getattr(kind, "__value__", kind)  # what a `type` statement stands for
    return Chunk in (kind, *get_args(kind))
