"""What a reader plugin is given, and what it returns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Samples:
    """A source held in memory: an array of frames, or of frames by channels."""

    array: NDArray[Any]
    sample_rate: int


@dataclass(frozen=True)
class Pipe:
    """A binary `file` that is read once, as it arrives.

    It holds a container such as WAV or Ogg, or, if `raw_rate` is given in Hz, 16-bit little-endian
    mono PCM.
    """

    file: BinaryIO
    raw_rate: int | None = None


@dataclass(frozen=True)
class Block:
    """Finite float32 samples, frames by channels, with full scale at 1.

    Rate and channels may change from one block to the next. `bits` is the source's sample depth,
    and None for a lossy codec.
    """

    samples: Floats
    sample_rate: int
    bits: int | None = None


@dataclass(frozen=True)
class Damage:
    """Audio that was lost from `start` to `end` seconds. The reader puts silence in its place."""

    start: float
    end: float
    problem: str

    def message(self, recording: object) -> str:
        return f"{recording}: at {self.start:.2f} s: {self.problem}"


@dataclass(frozen=True)
class Chapter:
    """A chapter from a recording's metadata. `start` and `end` are seconds."""

    start: float
    end: float
    title: str


@dataclass(frozen=True)
class Audio:
    """An open recording.

    blocks: the samples in order, with a `Damage` wherever some were lost.
    duration: the seconds that the header claims, which are used only to show progress.
    delay: the seconds of silence that `blocks` begin with because the sound starts after the video.
    track: which of the source's audio streams this is, counted from 0.
    track_names: the language and title of each of those streams; "" for one that has neither.
    name, track_picked: what messages call the source, and whether the caller asked for `track`.
        smd fills these in.
    """

    blocks: Iterator[Block | Damage]
    duration: float | None = None
    chapters: Sequence[Chapter] = ()
    delay: float = 0.0
    track: int = 0
    track_names: Sequence[str] = ("",)
    name: str = "audio"
    track_picked: bool = False

    @property
    def tracks(self) -> int:
        """How many audio streams the source has."""
        return len(self.track_names)


@dataclass(frozen=True)
class Reader:
    """A way to decode sources: a `Path`, `Samples`, a `Pipe`, or any other object.

    Of the readers that accept a source, the one with the highest `priority` opens it with
    `read(source, **options)`. Folders are searched for files that end in one of `suffixes`.

    When the user picks a track, `read_track(source, track, **options)` is called instead.
    A reader without it has only track 0.

    `sound_digest(path)` gives hexadecimal digits that stay the same when a file's tags or container
    change. If it is absent or returns None, a corpus knows the recording by the file's bytes.
    """

    read: Callable[..., AbstractContextManager[Audio]]
    accepts: Callable[[Any], bool]
    suffixes: Sequence[str] = ()
    priority: int = 10
    read_track: Callable[..., AbstractContextManager[Audio]] | None = None
    sound_digest: Callable[[Path], str | None] | None = None
