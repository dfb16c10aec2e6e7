"""People's columns: joining a table to a corpus, and taking columns out again."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any
from unicodedata import normalize

from smd_core.clips import ids
from smd_core.clips.clip import RESERVED, STORAGE_COLUMNS
from smd_core.clips.paths import MANIFEST
from smd_core.corpus.additions import Additions, Tables, follow, rejection_in, write_tables
from smd_core.corpus.listing import Listing, from_people
from smd_core.corpus.manifests import is_edited, release_edited
from smd_core.corpus.plugin_columns import clashing_column
from smd_core.corpus.record import Record, Row, Stretch
from smd_core.corpus.replaced import save_replaced
from smd_core.errors import InputError, UsageError, warn
from smd_core.files import digest_of
from smd_core.remote.url import Url, is_url
from smd_core.tables import read_table

# A table, such as a copy of the manifest, cannot change smd's own columns. Other values in these
# get a warning, and the rest are passed over.
_WATCHED = RESERVED - STORAGE_COLUMNS - {"id"}


@dataclass
class Joined:
    """The result of adding a table, measures or steps to a corpus.

    columns: the names of the columns that got new values.
    clips: how many of the corpus's clips were listed or measured.
    set_aside: how many rows belong to clips that are gone.
    unknown: the table's keys that belong to no clip of the corpus.
    ignored: those of smd's own columns for which the table had other values.
    replaced: how many clips had another value before.
    earlier_values: a table of those values, which `Corpus.add` takes.
    """

    columns: list[str] = field(default_factory=list)
    clips: int = 0
    set_aside: int = 0
    unknown: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    replaced: int = 0
    earlier_values: Path | None = None


def join(listing: Listing, table: Path, key: str, staging: Path) -> Joined:
    """Store a table's values. It is checked whole first, so a faulty one changes nothing."""
    key = listing.spellings.get(key.lower(), key.lower() if key.lower() in RESERVED else key)
    rows, draft = _rows_by_key(listing, table, key), _Draft(listing, table)
    if key == "id":
        draft.add_by_id(rows)
    elif key in ("recording", "source"):
        draft.add_by_recording(rows, _recording_finder(listing, key, table))
    else:
        draft.add_by_column(key, rows)
    return draft.save(staging)


def drop(listing: Listing, names: Sequence[str], staging: Path) -> Joined:
    """Delete columns that people added. If one of `names` is no such column, nothing is changed."""
    unwanted, found = {name.lower() for name in names}, {n.lower() for n in listing.added_columns}
    if unknown := unwanted - found:
        yours = f"those are {', '.join(map(repr, sorted(found)))}" if found else "there are none"
        if any(min(unknown) in step.columns for step in listing.steps):
            yours = "to drop a step's columns, take the step out of recipe.yaml and run smd clips"
        raise UsageError(f"{min(unknown)!r} is not a column that you added; {yours}")

    def without(rows: Mapping[Any, Row]) -> dict[Any, Row]:
        kept = ({n: row[n] for n in row if n.lower() not in unwanted} for row in rows.values())
        return {key: row for key, row in zip(rows, kept, strict=True) if row}

    draft = _Draft(listing, Path())
    draft.tables = {key: rows for key in listing.tables if (rows := without(listing.tables[key]))}
    for outline in listing.outlines.values():
        if unwanted & {name.lower() for name in outline.columns}:
            additions = draft.additions_of(outline.recording)
            aside = listing.set_aside(outline.recording)
            draft.earlier += (row for row in aside if unwanted & {name.lower() for name in row})
            additions.columns = without(additions.columns)
            additions.shared = without({0: additions.shared}).get(0, {})
    return draft.save(staging)


