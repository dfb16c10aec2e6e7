"""A corpus's clips as users see them: each record's, with the columns of steps and of people."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from smd_core.clips.clip import Clip
from smd_core.corpus.additions import Additions, Outline, Tables, follow, outlines, read_tables
from smd_core.corpus.record import Cut, Record, Row
from smd_core.corpus.stamps import edition_in, latest_editions
from smd_core.corpus.step_values import StepValues, stored_steps
from smd_core.corpus.store import Lost, Store
from smd_core.files import short_hash


class Listing:
    """A snapshot of a corpus. Clips that are removed or `lost` are left out.

    Unless `lost` is given, the clips' files are checked to find it.
    """

    def __init__(self, store: Store, records: Sequence[Record], lost: Lost | None = None) -> None:
        lost = store.lost(records) if lost is None else lost
        self.store, self.folder = store, store.folder
        self.records = {record.name: record for record in records}
        self.outlines = outlines(store.folder)
        self.tables = read_tables(store.folder)
        self.steps: list[StepValues] = stored_steps(store.folder)
        # A clip that was restored while its source was away has no file yet.
        behind = (one for one in records if one.removals != self.outline(one).removals)
        self.lost = {**lost, **store.lost_of(behind)}

    def with_stored_steps(self) -> "Listing":
        """The same corpus after a step has run."""
        return Listing(self.store, list(self.records.values()), self.lost)

    def is_whole(self, record: Record) -> bool:
        """Whether this listing found all the files of the same clips."""
        known = self.records.get(record.name)
        if not known or not known.settled or record.key in self.lost:
            return False
        return (known.revision, known.removals) == (record.revision, record.removals)

    def all_clips(self, recording: str) -> list[Clip]:
        """A recording's clips as they were cut, removed ones too. It may have no record."""
        record = self.records.get(recording)
        return [cut.clip for cut in self.store.cuts(record)] if record else []

    def clips(self, record: Record) -> list[Clip]:
        return [Clip.from_row(row, self.folder) for row in self.rows(record)]

    def rows(self, record: Record, *, as_made: bool = False) -> list[Row]:
        """One recording's rows. Those `as_made` have no column that people added."""
        additions, cuts = self.additions(record), self.store.cuts(record)
        unlisted = additions.removed_ids([cut.clip for cut in cuts])
        unlisted.update(self.lost.get(record.key, ()))
        unlisted.update(c.clip.id for c in cuts if record.overwritten and not c.clip.file)
        rows = self.made(record, cuts)
        if not as_made:
            for id, columns in from_people(record, cuts, rows, additions, self.tables).items():
                rows[id].update(columns)
        listed = (row for id, row in rows.items() if id not in unlisted)
        return list(map(self._respelt, listed) if self._respellings else listed)

    def made(self, record: Record, cuts: Sequence[Cut]) -> dict[str, Row]:
        """By id, the rows with the columns of measures and steps."""
        rows = {cut.clip.id: cut.row() for cut in cuts}
        for name in self.outdated(record):  # no column holds values of two editions
            for cut in (cut for cut in cuts if name in cut.measured):
                rows[cut.clip.id].update(dict.fromkeys(cut.measured[name][1] or [name]))
        for step in self.steps:
            values = step.of(record.name)
            for id, row in rows.items():
                for name in step.columns:
                    row.setdefault(name)
                row.update(values.get(id, ()))
        return rows

    def outdated(self, record: Record) -> list[str]:
        """The recording's measures of which another recording has a later edition."""
        stamps = record.measured.items() if record.totals else ()
        return [name for name, stamp in stamps if edition_in(stamp) < self.editions.get(name, 1)]

    def set_aside(self, recording: str) -> Iterator[Row]:
        """People's columns for the stretches that no clip has now and that were not removed."""
        additions, record = Additions.read(self.folder, recording), self.records.get(recording)
        clips = self.all_clips(recording)
        followed = follow(additions.columns, clips, is_mono=bool(record and record.is_mono))
        placed = {stretch.id for stretch in (*followed.values(), *additions.removed)}
        for stretch, columns in additions.columns.items():
            if stretch.id not in placed and not additions.removed_whole:
                yield {"id": stretch.id, **columns}

    def additions(self, record: Record) -> Additions:
        has_any = record.key in self.outlines
        return Additions.read(self.folder, record.name) if has_any else Additions(record.name)

    def outline(self, record: Record) -> Outline:
        return self.outlines.get(record.key) or Outline(record.name)

    def people_stamp(self, record: Record) -> str:
        """Changes with anything that people added to the recording."""
        return self.outline(record).revision + self._tables_stamp

    def stamp(self, record: Record) -> str:
        """Changes with the recording's clips and their columns, except those of steps."""
        lost = sorted(self.lost.get(record.key, ()))
        state = (
            record.revision,
            record.overwritten and not record.files,
            self.people_stamp(record),
            lost,
            *self.outdated(record),
        )
        return short_hash(repr(state))

    def version(self, record: Record) -> str:
        """Changes with any of the recording's rows."""
        steps = [(step.columns, step.files.get(record.name)) for step in self.steps]
        return short_hash(f"{self.stamp(record)} {record.source} {steps} {self._respellings}")

    @cached_property
    def added_columns(self) -> list[str]:
        """The names of the columns that people added."""
        rows = (row for table in self.tables.values() for row in table.values())
        named = [*(outline.columns for outline in self.outlines.values()), *rows]
        return sorted({name for names in named for name in names})

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each column's name by its lower case. As in SQL, `SNR` and `snr` are one column."""
        return {name.lower(): name for name in reversed(self._names)}

    @cached_property
    def editions(self) -> dict[str, int]:
        """The latest edition of each measure."""
        return latest_editions(record.measured for record in self.records.values())

    @cached_property
    def _names(self) -> list[str]:
        made = {name for record in self.records.values() for name in record.columns}
        made.update(*(step.columns for step in self.steps))
        return [*sorted(made, reverse=True), *self.added_columns]

    @cached_property
    def _respellings(self) -> dict[str, str]:
        spelt = {name: self.spellings[name.lower()] for name in self._names}
        return {name: usual for name, usual in spelt.items() if name != usual}

    def _respelt(self, row: Row) -> Row:
        return {self._respellings.get(name, name): value for name, value in row.items()}

    @cached_property
    def _tables_stamp(self) -> str:
        return tables_stamp(self.tables)


def tables_stamp(tables: Tables) -> str:
    return short_hash(json.dumps(tables)) if tables else ""


def from_people(
    record: Record,
    cuts: Sequence[Cut],
    made: Mapping[str, Mapping[str, Any]],
    additions: Additions,
    tables: Tables,
) -> dict[str, Row]:
    """By id, the columns that people gave a clip. `made` has the clips' other columns.

    A value for the clip itself wins over one for a group, which wins over that of its span.
    """
    by_id = additions.columns_for([cut.clip for cut in cuts], is_mono=record.is_mono)
    found = {}
    for cut in cuts:
        id = cut.clip.id
        own = by_id.get(id, {})
        columns = {**cut.given, **additions.shared, **own}
        for key, table in tables.items():
            first = table.get(str(columns.get(key, made[id].get(key))), {})
            if key not in columns:  # a step may have changed the key since the table was added
                first = table.get(str(cut.clip.get(key)), {}) | first
            # A table may rename its key, and a later one may then use the new name.
            values = first | table.get(str(first.get(key)), {}) if key in first else first
            columns |= {name: values[name] for name in values if name == key or name not in own}
        if columns:
            found[id] = columns
    return found
