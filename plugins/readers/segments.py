"""The `pydub` reader: an `AudioSegment`, or a file that pydub loads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import smd_core as smd

from . import arrays, compressed


@contextmanager
def read(source: Any) -> Iterator[smd.Audio]:
    """pydub's AudioSegments. With `reader: pydub`, files too: whole, through the ffmpeg program."""
    segment, delay = _load(source) if isinstance(source, Path) else (source, 0.0)
    samples = np.frombuffer(segment.raw_data, f"<i{segment.sample_width}")
    frames, rate = samples.reshape(-1, segment.channels), segment.frame_rate
    if delay:
        frames = np.pad(frames, ((round(delay * rate), 0), (0, 0)))
    with arrays.read(smd.Samples(frames, rate)) as audio:
        yield replace(audio, delay=delay)


def _load(path: Path) -> tuple[Any, float]:
    """A file's `AudioSegment`, and how late its sound starts."""
    from pydub import AudioSegment
    from pydub.exceptions import PydubException

    from .containers import demuxer_of, open_file

    with open_file(path) as container:  # refuses playlists, which the ffmpeg program would follow
        demuxer = demuxer_of(container)
    with compressed.read(path) as audio:
        delay = audio.delay
    try:
        return AudioSegment.from_file(str(path.absolute()), demuxer), delay
    except FileNotFoundError as error:
        raise smd.InputError("pydub needs the programs ffmpeg and ffprobe") from error
    except (PydubException, LookupError, ValueError) as error:
        raise smd.InputError("pydub cannot decode it") from error


def _accepts(source: object) -> bool:
    pydub = sys.modules.get("pydub")  # whoever holds an AudioSegment has imported it
    return pydub is not None and isinstance(source, pydub.AudioSegment)


READER = smd.Reader(read, _accepts, priority=0)
