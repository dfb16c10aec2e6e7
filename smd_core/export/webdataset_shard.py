"""A WebDataset shard: a tar file with ID.flac and ID.json for each clip."""

import json
import tarfile
from collections.abc import Iterable
from io import FileIO
from pathlib import Path

from smd_core.export.pieces import Piece, write_all
from smd_core.export.public_row import Schema
from smd_core.export.shards import ShardFormat

_BLOCK = tarfile.BLOCKSIZE
_encode = json.JSONEncoder(check_circular=False).encode
# A header's fields are the name (100 bytes), three others, the size, the time, the checksum, and
# more. `tarfile` takes longer over a header than the system over a clip, so one is reused.
_BLANK = tarfile.TarInfo("").tobuf()
_NAME = 100
_OWNER, _TIME, _REST = _BLANK[_NAME:124], _BLANK[136:148], _BLANK[156:]
_BLANK_SUM = sum(_OWNER + _TIME + b" " * 8 + _REST)


def _write(path: Path, pieces: Iterable[Piece], schema: Schema) -> None:
    with FileIO(path, "w") as tar:
        waiting = b""  # all that lies between two clips' audio is written at once
        for piece in pieces:
            id, row = piece.row["id"], _encode(schema.row(piece.row)).encode()
            write_all(tar, waiting + header(id + piece.suffix, piece.size))
            piece.append_to(tar)
            waiting = (
                _padding(piece.size) + header(f"{id}.json", len(row)) + row + _padding(len(row))
            )
        write_all(tar, waiting + bytes(2 * _BLOCK))


def header(name: str, size: int) -> bytes:
    """The header that `tarfile` gives a member with this name and size."""
    if len(name) > _NAME or not name.isascii() or size >= 8**11:
        member = tarfile.TarInfo(name)
        member.size = size
        return member.tobuf()
    text, digits = name.encode(), b"%011o\0" % size
    checksum = b"%06o\0 " % (_BLANK_SUM + sum(text + digits))
    return b"".join((text.ljust(_NAME, b"\0"), _OWNER, digits, _TIME, checksum, _REST))


def _padding(size: int) -> bytes:
    return bytes(-size % _BLOCK)


WEBDATASET = ShardFormat(".tar", 5 * _BLOCK, _write)
