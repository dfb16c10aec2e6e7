"""The record of what smd wrote into a folder, and the one way in which files get there.

Each name has a file FOLDER/.smd/KIND/HASH.json of two lines: where its outputs came from, and
what they are. A record is written before its outputs appear, so smd knows its own files whenever
it is stopped, and they count as done only once they are all there.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from smd_core.errors import InputError, UsageError
from smd_core.files import atomic

HOME = ".smd"
FORMAT = 1
_CLIP = re.compile(r"(.*)[/\\][^/\\]+[/\\](\w+_[0-9a-f]{16})-\d+\.\w+", re.DOTALL)
_EMPTY = hashlib.sha256().hexdigest()[:32]


class Origin(NamedTuple):
    """What the outputs called `name` were made from. `settings` digests all but the audio."""

    name: str
    source: str = ""
    size: int = 0
    modified: int = 0
    excerpt: str = ""
    settings: str = ""


@dataclass(frozen=True)
class Record:
    """`outputs` maps paths below the folder to digests; `replaces` does while older ones remain."""

    origin: Origin
    details: dict[str, Any] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    replaces: dict[str, str | None] = field(default_factory=dict)

    def wrote(self, path: str, found: str | None, *, as_one: bool) -> bool:
        """Whether nobody's work is at `path`. A label file may have been emptied on purpose."""
        digests = (None, self.outputs.get(path), self.replaces.get(path))
        return found in digests or (as_one and found == _EMPTY)


class Committed(NamedTuple):
    """`notes` name the files that were kept; `removed` counts those deleted or overwritten."""

    notes: list[str]
    removed: int


@dataclass(frozen=True)
class Outputs:
    """New files, which wait in the run's own folder until all of them are whole."""

    staging: Path
    files: dict[str, Path] = field(default_factory=dict)

    def add(self, path: str) -> Path:
        """Where to write what will become `path` below the output folder."""
        self.files[path] = _scratch(self.staging, path.rpartition(".")[2])
        return self.files[path]

    def write(self, path: str, text: Iterable[str]) -> None:
        with self.add(path).open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(text)

    def discard(self, path: str) -> None:
        self.files.pop(path).unlink(missing_ok=True)

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for path in list(self.files) if failure else ():  # a full disk gets its space back
            self.discard(path)


@dataclass(frozen=True)
class Ledger:
    folder: Path
    kind: str

    def origins(self) -> Iterator[Origin]:
        with suppress(FileNotFoundError, NotADirectoryError):
            for entry in os.scandir(self.folder / HOME / self.kind):
                if entry.name.endswith(".json") and (lines := _read(Path(entry), 1)):
                    yield Origin(**lines[0]["origin"])

    def read(self, name: str) -> Record | None:
        lines = _read(self._path(name), 2)
        return Record(Origin(**lines[0]["origin"]), **lines[1]) if lines else None

    def write(self, record: Record, staging: Path) -> None:
        body = dict(vars(record))
        head = {"format": FORMAT, "origin": body.pop("origin")._asdict()}
        scratch = _scratch(staging, "json")
        scratch.write_bytes(f"{json.dumps(head)}\n{json.dumps(body, sort_keys=True)}\n".encode())
        _place(scratch, self._path(record.origin.name))

    def has(self, record: Record, path: str) -> bool:
        """Whether an output is there. One that a power cut has emptied is not."""
        try:
            return os.stat(f"{self.folder}/{path}").st_size > 0 or record.outputs[path] == _EMPTY  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return False

    def is_done(self, record: Record) -> bool:
        return not record.replaces and all(self.has(record, path) for path in record.outputs)

    def edited(self) -> Iterator[Path]:
        """The outputs that hold something else than smd wrote."""
        for record in filter(None, (self.read(origin.name) for origin in sorted(self.origins()))):
            for path in record.outputs:
                if not record.wrote(path, _digest_at(self.folder / path), as_one=True):
                    yield self.folder / path

    def commit(self, record: Record, outputs: Outputs, *, as_one: bool) -> Committed:
        """Put new files in the place of their name's earlier ones.

        `as_one` files make sense only together: earlier ones that are not written again are
        removed, and one that was edited is an error where otherwise it is merely kept.
        """
        old = self.read(record.origin.name) or Record(record.origin)
        if old.origin.source != record.origin.source and os.path.lexists(old.origin.source):
            raise InputError(f"another run has just given its name to {old.origin.source}")
        new = {path: digest_of(file) for path, file in outputs.files.items()}
        known = {**old.replaces, **old.outputs}
        found = {path: _digest_at(self.folder / path) for path in {**known, **new}}
        ours = {path: found[path] for path in known if old.wrote(path, found[path], as_one=as_one)}
        edited = [p for p in known if p not in ours and found[p] != new.get(p)]
        for path in new:
            if path not in known and found[path] not in (None, new[path]):
                raise InputError(f"{self.folder / path} was not written by smd; move it away")
            if as_one and path in edited and new[path] != old.outputs.get(path):
                raise InputError(f"{self.folder / path} was edited and is kept; move it away")

        stays = {} if as_one else {p: ours.get(p) or known[p] or "" for p in known if found[p]}
        record = replace(record, outputs=stays | new)
        if (record, found) == (old, record.outputs):
            return Committed([], 0)
        self.write(replace(record, replaces=ours), outputs.staging)
        for path, file in outputs.files.items():
            if path not in edited and found[path] != new[path]:
                _place(file, self.folder / path)
            else:
                file.unlink()
        for path in ours.keys() - record.outputs.keys():
            (self.folder / path).unlink(missing_ok=True)
            with suppress(OSError):  # it is not empty
                (self.folder / path).parent.rmdir()
        if ours:
            self.write(record, outputs.staging)
        return Committed(
            [f"{self.folder / path} was edited and is kept" for path in edited],
            sum(ours[path] not in (None, _EMPTY, record.outputs.get(path)) for path in ours),
        )

    def _path(self, name: str) -> Path:
        return self.folder / f"{HOME}/{self.kind}/{short_hash(folded(name))}.json"


def corpus_of(source: str) -> str | None:
    """The corpus that a file is a clip of, if it is one."""
    match = _CLIP.fullmatch(source)
    return match[1] if match and Ledger(Path(match[1]), "clips")._path(match[2]).exists() else None


def folded(name: str) -> str:
    """Names that some file system cannot tell apart fold to the same text."""
    return unicodedata.normalize("NFC", name).casefold()


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def digest_of(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _digest_at(path: Path) -> str | None:
    if not os.path.lexists(path):
        return None
    return digest_of(path) if path.is_file() else "not a file"


def _read(path: Path, count: int) -> list[Any] | None:
    try:
        with path.open("rb") as file:
            lines = [json.loads(file.readline()) for _ in range(count)]
    except (FileNotFoundError, ValueError):  # a power cut may leave a record empty
        return None
    if lines[0]["format"] > FORMAT:
        raise UsageError(f"{path.parents[2]} was written by a later release of smd; upgrade")
    return lines


def _scratch(staging: Path, ending: str) -> Path:
    return staging / f"{os.urandom(8).hex()}.{ending.rpartition('/')[2]}"


def _place(file: Path, path: Path) -> None:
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
