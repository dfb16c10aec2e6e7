"""A corpus's records: one for each recording, named by the digest of its content."""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypedDict

from smd_core.batch.ledger import Entry, Ledger, Record, Stamp
from smd_core.clips.clip import Clip
from smd_core.files import short_hash
from smd_core.spans import Span

KIND = "clips"
UNKNOWN = "unknown"  # in place of the digest of a label file that 0.1.0 cut by


class Cut(TypedDict):
    """What decides a recording's clips: the release, the model's digest and the options."""

    smd: str
    model: str | None
    options: dict[str, Any]


class Take(TypedDict):
    """One track and channel of a recording that has been cut.

    `picked` is the track that the user asked for, and `track` the one that was read. `dropped`
    lists label, reason and seconds.
    """

    picked: int | None
    track: int
    channel: int | None
    dropped: list[Any]


@dataclass
class State:
    """A record's summary, from which a run sees whether the recording needs any work.

    labels, turns: the digests of the label and RTTM files that it was cut by.
    spans: the value of --spans at that time.
    label_delay: seconds to add to the times of a label file that was made with 0.1.0.
    removed: the user removed the whole recording.
    overwritten: its path now holds other content.
    """

    cut: Cut
    takes: list[Take] = field(default_factory=list)
    channels: dict[str, int] = field(default_factory=dict)  # by track
    labels: str | None = None
    spans: str | None = None
    label_delay: float = 0.0
    turns: str | None = None
    measures: list[Any] = field(default_factory=list)
    removed: bool = False
    overwritten: bool = False

    # These follow from the clips.
    totals: dict[str, list[float]] = field(default_factory=dict)
    checksums: dict[str, int] = field(default_factory=dict)
    last_file: str | None = None
    has_offsets: bool = False
    aside: int = 0
    revision: str = ""


@dataclass
class Holding:
    """Everything that a corpus holds of one recording: its record, loaded.

    clips: as smd made them, without the user's columns.
    columns: the user's columns by clip id, including those of clips that are gone.
    removed: the clips that the user removed.
    drawn: the spans of the label file that it was cut by.
    files: the digest of each clip's file, by path.
    """

    entry: Entry
    state: State
    clips: list[Clip] = field(default_factory=list)
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)
    removed: list[Clip] = field(default_factory=list)
    drawn: list[Span] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def listed(self) -> Iterator[Clip]:
        """The clips with the users' columns."""
        return (clip.with_columns(self.columns.get(clip.id, {})) for clip in self.clips)

    def set_aside(self) -> dict[str, dict[str, Any]]:
        """The user's columns for ids that no clip has now."""
        ids = {clip.id for clip in self.clips} if self.columns else set()
        return {id: columns for id, columns in self.columns.items() if id not in ids}

    def of(self, take: Take) -> list[Clip]:
        return [clip for clip in self.clips if is_from(take, clip)]

    def record(self) -> Record:
        """The record to store, with its summary brought up to date."""
        self.clips.sort(key=lambda c: (c.track or 0, c.channel or 0, c.start))
        details = {
            "clips": [_stored(clip) for clip in self.clips],
            "columns": dict(sorted(self.columns.items())),
            "removed": [_stored(clip) for clip in self.removed],
            "drawn": [[span.start, span.end, span.label] for span in self.drawn],
        }
        totals: dict[str, list[float]] = {}
        for clip in self.clips:
            count, seconds = totals.get(clip.label, (0, 0.0))
            totals[clip.label] = [count + 1, round(seconds + clip.duration, 6)]
        files = list(dict.fromkeys(clip.file for clip in self.clips if clip.file))
        checksums: dict[str, int] = {}
        for folder, paths in groupby(sorted(files), lambda path: path.partition("/")[0]):
            checksums |= _checksums(folder, (path.partition("/")[2].encode() for path in paths))
        state = replace(
            self.state,
            totals=totals,
            checksums=checksums,
            last_file=files[-1] if files else None,
            has_offsets=any(clip.file is None for clip in self.clips),
            aside=len(self.set_aside()),
            revision=short_hash(json.dumps(details)),
        )
        outputs = {file: self.files[file] for file in files if file in self.files}
        return Record(replace(self.entry, summary=vars(state), settled=True), details, outputs)