def take_in_edits(listing: Listing, staging: Path) -> bool:
    """Store the columns that a user typed into manifest.jsonl, and return whether it was edited.

    If the file was edited in any other way, a copy of it is kept and a warning names that.
    """
    if not is_edited(listing.folder):
        return False
    manifest = listing.folder / MANIFEST
    try:
        joined = join(listing, manifest, "id", staging)
    except InputError as error:
        raise InputError(f"{error}; mend it, or move it away and it will be made anew") from error
    count = sum(record.count for record in listing.records.values())
    if joined.unknown or joined.ignored or joined.clips < count:
        copy = manifest.with_name(f"{MANIFEST}.edited-{digest_of(manifest)[:8]}")
        copy.unlink(missing_ok=True)  # it could be a link
        shutil.copy2(manifest, copy)
        warn(
            f"{manifest} was edited. New columns are kept, but rows and smd's own columns are "
            f"written anew, and your version is now {copy.name}. To take clips out, use "
            "smd corpus remove"
        )
    release_edited(listing.folder, staging)
    return True


class _Draft:
    """New additions, which are held in memory until `save` has checked and written them."""

    def __init__(self, listing: Listing, table: Path) -> None:
        self._listing, self._table, self._joined = listing, table, Joined()
        self._additions: dict[str, Additions] = {}
        self.tables: Tables = {key: dict(rows) for key, rows in listing.tables.items()}
        self.earlier: list[Row] = []  # the values that the change replaces, with their ids

    def additions_of(self, recording: str) -> Additions:
        if recording not in self._additions:
            self._additions[recording] = Additions.read(self._listing.folder, recording)
        return self._additions[recording]

    def add_by_id(self, rows: Mapping[str, Row]) -> None:
        by_recording: dict[str | None, dict[str, Row]] = defaultdict(dict)
        for id, row in rows.items():
            by_recording[ids.recording_of(id)][id] = row
        for name, its_rows in by_recording.items():
            if record := self._listing.records.get(name or ""):
                self._add_to_clips(record, its_rows)
            else:
                self._joined.unknown += its_rows

    def add_by_recording(
        self, rows: Mapping[str, Row], find: Callable[[str], list[Record]]
    ) -> None:
        for value, row in rows.items():
            if not (records := find(value)):
                self._joined.unknown.append(value)
            for record in records:
                self.additions_of(record.name).shared |= self._allowed(row)
                self._joined.clips += record.count

    def add_by_column(self, key: str, rows: Mapping[str, Row]) -> None:
        counts: dict[str, int] = defaultdict(int)
        for record in self._listing.records.values():
            for row in self._listing.rows(record):
                if row.get(key) is not None:
                    counts[str(row[key])] += 1
        table = self.tables.setdefault(key, {})
        for value, row in rows.items():
            if value in counts or value in table:
                table[value] = table.get(value, {}) | self._allowed(row)
                self._joined.clips += counts[value] or counts[str(table[value].get(key))]
            else:
                self._joined.unknown.append(value)

    def save(self, staging: Path) -> Joined:
        listing, joined = self._listing, self._joined
        self.tables = {key: rows for key, rows in self.tables.items() if rows}
        names = listing.records if self.tables != listing.tables else self._additions
        for record in filter(None, map(listing.records.get, list(names))):
            self._compare(record)
        if self.earlier:
            joined.replaced = len(self.earlier)
            joined.earlier_values = save_replaced(listing.folder, self.earlier, staging)
        for name, additions in self._additions.items():
            if additions != Additions.read(listing.folder, name):
                additions.write(listing.folder, staging)
        if self.tables != listing.tables:
            write_tables(listing.folder, self.tables, staging)
        joined.columns = list(dict.fromkeys(joined.columns))
        joined.ignored = sorted(set(joined.ignored))
        return joined

    def _add_to_clips(self, record: Record, rows: Mapping[str, Row]) -> None:
        """An id from an earlier cut, or from another processor, finds the clip with its audio."""
        additions, joined = self.additions_of(record.name), self._joined
        clips = self._listing.all_clips(record.name)
        by_id, present = {c.id: c for c in clips}, {r["id"]: r for r in self._listing.rows(record)}
        meant = follow(map(record.stretch_of, rows), clips, is_mono=record.is_mono)
        targets = {stretch.id: Stretch.of(by_id[id]) for id, stretch in meant.items()}
        held = follow(additions.columns, clips, is_mono=record.is_mono)
        placed = {*held.values(), *targets.values()}
        for id, row in rows.items():
            target = targets.get(id) or record.stretch_of(id)
            stored = held.get(target.id, target)
            shown = present.get(target.id, additions.columns.get(stored, {}))
            changes = {name: row[name] for name in row if not _is_same(row[name], shown.get(name))}
            if target.id == id and id in present:
                joined.ignored += _WATCHED & changes.keys()
            if changes := {name: changes[name] for name in changes if name not in _WATCHED}:
                if target.id not in by_id:  # `_compare` notes those of the clips
                    self._note(target.id, additions.columns.get(stored, {}), shown | changes)
                additions.columns[target] = additions.columns.pop(stored, {}) | changes
                if rejection_in(changes):
                    self.earlier += additions.overrule(target, placed)
            joined.clips += target.id in present
            joined.set_aside += target.id not in by_id and target in additions.columns

    def _allowed(self, row: Row) -> Row:
        self._joined.ignored += _WATCHED & row.keys()
        return {name: value for name, value in row.items() if name not in _WATCHED}

    def _compare(self, record: Record) -> None:
        """Note what changes for a recording's clips. Refuse text in a measure's numbers."""
        listing, cuts = self._listing, self._listing.store.cuts(record)
        made, old = listing.made(record, cuts), listing.additions(record)
        before = from_people(record, cuts, made, old, listing.tables)
        after = from_people(record, cuts, made, self._additions.get(record.name, old), self.tables)
        for id, row in made.items():
            was, now = before.get(id, {}), after.get(id, {})
            if was != now:
                if complaint := clashing_column(row, dict(_new_items(was, now))):
                    raise InputError(f"{self._table}: {complaint}")
                self._note(id, row | was, row | now)

    def _note(self, id: str, before: Row, after: Row) -> None:
        self._joined.columns += [name for name, _ in _new_items(before, after)]
        lost = {name: value for name, value in _new_items(after, before) if value is not None}
        if lost:
            self.earlier.append({"id": id, **lost})


