"""A labelled stretch of time."""

from dataclasses import dataclass

SPEECH, MUSIC, BOTH, NOISE, SILENCE = "speech", "music", "speech+music", "noise", "silence"
USUAL_LABELS = (SPEECH, MUSIC, BOTH, NOISE, SILENCE)


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """A labelled stretch of a recording.

    `start` and `end` are seconds. `confidence` is the label's mean probability, from 0 to 1.
    """

    start: float
    end: float
    label: str
    confidence: float = 1.0

    @property
    def duration(self) -> float:
        return self.end - self.start
