"""A pipeline as it was written, with the place of every key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from smd_core.errors import PipelineError

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Document:
    """A pipeline's content. `places` maps a key's path to FILE:LINE; `origin` is the fallback."""

    content: Mapping[str, Any]
    origin: str
    places: Mapping[KeyPath, str] = field(default_factory=dict)

    def error(self, path: KeyPath, problem: str) -> PipelineError:
        known = (path[:length] for length in range(len(path), 0, -1))
        place = next((self.places[part] for part in known if part in self.places), self.origin)
        key = ".".join(part for part in path if isinstance(part, str))
        return PipelineError(f"{place}: {key}: {problem}" if key else f"{place}: {problem}")
