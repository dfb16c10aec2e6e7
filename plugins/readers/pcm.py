"""Plain PCM."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import smd_core as smd


def accepts(source: object) -> bool:
    import soundfile

    try:
        return (
            isinstance(source, Path)
            and soundfile.info(source).subtype == "PCM_16"
            and source.suffix == ".wav"
        )
    except soundfile.SoundFileError:
        return False


@contextmanager
def read(source: Path) -> Iterator[smd.Audio]:
    """Plain PCM."""
    import soundfile

    with soundfile.SoundFile(source) as f:
        blocks = f.blocks(65536, dtype="float32", always_2d=True)
        yield smd.Audio((smd.Block(b, f.samplerate, 16) for b in blocks), f.frames / f.samplerate)


READER = smd.Reader(read, accepts, (".wav",), priority=5)
