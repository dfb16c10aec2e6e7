"""The `pydub` reader: an `AudioSegment`, or a file that pydub loads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import smd_core as smd

from . import arrays


@contextmanager
def read(source: Any) -> Iterator[smd.Audio]:
    """pydub's AudioSegments. With `reader: pydub`, files too: whole, through the ffmpeg program."""
    segment = _load(source) if isinstance(source, Path) else source
    samples = np.frombuffer(segment.raw_data, f"<i{segment.sample_width}")
    with arrays.read(
        smd.Samples(samples.reshape(-1, segment.channels), segment.frame_rate)
    ) as audio:
        yield audio


def _load(path: Path) -> Any:
    from pydub import AudioSegment
    from pydub.exceptions import PydubException

    from .containers import demuxer_of, open_file

    with open_file(path) as container:  # refuses playlists, which the ffmpeg program would follow
        demuxer = demuxer_of(container)
    try:
        return AudioSegment.from_file(str(path.absolute()), demuxer)
    except FileNotFoundError as error:
        raise smd.InputError("pydub needs the programs ffmpeg and ffprobe") from error
    except (PydubException, LookupError, ValueError) as error:
        raise smd.InputError("pydub cannot decode it") from error


def _accepts(source: object) -> bool:
    pydub = sys.modules.get("pydub")  # whoever holds an AudioSegment has imported it
    return pydub is not None and isinstance(source, pydub.AudioSegment)


READER = smd.Reader(read, _accepts, priority=0)
