"""The `pyav` reader: everything that FFmpeg decodes."""

from contextlib import AbstractContextManager
from pathlib import Path

import smd_core as smd

from .packets import sound_digest

SUFFIXES = (
    ".3g2", ".3ga", ".3gp", ".aac", ".aacp", ".ac3", ".adts", ".amr", ".ape", ".asf", ".avi",
    ".awb", ".dff", ".dsf", ".dss", ".dts", ".eac3", ".ec3", ".flac", ".flv", ".m2ts", ".m4a",
    ".m4b", ".m4r", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpa", ".mpc", ".mpeg",
    ".mpg", ".mpga", ".mts", ".mxf", ".oga", ".ogg", ".ogv", ".opus", ".ra", ".rm", ".shn", ".spx",
    ".tak", ".ts", ".tta", ".vob", ".weba", ".webm", ".wma", ".wmv", ".wv",
)  # fmt: skip


def read(source: Path | smd.Pipe) -> AbstractContextManager[smd.Audio]:
    """Compressed audio and the sound of videos, from a file or a pipe. No playlist is followed."""
    return read_track(source, None)


def read_track(source: Path | smd.Pipe, track: int | None) -> AbstractContextManager[smd.Audio]:
    from .demuxer import read_file, read_pipe

    return read_file(source, track) if isinstance(source, Path) else read_pipe(source, track)


def _accepts(source: object) -> bool:
    return isinstance(source, Path) or (isinstance(source, smd.Pipe) and source.raw_rate is None)


READER = smd.Reader(
    read, _accepts, SUFFIXES, priority=0, read_track=read_track, sound_digest=sound_digest
)
