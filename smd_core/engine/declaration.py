"""What a feature extractor may declare about itself."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class feature:
    """Decorate an extractor to say more than its signature does. Every field is optional.

    `shortest`, `context` and `columns` may each be a function, which is called with those of the
    extractor's options, and of the pipeline's `sample_rate`, `window` and `hop`, that it names.

    version: raise it when the rows change, so that models trained on the old ones are refused.
    shortest: the seconds that a window needs. A shorter recording is reflected up to this.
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
    """Whether an extractor's first parameter is annotated as a `Chunk`."""
    first = next(iter(inspect.signature(function).parameters.values()))
    return str(getattr(first.annotation, "__name__", first.annotation)).endswith("Chunk")
