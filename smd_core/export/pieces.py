"""Finding each clip's encoded audio as a run of bytes in some file."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from smd_core.clips.clip import Clip
from smd_core.clips.stored_audio import TAR_BLOCK
from smd_core.errors import InputError
from smd_core.export.selection import Row, parse_row
from smd_core.formats import AudioFormat, find_format
from smd_core.query.database import original_path
from smd_core.registry import as_registry

DECODED_SUFFIX = ".flac"  # of a clip that is cut from its source


class Piece(NamedTuple):
    """Paths here are strings: at millions of clips, `Path` would cost more than the copying."""

    row: Row
    suffix: str
    path: str
    offset: int
    size: int

    def read(self) -> bytearray:
        data = bytearray(self.size)
        self.read_into(memoryview(data))
        return data

    def read_into(self, room: memoryview) -> None:
        with self.open() as file:
            file.seek(self.offset)
            if file.readinto(room) < self.size:
                raise InputError(f"{self.path} ends before the clip {self.row['id']} does")

    def append_to(self, target: FileIO) -> None:
        """Copy the bytes to a file's end. Linux does it without their passing through Python."""
        done = 0
        if sys.platform == "linux":
            # Some file systems cannot. Any other error comes again below.
            with self.open() as file, suppress(OSError):
                out, source = target.fileno(), file.fileno()
                while done < self.size and (
                    sent := os.sendfile(out, source, self.offset + done, self.size - done)
                ):
                    done += sent
        if done < self.size:
            write_all(target, self.read()[done:])

    def open(self) -> FileIO:
        return FileIO(self.path)


def write_all(file: FileIO, data: bytes | bytearray) -> None:
    """An unbuffered file may take only a part at a time."""
    while data:
        data = data[file.write(data) :]


def stored(row: Row, folder: Path) -> Piece:
    """The piece of a clip in a file of its own, or in a tar file."""
    path = f"{folder}/{row['path']}"
    try:
        if "tar_offset" not in row:
            return Piece(row, path[path.rfind(".") :], path, 0, os.stat(path).st_size)  # noqa: PTH116
        header = Piece(row, "", path, row["tar_offset"] - TAR_BLOCK, TAR_BLOCK).read()
    except FileNotFoundError:
        raise InputError(f"{path} is missing; run the corpus's smd clips command again") from None
    id, dot, suffix = header.partition(b"\0")[0].decode(errors="replace").partition(".")
    if id != row["id"]:
        raise InputError(f"{path} is damaged at {row['id']}; delete it, and run smd clips again")
    return Piece(row, dot + suffix, path, row["tar_offset"], row["tar_size"])


def decoded_clips(rows: Iterable[Row], folder: Path) -> Iterator[tuple[str, bytes]]:
    """The id and FLAC bytes of clips in their sources. Give a recording's in the order of ids."""
    clips = (Clip.from_row(row | {"source": original_path(row["source"])}, folder) for row in rows)
    flac = find_format(AudioFormat, "flac", as_registry())
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "clip.flac")
        for clip in clips:
            with flac.write(file, clip.sample_rate, clip.channels, clip.bits) as write:
                write(clip.samples())
            yield clip.id, file.read_bytes()


def pieces(lines: Iterator[str], folder: Path, spool: Path) -> Iterator[Piece]:
    """The pieces of these rows, in their order. Clips in sources are first cut into `spool`."""
    for line in lines:
        row = parse_row(line)
        if row.get("path") is None:
            yield from _spooled([row, *map(parse_row, lines)], folder, spool)
        else:
            yield stored(row, folder)


def _spooled(rows: list[Row], folder: Path, spool: Path) -> Iterator[Piece]:
    in_sources = sorted((row for row in rows if row.get("path") is None), key=lambda r: r["id"])
    places = {}
    with spool.open("wb") as file:
        for id, data in decoded_clips(in_sources, folder):
            places[id] = file.tell(), file.write(data)
    for row in rows:
        place = places.get(row["id"])
        yield Piece(row, DECODED_SUFFIX, str(spool), *place) if place else stored(row, folder)
