"""Encodings for clips."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import smd_core as smd


@contextmanager
def write(
    format: str, subtype: str | None, path: Path, sample_rate: int, channels: int, bits: int | None
) -> Iterator[Callable[[smd.Floats], None]]:
    import soundfile

    subtype = subtype or ("PCM_24" if bits and bits > 16 else "PCM_16")
    with soundfile.SoundFile(path, "w", sample_rate, channels, subtype, format=format) as file:
        yield file.write


AUDIO_FORMATS = {
    "flac": smd.AudioFormat(".flac", partial(write, "FLAC", None)),
    "wav": smd.AudioFormat(".wav", partial(write, "WAV", None)),
    "mp3": smd.AudioFormat(".mp3", partial(write, "MP3", "MPEG_LAYER_III")),
    "opus": smd.AudioFormat(".opus", partial(write, "OGG", "OPUS"), lambda rate: 48000),
    "ogg": smd.AudioFormat(".ogg", partial(write, "OGG", "VORBIS")),
}
