"""The record of what smd wrote into a folder, and the one way in which files get there.

Each record is a file FOLDER/.smd/KIND/KEY.json of two lines. The first is its `Entry`, which is
all that a run reads of a finished recording. The second lists its files. A record is written
before its files appear, so smd knows its own files wherever it is stopped.
"""

import errno
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from smd_core.errors import InputError, UsageError
from smd_core.files import HOME, atomic, digest_of, folded, short_hash

FORMAT = 2
EMPTY = hashlib.sha256().hexdigest()[:32]
RECENT = 10  # seconds; a file this new could change again without a new modification time

Stamp = tuple[str, int, int, int]  # a file's path, inode, size and modification time


class Place(NamedTuple):
    """Where a recording was seen, with the size and modification time that it had there."""

    source: str
    size: int
    modified: int


@dataclass(frozen=True)
class Entry:
    """The first line of a record: which recording its files were made from.

    key: the stem of the record's file name.
    digest: of the whole recording; empty in a record of format 1.
    excerpt: a digest of a few places in the recording.
    places: where it was seen, starting with its source.
    summary: whatever the task needs to tell if there is work to do.
    settled: false while older files are being replaced.
    """

    key: str
    name: str
    digest: str = ""
    excerpt: str = ""
    places: tuple[Place, ...] = ()
    summary: dict[str, Any] = field(default_factory=dict)
    settled: bool = True

    @property
    def source(self) -> str:
        return self.places[0].source


@dataclass(frozen=True)
class Record:
    """An entry, the task's `details`, and the files that were written.

    `outputs` maps their paths below the folder to digests. `replaces` does the same for older files
    that are about to be replaced or deleted.
    """

    entry: Entry
    details: dict[str, Any] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    replaces: dict[str, str | None] = field(default_factory=dict)


class Committed(NamedTuple):
    """`notes` name the edited files that were kept."""

    record: Record
    notes: list[str]


@dataclass(frozen=True)
class Outputs:
    """New files, which stay in the run's staging folder until `Ledger.commit` moves them."""

    staging: Path
    files: dict[str, Path] = field(default_factory=dict)

    def add(self, path: str, suffix: str = "") -> Path:
        """Return the temporary file to write, which will become `path` below the output folder."""
        self.files[path] = _scratch(self.staging, (suffix or path).rpartition(".")[2])
        return self.files[path]

    def write(self, path: str, text: Iterable[str]) -> None:
        with self.add(path).open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(text)

    def rename(self, path: str, new_path: str) -> None:
        self.files[new_path] = self.files.pop(path)

    def discard(self, path: str) -> None:
        self.files.pop(path).unlink(missing_ok=True)

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, *_: object) -> None:
        for path in list(self.files):  # a full disk gets its space back
            self.discard(path)


