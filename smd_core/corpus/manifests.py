"""A corpus's manifests, which follow from its records. Only what has changed is made anew."""

import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, NamedTuple

from smd_core.batch.job import NoRoomError, writing_to
from smd_core.batch.ledger import Entry, Ledger, Outputs, Record, name_key
from smd_core.clips.clip import Clip
from smd_core.corpus.store import Store
from smd_core.errors import SmdError, SmdWarning, blame
from smd_core.files import digest_of, short_hash
from smd_core.formats import ManifestFormat, all_formats
from smd_core.registry import Registry

MANIFEST, SET_ASIDE = "manifest.jsonl", "set_aside.jsonl"
KIND = "manifests"
_COPIED_AT_ONCE = 1 << 20  # bytes

Files = Iterable[tuple[str, Iterable[str]]]


class _Manifest(NamedTuple):
    """Its files are their parts' lines in a row. `parts` maps each part's name to its version."""

    parts: dict[str, str]
    write: Callable[[str], Files]

    @property
    def version(self) -> str:
        return short_hash(json.dumps(self.parts))


class Manifests:
    """manifest.jsonl, set_aside.jsonl, those of `kinds` and those that earlier runs wrote.

    `missing` are the files that are gone, by the recording's key; their clips are left out.
    """

    def __init__(
        self,
        store: Store,
        entries: Sequence[Entry],
        missing: Mapping[str, set[str]],
        kinds: Iterable[str],
        registry: Registry,
    ) -> None:
        self._store, self._missing = store, missing
        self._entries = {entry.name: entry for entry in entries if entry.summary["totals"]}
        self._aside = {entry.name: entry for entry in entries if entry.summary["aside"]}
        self._ledger = ledger_of(store.folder)
        self._formats = all_formats(ManifestFormat, registry)
        earlier = (entry.name for entry in self._ledger.entries())
        self._names = dict.fromkeys([MANIFEST, *[SET_ASIDE] * bool(self._aside), *kinds, *earlier])

    def stale(self) -> list[str]:
        """The names of those that are missing or out of date."""
        return [name for name in self._names if not self._is_current(name)]

    def write(self, staging: Path) -> list[str]:
        """Bring them up to date, and return a line for each that failed."""
        failures = []
        for name in self.stale():
            manifest = self._manifest(name)
            try:
                with writing_to(self._store.folder), Outputs(staging) as outputs:
                    if name in (MANIFEST, SET_ASIDE) or name in self._formats:
                        self._commit(self._assembled(name, manifest, outputs), outputs)
                    elif self._withdraw(name, staging):
                        _warn(f"the {name} manifest was removed, as its plugin is not installed")
            except NoRoomError as error:
                return [str(error)]
            except SmdError as error:
                failures.append(str(error))
                if name != MANIFEST and not self._is_edited(name):
                    self._withdraw(name, staging)
        return failures

    def _manifest(self, name: str) -> _Manifest:
        if name == SET_ASIDE:
            parts = {name: entry.summary["revision"] for name, entry in self._aside.items()}
            return _Manifest(parts, lambda part: [(SET_ASIDE, self._set_aside(part))])
        versions = {name: self._version(entry) for name, entry in self._entries.items()}
        if name == MANIFEST:
            return _Manifest(
                {"": "", **versions},
                lambda part: [
                    (MANIFEST, (json.dumps(c.row()) + "\n" for c in self._clips([part])))
                ],
            )

        def write(names: Sequence[str]) -> Files:
            clips = _Again(lambda: self._clips(names))
            return self._formats[name].write(clips, self._store.folder)

        folder = str(self._store.folder)  # some formats hold absolute paths
        if name in self._formats and self._formats[name].by_recording and versions:
            parts = {part: short_hash(folder + versions[part]) for part in sorted(versions)}
            return _Manifest(parts, lambda part: write([part]))
        whole = short_hash(json.dumps([folder, versions]))
        return _Manifest({"": whole}, lambda part: write(list(versions)))

    def _version(self, entry: Entry) -> str:
        state, missing = entry.summary, sorted(self._missing.get(entry.key, ()))
        return short_hash(f"{state['revision']} {state['overwritten']} {missing} {entry.source}")

    def _clips(self, names: Iterable[str]) -> Iterator[Clip]:
        """The recordings' clips, without those whose audio is gone."""
        for entry in filter(None, map(self._entries.get, names)):
            holding, missing = self._store.read(entry), self._missing.get(entry.key, set())
            for clip in holding.listed():
                if clip.file not in missing and (clip.file or not holding.state.overwritten):
                    yield clip

    def _set_aside(self, name: str) -> Iterator[str]:
        for id, columns in self._store.read(self._aside[name]).set_aside().items():
            yield json.dumps({"id": id, **columns}) + "\n"

    def _is_current(self, name: str) -> bool:
        if not (record := self._ledger.read(name_key(name))):
            return name not in (MANIFEST, SET_ASIDE) and name not in self._formats
        if not record.outputs and name not in (MANIFEST, SET_ASIDE, *self._formats):
            return True  # it waits for its plugin
        is_whole = record.entry.settled and not self._ledger.missing(record)
        return is_whole and record.entry.summary.get("version") == self._manifest(name).version

    def _is_edited(self, name: str) -> bool:
        record = self._ledger.read(name_key(name))
        if record and name == MANIFEST:
            return is_edited(self._store.folder)
        return not record or bool(self._ledger.edited(record))

    def _assembled(self, name: str, manifest: _Manifest, outputs: Outputs) -> Record:
        """Write a manifest's files, copying the parts that the earlier ones have as they are."""
        release, earlier = version("smd-core"), self._earlier_parts(name)
        parts: dict[str, Any] = {}
        with ExitStack() as stack:
            opened: dict[tuple[str, str], IO[bytes]] = {}

            def file(path: str, mode: str) -> IO[bytes]:
                if (path, mode) not in opened:
                    where = outputs.add(path) if mode == "wb" else self._store.folder / path
                    opened[path, mode] = stack.enter_context(where.open(mode))
                return opened[path, mode]

            for part, part_version in manifest.parts.items():
                sizes: Counter[str] = Counter()
                if (part, part_version) in earlier:
                    for path, (start, size) in earlier[part, part_version].items():
                        sizes[path] = _copy(file(path, "rb"), start, size, file(path, "wb"))
                else:
                    with blame(f"manifest {name!r}"), writing_to(self._store.folder):
                        for path, lines in manifest.write(part):
                            encoded = (line.encode(errors="replace") for line in lines)
                            sizes[path] += sum(map(file(path, "wb").write, encoded))
                parts[part] = [part_version, dict(sizes)]
        entry = Entry(name_key(name), name, summary={"version": manifest.version})
        return Record(entry, {"smd": release, "parts": parts})

    def _earlier_parts(self, name: str) -> dict[tuple[str, str], dict[str, tuple[int, int]]]:
        """By each part's name and version, its start and size in each file."""
        record = self._ledger.read(name_key(name))
        if not record or record.details.get("smd") != version("smd-core") or record.replaces:
            return {}
        if self._ledger.missing(record) or self._is_edited(name):
            return {}
        ends: Counter[str] = Counter()
        places = {}
        for part, (part_version, sizes) in record.details["parts"].items():
            places[part, part_version] = {path: (ends[path], sizes[path]) for path in sizes}
            ends.update(sizes)
        return places

    def _withdraw(self, name: str, staging: Path) -> bool:
        """Remove a manifest that cannot be kept true. A later run tries again."""
        record = self._ledger.read(name_key(name))
        with Outputs(staging) as nothing:
            self._commit(Record(Entry(name_key(name), name)), nothing)
        return bool(record and record.outputs)

    def _commit(self, record: Record, outputs: Outputs) -> None:
        for note in self._ledger.commit(record, outputs).notes:
            _warn(note)


