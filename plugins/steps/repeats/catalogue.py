"""Which recordings were heard, and where their clips are in the library."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..cache import DamagedCache
from .index import Index, Run
from .library import Copy, Library, Placed
from .originals import Sharer

FILE = "catalogue-1.sqlite"  # other tables, or another fingerprint, need another name
# `copies` is NULL for a clip that neither copies nor is copied.
TABLES = """
CREATE TABLE IF NOT EXISTS recordings (rank INTEGER PRIMARY KEY, id TEXT UNIQUE, stamp TEXT);
CREATE TABLE IF NOT EXISTS clips (
  rank INTEGER, id TEXT, run INTEGER, worth REAL, start INTEGER, end INTEGER, copies TEXT);
CREATE TABLE IF NOT EXISTS library (length INTEGER, runs TEXT);
CREATE INDEX IF NOT EXISTS by_start ON clips (start);
CREATE INDEX IF NOT EXISTS by_rank ON clips (rank);
CREATE INDEX IF NOT EXISTS sharing ON clips (rank) WHERE copies IS NOT NULL;
"""
RANK = "(SELECT rank FROM recordings WHERE id = ?)"
COPIED = """
UPDATE clips SET copies = '[]' WHERE copies IS NULL AND start < :end AND end > :start
AND start >= (SELECT coalesce(max(start), 0) FROM clips WHERE start <= :start)
"""


class Catalogue:
    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self.database, self.folder = database, folder

    @contextmanager
    def library(self) -> Iterator[Library]:
        """What is added to the library and to the catalogue in the block is kept together."""
        length, runs = self.database.execute("SELECT * FROM library").fetchone() or (0, "[]")
        index = Index(self.folder, (Run(*run) for run in json.loads(runs)))
        (path := self.folder / "words").touch()
        if path.stat().st_size < 4 * length or not index.is_whole():
            raise DamagedCache("a file is missing or cut short")
        with self.database, path.open("r+b", buffering=0) as words:
            library = Library(words, length, index)
            yield library
            os.fsync(words.fileno())
            self.database.execute("DELETE FROM library")
            state = library.length, json.dumps(index.runs)
            self.database.execute("INSERT INTO library VALUES (?, ?)", state)
        index.tidy()

    def stamps(self) -> dict[str, str]:
        return dict(self.database.execute("SELECT id, stamp FROM recordings WHERE stamp != ''"))

    def ids(self, recording: str) -> list[str]:
        rows = self.database.execute(f"SELECT id FROM clips WHERE rank = {RANK}", [recording])
        return [clip for (clip,) in rows]

    def update(
        self, recording: str, stamp: str, present: set[str], new: Iterable[tuple[str, Sharer]]
    ) -> None:
        """Forget a recording's clips that are not `present`, and enter its new ones."""
        execute, for_each = self.database.execute, self.database.executemany
        execute("INSERT OR IGNORE INTO recordings (id) VALUES (?)", [recording])
        execute("UPDATE recordings SET stamp = ? WHERE id = ?", [stamp, recording])
        (rank,) = execute(f"SELECT {RANK}", [recording]).fetchone()
        known = execute("SELECT rowid, id FROM clips WHERE rank = ?", [rank]).fetchall()
        for_each("DELETE FROM clips WHERE rowid = ?", ([r] for r, id in known if id not in present))
        for id, (run, worth, (start, end, copies)) in new:
            row = rank, id, run, worth, start, end, json.dumps(copies) if copies else None
            execute("INSERT INTO clips VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for _, source, length in copies:
                execute(COPIED, {"start": source, "end": source + length})

    def sharing(self) -> dict[str, Sharer]:
        """The clips that copy or are copied, by id. The recordings heard first come first."""
        query = "SELECT * FROM clips WHERE copies IS NOT NULL ORDER BY rank, start"
        return {
            id: Sharer(run, worth, Placed(start, end, [Copy(*one) for one in json.loads(copies)]))
            for _, id, run, worth, start, end, copies in self.database.execute(query)
        }
