"""A WebDataset shard: a tar file with ID.flac and ID.json for each clip."""

import json
import tarfile
from collections.abc import Iterable
from pathlib import Path

from smd_core.export.pieces import Piece
from smd_core.export.public_row import Schema
from smd_core.export.shards import ShardFormat

_BLOCK = tarfile.BLOCKSIZE
_encode = json.JSONEncoder(check_circular=False).encode


def _write(path: Path, pieces: Iterable[Piece], schema: Schema) -> None:
    # `TarFile` would keep every member's header in memory, and copy in small blocks.
    with path.open("wb") as tar:
        for piece in pieces:
            row = _encode(schema.row(piece.row)).encode()
            for suffix, data in ((piece.suffix, piece.read()), (".json", row)):
                tar.write(_header(piece.row["id"] + suffix, len(data)))
                tar.write(data)
                tar.write(bytes(-len(data) % _BLOCK))
        tar.write(bytes(2 * _BLOCK))


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf()


WEBDATASET = ShardFormat(".tar", 5 * _BLOCK, _write)
