"""Users' own columns: joining a table to a corpus by id."""

import math
import re
import shutil
import warnings
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from smd_core.batch.ledger import Entry
from smd_core.clips.clip import OWN_COLUMNS, STORAGE_COLUMNS
from smd_core.corpus.manifests import MANIFEST, is_edited, release_edited
from smd_core.corpus.store import Store
from smd_core.corpus.table import TEXT_COLUMNS, Row, read_table
from smd_core.errors import InputError, SmdWarning, UsageError
from smd_core.files import digest_of

# Only smd fills these columns. A table, such as a copy of the manifest, cannot change them.
RESERVED = {*OWN_COLUMNS, "gain", "tar_offset", "tar_size"} - {"speaker"}
RESERVED |= {"source_duration", "source_sample_rate", "source_channels"}
_WATCHED = RESERVED - STORAGE_COLUMNS - {"id"}  # other values in these get a warning
_PASSED_OVER = RESERVED - _WATCHED
_RECORDING = re.compile(r"(\w+_[0-9a-f]{16})(?:_t\d+)?(?:_c\d+)?-[\d-]+", re.ASCII)


class Joined(NamedTuple):
    """The result of adding a table or measures to a corpus.

    columns: the names of the columns that got new values.
    clips: how many of the corpus's clips were listed or measured.
    set_aside: how many rows belong to clips that are gone.
    unknown: the table's ids that belong to no recording of the corpus.
    ignored: those of smd's own columns for which the table had other values.
    """

    columns: list[str]
    clips: int
    set_aside: int
    unknown: list[str]
    ignored: list[str]


def recording_of(id: str) -> str | None:
    """The recording's id within a clip's id, or None if `id` is not a clip's id."""
    match = _RECORDING.fullmatch(id)
    return match[1] if match else None


def join(store: Store, entries: Sequence[Entry], table: Path, staging: Path) -> Joined:
    """Store a table's values. The whole table is read first, so a faulty one changes nothing."""
    by_name = {entry.name: entry for entry in entries}
    rows: dict[str, dict[str, Row]] = defaultdict(dict)
    unknown = []
    for number, row in read_table(table):
        id = row["id"].strip()
        if (name := recording_of(id)) not in by_name:
            unknown.append(id)
            continue
        values = {k: v for k, v in row.items() if k.lower() not in _PASSED_OVER}
        known = rows[name or ""].setdefault(id, values)
        if clash := next((key for key in values if known.get(key, values[key]) != values[key]), ""):
            raise InputError(f"{table}:{number}: {id} is listed twice, with another {clash}")
        known |= values

    columns: dict[str, None] = {}
    ignored: set[str] = set()
    listed = aside = 0
    for name, by_id in rows.items():
        holding = store.read(by_name[name])
        clips = {clip.id: clip for clip in holding.listed()}
        has_changed = False
        for id, values in by_id.items():
            present = clips[id].row() if id in clips else holding.columns.get(id, {})
            changes = _changes(values, present)
            ignored.update(key for key in _WATCHED if key in changes and id in clips)
            changes = {key: changes[key] for key in changes if key not in _WATCHED}
            listed += id in clips
            if changes:
                holding.columns[id] = holding.columns.get(id, {}) | changes
                columns |= dict.fromkeys(changes)
                has_changed = True
            aside += id not in clips and id in holding.columns
        if has_changed:
            store.write(holding, staging)
    return Joined(list(columns), listed, aside, unknown, sorted(ignored))


def drop(store: Store, names: Sequence[str], staging: Path) -> None:
    """Delete columns that users added. If one of `names` is no such column, nothing is changed."""
    unwanted, found, affected = {name.lower() for name in names}, set(), []
    for entry in store.entries():
        its_own = {name.lower() for row in store.read(entry).columns.values() for name in row}
        found |= its_own
        if its_own & unwanted:
            affected.append(entry)
    if strangers := unwanted - found:
        yours = f"those are {', '.join(sorted(found))}" if found else "there are none"
        raise UsageError(f"{min(strangers)!r} is not a column that you added; {yours}")
    for holding in map(store.read, affected):
        holding.columns = {
            id: kept
            for id, row in holding.columns.items()
            if (kept := {name: row[name] for name in row if name.lower() not in unwanted})
        }
        store.write(holding, staging)


def near_misses(names: Sequence[str]) -> dict[str, str]:
    """Each name that looks like a misspelt `text`, `speaker` or `language`, with that word."""
    absent = [word for word in TEXT_COLUMNS if word not in ("id", *names)]
    return {
        name: word
        for name in names
        for word in get_close_matches(name.lower(), absent, n=1, cutoff=0.75)
        if abs(len(name) - len(word)) <= 1
    }


def take_in_edits(store: Store, staging: Path) -> None:
    """Store the columns that a user added to manifest.jsonl, so that rewriting it loses nothing.

    If the file was edited in any other way, a copy of it is kept and a warning names that.
    """
    if not is_edited(store.folder):
        return
    manifest, entries = store.folder / MANIFEST, store.entries()
    try:
        joined = join(store, entries, manifest, staging)
    except InputError as error:
        raise InputError(f"{error}; mend it, or move it away and it will be made anew") from error
    count = sum(total[0] for entry in entries for total in entry.summary["totals"].values())
    if joined.unknown or joined.ignored or joined.clips < count:
        copy = manifest.with_name(f"{MANIFEST}.edited-{digest_of(manifest)[:8]}")
        shutil.copy2(manifest, copy)
        warnings.warn(
            f"{manifest} was edited. New columns are kept, but rows and smd's own columns are "
            f"written anew, and your version is now {copy.name}. To take clips out, use "
            "smd corpus remove",
            SmdWarning,
            stacklevel=2,
        )
    release_edited(store.folder, staging)


def _changes(values: Row, present: Row) -> Row:
    """The values that differ from a clip's. As in SQL, `SNR` names the column `snr`."""
    spellings = {name.lower(): name for name in (*_WATCHED, *present)}
    named = {spellings.get(name.lower(), name): value for name, value in values.items()}
    return {name: value for name, value in named.items() if not _is_same(value, present.get(name))}


def _is_same(given: Any, present: Any) -> bool:
    """Whether two values are equal, allowing for a spreadsheet's rounding or change of type."""
    if isinstance(given, int | float) and isinstance(present, int | float):
        return math.isclose(given, present, rel_tol=1e-9)
    return bool(given == present or (present is not None and str(given) == str(present)))