def _new_items(before: Row, after: Row) -> Iterable[tuple[str, Any]]:
    return ((name, value) for name, value in after.items() if before.get(name) != value)


def _rows_by_key(listing: Listing, table: Path, key: str) -> dict[str, Row]:
    """A table's values, in the corpus's spelling of each column. `new_KEY` renames the key."""
    spellings = {name: name for name in RESERVED} | listing.spellings
    spellings[f"new_{key.lower()}"] = key
    rows: dict[str, Row] = {}
    for number, row in read_table(table, key):
        value = str(row.pop(key)).strip()
        named = {spellings.setdefault(name.lower(), name): row[name] for name in row}
        values = {name: named[name] for name in named if name not in RESERVED - _WATCHED}
        known = rows.setdefault(value, values)
        for name in values:
            if known.get(name, values[name]) != values[name]:
                raise InputError(f"{table}:{number}: {value} is listed twice, with another {name}")
        known |= values
    return rows


def _recording_finder(listing: Listing, key: str, table: Path) -> Callable[[str], list[Record]]:
    """A source may be given by the end of its path, with or without its suffix."""
    known: dict[str, dict[str, Record]] = defaultdict(dict)
    for name, record in listing.records.items():
        known[name][name] = record
        for place in record.places if key == "source" and not record.overwritten else ():
            for ending in _endings(place.source):
                known[ending][name] = record
                known[ending.removesuffix(PurePath(ending).suffix)][name] = record

    def find(value: str) -> list[Record]:
        records = list(known.get("/".join(_parts(value)), {}).values())
        if len({record.source for record in records}) > 1:
            sources = " and ".join(record.source for record in records[:2])
            raise InputError(f"{table}: {value} could be {sources}; give more of its path")
        return records

    return find


def _endings(source: str) -> Iterator[str]:
    """A URL's are given as it spells them, and as its files are named."""
    for path in (source, str(Url(source).path)) if is_url(source) else (source,):
        parts = _parts(path)
        yield from ("/".join(parts[index:]) for index in range(len(parts)))


def _parts(path: str) -> list[str]:
    parts = normalize("NFC", path).replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..")]


def _is_same(given: Any, present: Any) -> bool:
    """Whether two values are equal, allowing for a spreadsheet's rounding or change of type."""
    if {type(given), type(present)} in ({float}, {float, int}):
        return math.isclose(given, present, rel_tol=1e-9)
    return bool(given == present or (present is not None and str(given) == str(present)))
