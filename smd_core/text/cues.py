"""The cues of SRT, WebVTT and LRC files, as they are shown."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from smd_core.errors import InputError
from smd_core.text.decoding import decode, read_bytes

TOUCHING = 0.1  # seconds; rolling captions follow each other more closely than this

_CLOCK = r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?)(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"\s*{_CLOCK}\s*-+>\s*{_CLOCK}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\W*\d+:\d\S*\s*\S?-+ ?>|\s*\d+:\d\d:\d\d[.,]\d")
_LRC_STAMP = re.compile(r"\s*\[(?:(\d{1,4}):(?=\d+:\d+\.))?(\d{1,6}):(\d\d?)(?:[.,:](\d{1,9}))?\]")
_LRC_OFFSET = re.compile(r"(?i)\[offset:\s*([-+]?\d{1,9})\s*\]")
_TAG = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")


class Cue(NamedTuple):
    """What is shown from `start` to `end` seconds, without tags.

    `voice` and `name` are WebVTT's speaker and identifier.
    """

    start: float
    end: float
    lines: tuple[str, ...]
    voice: str = ""
    name: str = ""


def read_cues(path: Path) -> list[Cue]:
    """A file's cues that show something, in its own order, which rough times may not keep.

    An LRC line lasts until the next, so the last has no length unless an empty line ends it.
    """
    text = decode(read_bytes(path), path)
    parse = _lyrics if path.suffix.lower() == ".lrc" else _blocks
    cues = list(parse(text, path))
    if not cues and text.strip() and not text.startswith("WEBVTT"):
        example = "[00:01.50]" if parse is _lyrics else "00:00:01,500 --> 00:00:04,000"
        raise InputError(f"{path}: found no times such as {example}; if it has none, name it .txt")
    return [cue for cue in cues if cue.lines]


def without_repeats(cues: list[Cue]) -> list[Cue]:
    """Rolling captions show each line again above the next; keep only what each cue adds.

    Where few cues repeat the one before, it is the speaker who repeats.
    """
    unrolled = cues[:1] + [_added(before, cue) for before, cue in pairwise(cues)]
    grown = sum(new != cue and bool(new.lines) for new, cue in zip(unrolled, cues, strict=True))
    if grown * 4 < len(cues):
        return cues
    kept: list[Cue] = []
    for cue in unrolled:
        if cue.lines:
            kept.append(cue)
        else:
            kept[-1] = kept[-1]._replace(end=max(kept[-1].end, cue.end))
    return kept


def _added(before: Cue, cue: Cue) -> Cue:
    if cue.start - before.end < TOUCHING:
        shown = "\n".join(cue.lines)
        for count in range(min(len(before.lines), 4), 0, -1):  # captions roll over 2 to 4 rows
            rest = shown.removeprefix("\n".join(before.lines[-count:]))
            if rest != shown and not rest[:1].strip():
                return cue._replace(lines=tuple(filter(None, map(str.strip, rest.split("\n")))))
    return cue


def _blocks(text: str, path: Path) -> Iterator[Cue]:
    """SRT's and WebVTT's cues. They are found by their times, as blank lines are often amiss."""
    lines = text.split("\n")
    is_vtt = text.lstrip().startswith("WEBVTT")
    timings = [index for index, line in enumerate(lines) if _MEANT_AS_TIMING.match(line)]
    for index, following in pairwise([*timings, len(lines)]):
        timing = _TIMING.fullmatch(lines[index])
        start, end = (_seconds(*timing.groups("0")[i : i + 4]) if timing else 0 for i in (0, 4))
        if not timing or end < start:
            raise InputError(
                f"{path}, line {index + 1}: {lines[index][:60]!r} is not a start and a later end, "
                "such as 00:00:01,500 --> 00:00:04,000"
            )
        body = lines[index + 1 : following]
        if following < len(lines) and body:
            is_named = is_vtt and len(body) > 1 and not body[-2].strip()
            if is_named or body[-1].strip().isdecimal():  # the next cue's name or number
                body.pop()
        payload = "\n".join(body)
        if is_vtt:
            payload = re.split(r"(?:^|\n)\n(?:NOTE|STYLE|REGION)\b", payload)[0]
        name = lines[index - 1].strip() if is_vtt else ""
        yield _cue(start, end, payload)._replace(name=name)


def _lyrics(text: str, path: Path) -> Iterator[Cue]:
    """LRC's lines. One that is sung several times has several stamps."""
    offset = int(found[1]) / 1000 if (found := _LRC_OFFSET.search(text)) else 0
    stamped = []
    for line in text.split("\n"):
        times, position = [], 0
        while stamp := _LRC_STAMP.match(line, position):
            times.append(max(0.0, round(_seconds(*stamp.groups("0")) - offset, 3)))
            position = stamp.end()
        cue = _cue(0, 0, _LRC_STAMP.sub(" ", " ".join(line[position:].split())))
        stamped += [cue._replace(start=time) for time in times]
    stamped.sort(key=lambda cue: cue.start)
    for cue, following in pairwise(stamped + stamped[-1:]):
        yield cue._replace(end=following.start)


def _cue(start: float, end: float, payload: str) -> Cue:
    voices = set(_VOICE.findall(payload))
    shown = html.unescape(_TAG.sub("", re.sub(r"(?i:<br ?/?>)|\\N", "\n", payload)))
    lines = (" ".join(line.split()) for line in shown.replace("\\h", " ").split("\n"))
    return Cue(start, end, tuple(filter(None, lines)), ", ".join(sorted(voices)))


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction}")
