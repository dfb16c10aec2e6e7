"""The ids of recordings and clips. They are made and read only here.

A recording's id is NAME_KEY. A clip's is RECORDING-START-END, in milliseconds, with `_tN` and `_cN`
after RECORDING if a track or channel was picked. A clip of 0.1.0 has a number in place of times.
"""

import re
from typing import NamedTuple

KEY_LENGTH = 16
RECORDING = re.compile(r"\w+_[0-9a-f]{16}", re.ASCII)
_CLIP = re.compile(
    rf"({RECORDING.pattern})(?:_t(\d+))?(?:_c(\d+))?-(?:(\d{{9,}})-(\d{{9,}})|\d{{5,}})", re.ASCII
)


class ClipId(NamedTuple):
    """What a clip's id tells. `start` and `end` are seconds, or None if it has a number."""

    recording: str
    picked: int | None
    channel: int | None
    start: float | None
    end: float | None


def recording_id(name: str, key: str) -> str:
    return f"{name}_{key}"


def key_of(recording: str) -> str:
    """The digest that a recording's id ends in. The corpus's files about it are named by this."""
    return recording[-KEY_LENGTH:]


def take_id(recording: str, picked: int | None, channel: int | None) -> str:
    """What the ids of one track and channel's clips and speakers start with."""
    track = "" if picked is None else f"_t{picked}"
    return f"{recording}{track}{'' if channel is None else f'_c{channel}'}"


def clip_id(take: str, start: float, end: float) -> str:
    return f"{take}-{round(start * 1000):09}-{round(end * 1000):09}"


def recording_of(id: str) -> str | None:
    match = _CLIP.fullmatch(id)
    return match[1] if match else None


def parse(id: str) -> ClipId | None:
    """None if `id` is no clip's id."""
    if not (match := _CLIP.fullmatch(id)):
        return None
    recording, *numbers = match.groups()
    picked, channel, start, end = (None if text is None else int(text) for text in numbers)
    return ClipId(recording, picked, channel, start and start / 1000, end and end / 1000)
