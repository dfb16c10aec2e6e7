"""The length that a container's header states, where it is exact and not FFmpeg's estimate."""

import re
from typing import NamedTuple

import av
from av.container import InputContainer

from .containers import demuxer_of

# These state their length. FFmpeg would guess one for FLAC or WAV only if it could seek.
_STATED = ("aiff", "ape", "flac", "mov", "tta", "wav", "wv")
_XING = re.compile(
    rb"\0{7}(?:Xing|Info)\0\0\0[\x01\x03\x05\x07\x0f](?P<frames>....)"
    rb"(?:.{108}(?:LAME|Lavf|Lavc).{17}(?P<gaps>...))?",
    re.DOTALL,
)
_MP3_DECODER_DELAY = 529


class Length(NamedTuple):
    """`end` is in seconds on the stream's clock. It includes `padding` frames of no audio."""

    end: float = 0.0
    padding: int = 0


def stated_length(container: InputContainer, stream: av.AudioStream, head: bytes) -> Length:
    """The stream's stated length, or 0. `head` is the last bytes that FFmpeg read on opening."""
    demuxer, tick = demuxer_of(container), float(stream.time_base or 0)
    if demuxer in _STATED:
        return Length((stream.duration or 0) * tick)
    if demuxer in ("avi", "caf"):
        return Length(stream.frames * tick)
    if demuxer == "mp3" and stream.rate and (xing := _XING.search(head)):
        # FFmpeg heeds only the start gap of this header when it does not know the file's size.
        total = int.from_bytes(xing["frames"]) * (1152 if stream.rate >= 32000 else 576)
        if not xing["gaps"]:
            return Length(total / stream.rate)
        start, end = divmod(int.from_bytes(xing["gaps"]), 1 << 12)
        total -= start + _MP3_DECODER_DELAY
        return Length(total / stream.rate, max(0, end - _MP3_DECODER_DELAY))
    if demuxer == "matroska":
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
            return Length(3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]))
        if len(container.streams) == 1:
            return Length((container.duration or 0) / av.time_base)
    return Length()
