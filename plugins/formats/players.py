"""Formats that media players show: subtitles and chapters."""

import html
import re
from collections.abc import Iterable, Iterator

import smd_core as smd

from .times import in_milliseconds


def write_vtt(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """WebVTT, with a cue for each span."""
    yield "WEBVTT\n\n"
    for start, end, label in in_milliseconds(spans):
        text = html.escape(re.sub(r"\s*[\r\n]\s*", "\n", label.strip()), quote=False)
        yield f"{_clock(start)} --> {_clock(end)}\n{text}\n\n"


def write_chapters(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """FFmpeg's metadata file, with a chapter for each span."""
    yield ";FFMETADATA1\n"
    for start, end, label in in_milliseconds(spans):
        title = re.sub(r"[=;#\\\r\n]", r"\\\g<0>", label)
        if title.endswith("\\"):  # FFmpeg would read this as an escaped line break
            title += " "
        yield f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={title}\n"


def _clock(milliseconds: int) -> str:
    seconds = milliseconds // 1000
    return (
        f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds % 1000:03}"
    )
