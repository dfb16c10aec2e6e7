"""A labelled stretch of time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SPEECH, MUSIC, BOTH, NOISE, SILENCE = "speech", "music", "speech+music", "noise", "silence"
USUAL_LABELS = (SPEECH, MUSIC, BOTH, NOISE, SILENCE)


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """A labelled stretch of a recording.

    `start` and `end` are seconds. `confidence` is the label's mean probability, from 0 to 1.
    `columns`, such as `text`, become those of the clip that is cut from the span.
    """

    start: float
    end: float
    label: str
    confidence: float = 1.0
    columns: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def text(self) -> str:
        """What is said in the span: its column `text`, or "" if it has none."""
        return str(self.columns.get("text") or "")