class Store:
    """The records of the corpus in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ledger = Ledger(folder, KIND, linked=True)
        self._seen: dict[Stamp, Entry] = {}

    def entries(self) -> list[Entry]:
        """One for each recording, sorted by source."""
        by_name = {}
        # A stopped run may leave a record of format 1 beside the one that replaces it.
        for entry in sorted(self.ledger.entries(self._seen), key=lambda entry: bool(entry.digest)):
            by_name[entry.name] = (
                entry if "cut" in entry.summary else self.read(entry).record().entry
            )
        return sorted(by_name.values(), key=lambda entry: (entry.source, entry.name))

    def find(self, key: str) -> Holding | None:
        if not (record := self.ledger.read(key)):
            return None
        if "cut" not in record.entry.summary:
            record = _upgraded(record)
        entry, details = record.entry, record.details
        origin = {"source": entry.source, "recording": entry.name}
        clips, removed = (
            [Clip.from_row(row | origin, self.folder) for row in details[key]]
            for key in ("clips", "removed")
        )
        state, drawn = State(**entry.summary), [Span(*span) for span in details["drawn"]]
        return Holding(entry, state, clips, details["columns"], removed, drawn, record.outputs)

    def read(self, entry: Entry) -> Holding:
        """Load an entry's record. The result is empty if another run has just deleted it."""
        return self.find(entry.key) or Holding(entry, State(entry.summary["cut"]))

    def write(self, holding: Holding, staging: Path) -> Entry:
        """Save a change that adds and removes no file."""
        record, old = holding.record(), self.ledger.read(holding.entry.key)
        self.ledger.write(replace(record, replaces=old.replaces if old else {}), staging)
        return record.entry

    def mend(self, staging: Path) -> None:
        """Finish what stopped runs left half done, and bring records of format 1 to today's form.

        No other run may be at work.
        """
        entries = self.ledger.entries(self._seen)
        adopted = {entry.name for entry in entries if entry.digest}
        for entry in entries:
            if not entry.digest and entry.name in adopted:
                self.ledger.path(entry.key).unlink()
            elif not entry.settled or "cut" not in entry.summary:
                self.ledger.settle(entry.key, staging)
                self.write(self.read(entry), staging)

    def missing(self, entries: Sequence[Entry]) -> dict[str, set[str]]:
        """The paths of deleted clip files, by the recording's key.

        To be quick, it compares checksums of the folders' listings with the summaries, and opens
        only the records that differ.
        """
        last_files = [last for entry in entries if (last := entry.summary["last_file"])]
        ends = tuple({f".{last.rpartition('.')[2]}".encode() for last in last_files})
        folders = {group.partition("/")[0] for e in entries for group in e.summary["checksums"]}
        found: dict[str, int] = {}
        for folder in folders:
            with suppress(FileNotFoundError, NotADirectoryError):
                files = os.scandir(os.fsencode(self.folder / folder))
                found |= _checksums(folder, (f.name for f in files if f.name.endswith(ends)))

        def looks_whole(state: dict[str, Any]) -> bool:
            # A power cut may leave the files that were written last empty.
            is_written = not state["last_file"] or self.ledger.has(state["last_file"])
            return is_written and state["checksums"].items() <= found.items()

        return self.missing_of(entry for entry in entries if not looks_whole(entry.summary))

    def missing_of(self, entries: Iterable[Entry]) -> dict[str, set[str]]:
        """The same result as `missing`, found by checking every file of these entries."""
        records = filter(None, (self.ledger.read(entry.key) for entry in entries))
        return {r.entry.key: gone for r in records if (gone := self.ledger.missing(r))}


def dropped_from(entries: Iterable[Entry]) -> dict[tuple[str, str], float]:
    """The seconds of these recordings that are in no clip, by label and reason."""
    dropped: dict[tuple[str, str], float] = {}
    for take in (take for entry in entries for take in entry.summary["takes"]):
        for label, reason, seconds in take["dropped"]:
            dropped[label, reason] = dropped.get((label, reason), 0) + seconds
    return dict(sorted(dropped.items()))


def is_from(take: Take, clip: Clip) -> bool:
    return (clip.track or 0, clip.channel) == (take["track"], take["channel"])


def key_of(digest: str) -> str:
    return digest[:16]


def _upgraded(record: Record) -> Record:
    """A record of format 1 in today's form. It has no digest until its recording is seen again."""
    clips = record.details["clips"]
    take = {"picked": None, "track": 0, "channel": None, "dropped": record.details["dropped"]}
    is_by_label_file = bool(clips) and all(clip["confidence"] == 1 for clip in clips)
    summary: dict[str, Any] = {
        "cut": {"smd": "0.1.0", "model": None, "options": {}},
        "takes": [take],
        "labels": UNKNOWN if is_by_label_file else None,
    }
    details = {"clips": clips, "columns": {}, "removed": [], "drawn": []}
    return replace(record, entry=replace(record.entry, summary=summary), details=details)


def _stored(clip: Clip) -> dict[str, Any]:
    row = clip.row()
    del row["source"], row["recording"]
    return row


def _checksums(folder: str, names: Iterable[bytes]) -> dict[str, int]:
    """The sum of the CRCs of each recording's file names in one folder, by FOLDER/RECORDING."""
    sums: dict[bytes, int] = defaultdict(int)
    for name in names:
        sums[name.partition(b"-")[0]] += zlib.crc32(name)
    return {f"{folder}/{os.fsdecode(recording)}": sum for recording, sum in sums.items()}
