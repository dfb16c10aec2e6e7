"""Labels that outlast their recording, and so may be another's."""

from collections.abc import Iterable

from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import Span
from smd_core.timeline import Timeline

MAX_OVERRUN = 1.0  # seconds


def overrun_warning(
    heard: Timeline, spans: Iterable[Span], recording: object, labels: object
) -> str | None:
    """`recording` and `labels` are what the warning calls the two."""
    duration, end = len(heard.levels) / FRAME_RATE, max((span.end for span in spans), default=0)
    if end <= duration + MAX_OVERRUN:
        return None
    return (
        f"{recording} ends at {duration:.1f} s, but {labels} runs to {end:.1f} s; "
        "is it another recording's?"
    )