@dataclass(frozen=True)
class Ledger:
    """The records of one kind of output, such as clips or label files.

    A file that the user edited is never overwritten. If the kind is `linked`, as a clip is to its
    row in the manifest, it is an error when new content needs that file's place.
    """

    folder: Path
    kind: str
    linked: bool = False

    def entries(self, seen: dict[Stamp, Entry] | None = None) -> list[Entry]:
        """Every record's entry. Pass the same `seen` again to read only the changed records."""
        try:
            files = [file.path for file in os.scandir(self.folder / HOME / self.kind)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        entries, seen = [], {} if seen is None else seen
        for file in sorted(file for file in files if file.endswith(".json")):
            if (stamp := _stamp(file)) and stamp in seen:
                entries.append(seen[stamp])
            elif lines := self._lines(file, 1):
                entries.append(_entry(file, lines[0]))
                if stamp:
                    seen[stamp] = entries[-1]
        return entries

    def read(self, key: str) -> Record | None:
        lines = self._lines(file := str(self.path(key)), 2)
        if not lines:
            return None
        record = Record(_entry(file, lines[0]), **lines[1])
        return replace(record, entry=replace(record.entry, settled=not record.replaces))

    def write(self, record: Record, staging: Path) -> None:
        head = {"format": FORMAT, **vars(record.entry), "settled": not record.replaces}
        body = {name: value for name, value in vars(record).items() if name != "entry"}
        del head["key"]
        scratch = _scratch(staging, "json")
        scratch.write_bytes(f"{json.dumps(head)}\n{json.dumps(body)}\n".encode())
        place(scratch, self.path(record.entry.key))

    def path(self, key: str) -> Path:
        return self.folder / f"{HOME}/{self.kind}/{key}.json"

    def missing(self, record: Record) -> set[str]:
        """The outputs that are not there. One that a power cut has emptied counts as missing."""
        return {
            path
            for path, digest in record.outputs.items()
            if not self.has(path, may_be_empty=digest == EMPTY or not self.linked)
        }

    def has(self, path: str, *, may_be_empty: bool = False) -> bool:
        try:
            return os.stat(f"{self.folder}/{path}").st_size > 0 or may_be_empty  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return False

    def edited(self, record: Record) -> list[str]:
        """The outputs that hold something other than what smd wrote."""
        found = {path: _digest_at(self.folder / path) for path in record.outputs}
        return [path for path in found if not self._wrote(record, path, found[path])]

    def commit(self, record: Record, outputs: Outputs) -> Committed:
        """Write `record`, move `outputs` into place, and delete older files that it lacks."""
        old = self.read(record.entry.key) or Record(record.entry)
        new = {path: digest_of(file) for path, file in outputs.files.items()}
        known = {**old.replaces, **old.outputs}
        touched = {*new, *old.replaces, *(known.keys() - record.outputs.keys())}
        found = {path: _digest_at(self.folder / path) for path in sorted(touched)}
        edited = [p for p in found if found[p] != new.get(p) and not self._wrote(old, p, found[p])]
        for path in edited:
            if path not in known:
                raise InputError(f"{self.folder / path} was not written by smd; move it away")
            if self.linked and path in new and new[path] != old.outputs.get(path):
                raise InputError(f"{self.folder / path} was edited and is kept; move it away")

        record = replace(record, outputs=dict(sorted((record.outputs | new).items())))
        stale = {p: d for p, d in found.items() if d and d != record.outputs.get(p)}
        stale = {path: digest for path, digest in stale.items() if path not in edited}
        if record != old or stale or not self.path(record.entry.key).exists():
            self.write(replace(record, replaces={**stale}), outputs.staging)
        for path in new:
            if path not in edited and found[path] != new[path]:
                place(outputs.files.pop(path), self.folder / path)
        gone = {path for path in found if not found[path]} - record.outputs.keys()
        self._remove({*stale, *gone} - new.keys())
        if stale:
            self.write(record, outputs.staging)
        return Committed(record, [f"{self.folder / p} was edited and is kept" for p in edited])

    def settle(self, key: str, staging: Path) -> None:
        """Finish an interrupted commit. New files that it had not moved then count as missing."""
        if (record := self.read(key)) and record.replaces:
            entry = replace(record.entry, settled=True)
            self.commit(replace(record, entry=entry, replaces={}), Outputs(staging))

    def _wrote(self, record: Record, path: str, found: str | None) -> bool:
        """Whether the digest `found` is that of a file that smd wrote, or the file is absent.

        An empty file counts as lost in a linked kind, and as the user's edit in any other.
        """
        digests = (None, record.outputs.get(path), record.replaces.get(path))
        return found in digests or (self.linked and found == EMPTY)

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            (self.folder / path).unlink(missing_ok=True)
            with suppress(OSError):  # it is not empty
                (self.folder / path).parent.rmdir()

    def _lines(self, file: str, count: int) -> list[Any] | None:
        try:
            with open(file, "rb") as opened:  # noqa: PTH123
                lines = [json.loads(opened.readline()) for _ in range(count)]
        except (FileNotFoundError, ValueError):  # a power cut may leave a record empty
            return None
        if lines[0]["format"] > FORMAT:
            raise UsageError(f"{self.folder} was written by a later release of smd; upgrade")
        return lines


def _stamp(file: str) -> Stamp | None:
    """What changes whenever the file does, or None if it is recent or gone."""
    with suppress(FileNotFoundError):
        status = os.stat(file)  # noqa: PTH116
        if status.st_mtime < time.time() - RECENT:
            return file, status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _entry(file: str, head: dict[str, Any]) -> Entry:
    key = os.path.basename(file).removesuffix(".json")  # noqa: PTH119
    if head.pop("format") == 1:
        origin = head["origin"]
        seen = Place(origin["source"], origin["size"], origin["modified"])
        summary = {"settings": origin["settings"]}
        return Entry(key, origin["name"], "", origin["excerpt"], (seen,), summary)
    head["places"] = tuple(Place(*seen) for seen in head["places"])
    return Entry(key, **head)


def name_key(name: str) -> str:
    """The key of a record that is looked up by name, as those of label and feature files are."""
    return short_hash(folded(name))


def _digest_at(path: Path) -> str | None:
    if not os.path.lexists(path):
        return None
    return digest_of(path) if path.is_file() else "not a file"


def _scratch(staging: Path, ending: str) -> Path:
    return staging / f"{os.urandom(8).hex()}.{ending.rpartition('/')[2]}"


def place(file: Path, path: Path) -> None:
    """Move a finished file to `path` atomically, making its folder if need be."""
    while True:  # another worker may remove the folder again while it is empty
        try:
            file.replace(path)
            return
        except FileNotFoundError:
            if not file.exists():
                raise
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            with atomic(path) as partial:  # the subfolder is on another disk
                shutil.move(file, partial)
            return
