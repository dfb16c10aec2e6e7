"""Formats that media players show: subtitles and chapters."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import smd_core as smd

from .times import in_milliseconds


def write_vtt(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """WebVTT, with a cue for each span that shows its text, or else its label."""
    yield "WEBVTT\n\n"
    for number, (start, end, span) in enumerate(in_milliseconds(spans), 1):
        name = "" if span.text else f"smd-label-{number}\n"  # players do not show a cue's name
        shown = re.sub(r"\s*[\r\n]\s*", "\n", (span.text or span.label).strip())
        yield f"{name}{_clock(start)} --> {_clock(end)}\n{html.escape(shown, quote=False)}\n\n"


def write_srt(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """SubRip, with a cue for each span that shows its text, or else its [label]."""
    for number, (start, end, span) in enumerate(in_milliseconds(spans), 1):
        times = f"{_clock(start)} --> {_clock(end)}".replace(".", ",")
        yield f"{number}\n{times}\n{_line(span)}\n\n"


def write_lrc(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """LRC, with a line for each span's text, or else its [label], and an empty one at its end."""
    for start, end, span in in_milliseconds(spans):
        yield f"{_stamp(start)}{_line(span)}\n{_stamp(end)}\n"


def write_chapters(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """FFmpeg's metadata file, with a chapter for each span."""
    yield ";FFMETADATA1\n"
    for start, end, span in in_milliseconds(spans):
        title = re.sub(r"[=;#\\\r\n]", r"\\\g<0>", span.label)
        if title.endswith("\\"):  # FFmpeg would read this as an escaped line break
            title += " "
        yield f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={title}\n"


def _clock(milliseconds: int) -> str:
    seconds = milliseconds // 1000
    return (
        f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds % 1000:03}"
    )


def _stamp(milliseconds: int) -> str:
    minutes, hundredths = divmod(round(milliseconds / 10), 6000)
    return f"[{minutes:02}:{hundredths / 100:05.2f}]"


def _line(span: smd.Span) -> str:
    """Not all players know entities, so only what would be taken for markup becomes one."""
    line = " ".join((span.text or f"[{span.label}]").split())
    return re.sub(r"<(?=[/\w])|&(?=#?\w+;)", lambda mark: html.escape(mark[0]), line)


def read(path: Path) -> list[smd.Span]:
    """Any of the three kinds of subtitles. Their parser is imported only when this is called."""
    return smd.read_subtitles(path)
