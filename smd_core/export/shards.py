"""Cutting shuffled clips into shards, and writing those that are not there yet."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from smd_core.export.export_job import ExportJob
from smd_core.export.pieces import Piece, pieces
from smd_core.export.public_row import Schema


class ShardFormat(NamedTuple):
    """`overhead` is about how many bytes a clip takes beyond its audio."""

    suffix: str
    overhead: int
    write: Callable[[Path, Iterable[Piece], Schema], None]


def write_shards(
    job: ExportJob,
    parts: Iterable[tuple[str, int, Iterator[str]]],
    format: ShardFormat,
    schema: Schema,
    limit: float,
) -> None:
    """Write SPLIT/SPLIT-00000.SUFFIX and so on, each of at most about `limit` bytes."""
    journal, destination = job.journal, job.journal.destination
    counts: Counter[str] = Counter()

    def name(split: str, index: int) -> str:
        return f"{split}/{split}-{counts[split] + index:05}{format.suffix}"

    for split, number, lines in parts:
        part = f"{split} {number}"
        known = journal.parts.get(part, [])
        if known and all(destination.size(name(split, i)) == n for i, n in enumerate(known)):
            deque(job.counted(lines), maxlen=0)
            counts[split] += len(known)
            continue
        sizes = []
        found = job.counted(pieces(lines, job.corpus, job.scratch / "spool"))
        found = _noting_suffixes(found, journal.suffixes)
        for index, shard in groupby(found, _Numbers(limit, format.overhead)):
            size = destination.size(name(split, index)) if journal.is_resumed else None
            if not size or known[index : index + 1] not in ([], [size]):
                with destination.file(name(split, index)) as path:
                    format.write(path, shard, schema)
                    size = path.stat().st_size
            sizes.append(size)
        counts[split] += len(sizes)
        journal.parts[part] = sizes
        journal.save()


def _noting_suffixes(found: Iterable[Piece], suffixes: set[str]) -> Iterator[Piece]:
    for piece in found:
        suffixes.add(piece.suffix)
        yield piece


class _Numbers:
    """Gives each piece in turn its shard's number."""

    def __init__(self, limit: float, overhead: int) -> None:
        self._limit, self._overhead = limit, overhead
        self._number = self._size = 0

    def __call__(self, piece: Piece) -> int:
        size = piece.size + self._overhead
        if self._size and self._size + size > self._limit:
            self._number, self._size = self._number + 1, 0
        self._size += size
        return self._number