def ledger_of(folder: Path) -> Ledger:
    return Ledger(folder, KIND, linked=True)


def is_edited(folder: Path) -> bool:
    """Whether somebody has changed manifest.jsonl since smd wrote it."""
    ledger, key = ledger_of(folder), name_key(MANIFEST)
    if not (record := ledger.read(key)) or not ledger.has(MANIFEST):
        return False
    status = (folder / MANIFEST).stat()
    size = sum(sizes[MANIFEST] for _, sizes in record.details.get("parts", {}).values())
    if status.st_size == size and status.st_mtime_ns < ledger.path(key).stat().st_mtime_ns:
        return False  # this spares reading it
    return bool(ledger.edited(record))


def release_edited(folder: Path, staging: Path) -> None:
    """Let an edited manifest.jsonl be written over, once its content is safe elsewhere."""
    entry = Entry(name_key(MANIFEST), MANIFEST)
    ledger_of(folder).write(
        Record(entry, outputs={MANIFEST: digest_of(folder / MANIFEST)}), staging
    )


@dataclass(frozen=True)
class _Again:
    """Clips that can be gone through more than once."""

    clips: Callable[[], Iterator[Clip]]

    def __iter__(self) -> Iterator[Clip]:
        return self.clips()


def _copy(source: IO[bytes], start: int, size: int, target: IO[bytes]) -> int:
    source.seek(start)
    for done in range(0, size, _COPIED_AT_ONCE):
        target.write(source.read(min(_COPIED_AT_ONCE, size - done)))
    return size


def _warn(message: str) -> None:
    warnings.warn(message, SmdWarning, stacklevel=2)
