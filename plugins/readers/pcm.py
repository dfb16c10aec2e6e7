"""The `soundfile` reader, for plain PCM, which libsndfile reads faster than FFmpeg."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import smd_core as smd

from . import riff
from .packets import sound_digest
from .samples import CUT_SHORT, MAX_UNUSED, as_floats, block_frames, unreadable

SUFFIXES = (
    ".wav",
    ".wave",
    ".bwf",
    ".rf64",
    ".w64",
    ".aif",
    ".aiff",
    ".aifc",
    ".caf",
    ".au",
    ".sph",
)
_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"caff", b".snd", b"NIST")
_BITS = {
    "PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "ULAW": 16, "ALAW": 16,
    "PCM_24": 24, "PCM_32": 32, "FLOAT": 32, "DOUBLE": 32,
}  # fmt: skip
# How libsndfile's log notes that a file is shorter than its header says.
_SHORTFALL = re.compile(
    r"^ *(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)", re.M
)


@contextmanager
def read(source: Path) -> Iterator[smd.Audio]:
    """Plain PCM in WAV, AIFF, CAF and similar files."""
    file = _open(source)
    if file is None:
        raise smd.InputError("the soundfile reader takes only plain PCM with a valid header")
    with file:
        yield smd.Audio(_blocks(file, source), file.frames / file.samplerate)


def _accepts(source: object) -> bool:
    if not isinstance(source, Path) or not source.is_file() or (file := _open(source)) is None:
        return False
    file.close()
    return True


def _open(path: Path) -> Any:
    """The `SoundFile`, or None for what is better left to FFmpeg."""
    with path.open("rb") as raw:
        if raw.read(4) not in _SIGNATURES or riff.surplus(path):
            return None
    import soundfile

    try:
        # By descriptor, since soundfile cannot encode every name and takes some for formats.
        file = soundfile.SoundFile(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)))
    except soundfile.SoundFileError:
        return None
    if file.subtype in _BITS and file.frames:
        return file
    file.close()
    return None


def _blocks(file: Any, path: Path) -> Iterator[smd.Block | smd.Damage]:
    import soundfile

    bits, size = _BITS[file.subtype], block_frames(file.channels)
    dtype = "int16" if bits <= 16 else "float32"  # NumPy converts faster than libsndfile
    try:
        while len(samples := file.read(size, dtype, always_2d=True)):
            yield smd.Block(as_floats(samples), file.samplerate, bits)
    except soundfile.LibsndfileError as error:
        raise smd.InputError(f"reading failed: {error.error_string}") from error
    end = file.frames / file.samplerate
    position, total = os.lseek(file.name, 0, os.SEEK_CUR), os.fstat(file.name).st_size
    if total - position > MAX_UNUSED and _is_joined(path, position):
        yield smd.Damage(end, end, unreadable(total - position, total))
    sizes = _SHORTFALL.findall(file.extra_info)
    if any(
        int(found) < int(claimed) and not riff.is_placeholder(int(claimed))
        for claimed, found in sizes
    ):
        yield smd.Damage(end, end, CUT_SHORT)


def _is_joined(path: Path, position: int) -> bool:
    """Whether another file, and not just tags, follows the samples that end at `position`."""
    with path.open("rb") as raw:
        signature = raw.read(4)
        raw.seek(position)
        return signature in raw.read(4096)


READER = smd.Reader(read, _accepts, SUFFIXES, priority=5, sound_digest=sound_digest)
