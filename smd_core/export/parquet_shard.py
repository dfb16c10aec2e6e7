"""A Parquet shard as Hugging Face lays one out: `audio` holds each clip's file."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from smd_core.errors import InputError
from smd_core.export.pieces import Piece
from smd_core.export.public_row import Schema
from smd_core.export.selection import Row
from smd_core.export.shards import ShardFormat
from smd_core.query.shapes import Shape, scalar_type

# Readers take a row group at a time. Hugging Face's own audio datasets have 100 rows in one.
_GROUP_ROWS, _GROUP_BYTES = 100, 64_000_000
_PAGE_ROWS = 4  # a page's size is checked this often, so that it stays in the processor's cache
_SCALARS = {
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "VARCHAR": pa.string(),
}
_AUDIO = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_METADATA = {"huggingface": json.dumps({"info": {"features": {"audio": {"_type": "Audio"}}}})}


def _write(path: Path, pieces: Iterable[Piece], schema: Schema) -> None:
    types = {name: _arrow_type(shape) for name, shape in schema.shapes.items()}
    spare = "audio_"  # for a user's column named `audio`
    while spare in types:
        spare += "_"
    fields = [(spare if name == "audio" else name, type) for name, type in types.items()]
    layout = pa.schema([("audio", _AUDIO), *fields], _METADATA)
    others = [name for name, _ in fields]
    with (
        pa.OSFile(os.fsencode(path), "wb") as file,
        pq.ParquetWriter(
            file,
            layout,
            # Audio neither compresses nor repeats, and no reader looks for its smallest value.
            compression="none",
            use_dictionary=others,
            write_statistics=others,
            write_batch_size=_PAGE_ROWS,
        ) as writer,
    ):
        room = np.empty(0, np.uint8)
        for group in _row_groups(pieces):
            offsets = np.cumsum([0, *(piece.size for piece in group)], dtype=np.int32)
            if len(room) < offsets[-1]:
                room = np.empty(2 * int(offsets[-1]), np.uint8)
            for piece, start in zip(group, offsets.tolist(), strict=False):
                piece.read_into(room.data[start : start + piece.size])
            buffers = [None, pa.py_buffer(offsets), pa.py_buffer(room)]
            files = pa.Array.from_buffers(pa.binary(), len(group), buffers)
            names = pa.array([piece.row["id"] + piece.suffix for piece in group])
            audio = pa.StructArray.from_arrays([files, names], type=_AUDIO)
            rows = [schema.row(piece.row) for piece in group]
            writer.write_batch(pa.record_batch([audio, *_columns(rows, types)], layout))


def _columns(rows: list[Row], types: dict[str, pa.DataType]) -> list[pa.Array]:
    try:
        return list(pa.array(rows, pa.struct(types)).flatten())
    except (OverflowError, pa.ArrowException) as error:
        message = f"a value does not fit its Parquet column ({error}); store it as text"
        raise InputError(message) from error


def _arrow_type(shape: Shape) -> pa.DataType:
    if isinstance(shape, list):
        return pa.list_(_arrow_type(shape[0]))
    if isinstance(shape, dict):
        return pa.struct({name: _arrow_type(inner) for name, inner in shape.items()})
    return _SCALARS[scalar_type(shape)]


def _row_groups(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    group, size = [], 0
    for piece in pieces:
        group.append(piece)
        size += piece.size
        if len(group) == _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


PARQUET = ShardFormat(".parquet", 300, _write)
