"""What people added to a corpus: columns and removals.

Clips can be cut again, but these cannot. So they lie apart from the records, in .smd/added/, are
flushed to disk, and are never written by a cut. They belong to stretches of audio, not to ids.
"""

import json
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from smd_core.batch.record_file import DamagedRecordError, read_lines, write_lines
from smd_core.clips import ids
from smd_core.clips.clip import Clip
from smd_core.corpus.record import Row, Stretch
from smd_core.errors import InputError
from smd_core.files import HOME, short_hash

FOLDER = f"{HOME}/added"
SLACK = 0.25  # seconds that a clip's edges may move, as they do between processors
_TRUE = ("true", "t", "yes", "y", "1")

# The tables that were joined on a column other than `id` or `recording`: by column, then by value.
Tables = dict[str, dict[str, Row]]


class Outline(NamedTuple):
    """The first line of a recording's additions.

    `revision` changes with any of them, and `removals` with the removals. Removals are numbered
    through the corpus, and `last_removal` is this recording's latest.
    """

    recording: str
    revision: str = ""
    removals: str = ""
    last_removal: int = 0
    is_removed: bool = False
    columns: Sequence[str] = ()


@dataclass
class Additions:
    """What was added to one recording.

    shared: the columns that all of its clips have.
    removed: each removed stretch, with the number of its removal.
    removed_whole: the number of the removal that took the whole recording, or 0.
    """

    recording: str
    columns: dict[Stretch, Row] = field(default_factory=dict)
    shared: Row = field(default_factory=dict)
    removed: dict[Stretch, int] = field(default_factory=dict)
    removed_whole: int = 0

    @classmethod
    def read(cls, folder: Path, recording: str) -> "Additions":
        if not (lines := _read(_path(folder, ids.key_of(recording)), 2)):
            return cls(recording)
        columns, shared, removed, whole = lines[1]
        return cls(recording, _by_stretch(columns), shared, _by_stretch(removed), whole)

    def write(self, folder: Path, staging: Path) -> None:
        path = _path(folder, ids.key_of(self.recording))
        if self != Additions(self.recording) or path.exists():  # a missing file counts as damage
            write_lines(path, self.outline()._asdict(), self._body(), staging)

    def outline(self) -> Outline:
        if self == Additions(self.recording):
            return Outline(self.recording)
        body, last = self._body(), max([self.removed_whole, *self.removed.values()])
        names = {name: None for row in (self.shared, *self.columns.values()) for name in row}
        revision, removals = (short_hash(json.dumps(part)) for part in (body, body[2:]))
        is_removed = bool(self.removed_whole)
        removals = removals if last else ""
        return Outline(self.recording, revision, removals, last, is_removed, [*names])

    def removed_ids(self, clips: Sequence[Clip]) -> set[str]:
        """The ids of those `clips` that overlap removed audio by more than a little."""
        if self.removed_whole or not self.removed:
            return {clip.id for clip in clips if self.removed_whole}
        found = {clip.id for clip in clips} & {stretch.id for stretch in self.removed}
        return found | {id for id, _ in _sharing(self.removed, clips)}

    def columns_for(self, clips: Sequence[Clip], *, is_mono: bool) -> dict[str, Row]:
        """By id, the clips' own columns. Rejected audio stays rejected when it is cut otherwise."""
        followed = follow(self.columns, clips, is_mono=is_mono)
        found = {id: self.columns[stretch] for id, stretch in followed.items()}
        placed = set(followed.values())
        aside = [s for s, row in self.columns.items() if s not in placed and rejection_in(row)]
        for id, stretch in _sharing(aside, clips):
            found[id] = rejection_in(self.columns[stretch]) | found.get(id, {})
        return found

    def overrule(self, rejected: Stretch, placed: Container[Stretch]) -> Iterator[Row]:
        """Drop the set-aside acceptances of audio that is now rejected, and yield them."""
        for stretch, row in self.columns.items():
            if stretch not in placed and _shares_audio(stretch, rejected) and not rejection_in(row):
                names = [name for name in row if name.lower() == "rejected"]
                yield from ({"id": stretch.id, name: row.pop(name)} for name in names)

    def placed(self, clips: Sequence[Clip], *, is_mono: bool) -> set[Stretch]:
        """The stretches whose columns belong to one of `clips` that is not removed."""
        removed = self.removed_ids(clips)
        followed = follow(self.columns, clips, is_mono=is_mono)
        return {stretch for id, stretch in followed.items() if id not in removed}

    def _body(self) -> list[Any]:
        columns, removed = (
            sorted(part.items(), key=lambda item: item[0].id)
            for part in (self.columns, self.removed)
        )
        return [columns, self.shared, removed, self.removed_whole]


def follow(
    stretches: Iterable[Stretch], clips: Sequence[Clip], *, is_mono: bool
) -> dict[str, Stretch]:
    """By clip id, the stretch that has the same id, or else edges within `SLACK` of the clip's."""
    by_id = {stretch.id: stretch for stretch in stretches}
    found = {clip.id: by_id.pop(clip.id) for clip in clips if clip.id in by_id}
    free = sorted(by_id.values(), key=lambda stretch: stretch.start)
    starts, pairs = [stretch.start for stretch in free], []
    for clip in (clip for clip in clips if free and clip.id not in found):
        first, last = (bisect_left(starts, clip.start + reach) for reach in (-2 * SLACK, 2 * SLACK))
        for stretch in free[first:last]:
            moved = round(max(abs(stretch.start - clip.start), abs(stretch.end - clip.end)), 3)
            is_same = stretch.channel == clip.channel or is_mono
            overlaps = stretch.start < clip.end and clip.start < stretch.end
            if moved <= SLACK and overlaps and is_same and stretch.track == (clip.track or 0):
                pairs.append((moved, clip.id, stretch.id))
    for _, id, earlier in sorted(pairs):
        if id not in found and earlier in by_id:
            found[id] = by_id.pop(earlier)
    return found


def rejection_in(row: Row) -> Row:
    """The column `rejected`, however it is spelt, if a condition would take it for true."""
    return {n: v for n, v in row.items() if n.lower() == "rejected" and str(v).lower() in _TRUE}


def outlines(folder: Path) -> dict[str, Outline]:
    """The outline of each recording that has additions, by the recording's key."""
    files = sorted((folder / FOLDER).glob(f"{'?' * ids.KEY_LENGTH}.json"))
    return {file.stem: found for file in files if (found := outline_of(folder, file.stem))}


def outline_of(folder: Path, key: str) -> Outline | None:
    lines = _read(_path(folder, key), 1)
    return Outline(*(lines[0][name] for name in Outline._fields)) if lines else None


def missing_among(folder: Path, recordings: Iterable[str]) -> list[str]:
    """Those that have no file. The recording "" stands for the tables."""
    present = {file.stem for file in (folder / FOLDER).glob("*.json")}
    return [name for name in recordings if (ids.key_of(name) or "tables") not in present]


def read_tables(folder: Path) -> Tables:
    lines = _read(_path(folder, "tables"), 2)
    return lines[1] if lines else {}


def write_tables(folder: Path, tables: Tables, staging: Path) -> None:
    write_lines(_path(folder, "tables"), {}, tables, staging)


def _sharing(stretches: Iterable[Stretch], clips: Sequence[Clip]) -> Iterator[tuple[str, Stretch]]:
    """Each stretch with the id of each clip that overlaps it by more than a little."""
    clips = sorted(clips, key=lambda clip: clip.start)
    starts = [clip.start for clip in clips]
    longest = max((clip.end - clip.start for clip in clips), default=0)
    for one in stretches:
        near = clips[bisect_left(starts, one.start - longest) : bisect_left(starts, one.end)]
        yield from ((clip.id, one) for clip in near if _shares_audio(Stretch.of(clip), one))


def _shares_audio(one: Stretch, other: Stretch) -> bool:
    """All channels together share audio with each one, but two channels share none."""
    channels = {one.channel, other.channel}
    overlap = min(one.end, other.end) - max(one.start, other.start)
    least = min(SLACK, (one.end - one.start) / 2, (other.end - other.start) / 2)
    return one.track == other.track and (len(channels) == 1 or None in channels) and overlap > least


def _by_stretch(pairs: list[Any]) -> dict[Stretch, Any]:
    return {Stretch(*stretch): value for stretch, value in pairs}


def _path(folder: Path, key: str) -> Path:
    return folder / f"{FOLDER}/{key}.json"


def _read(path: Path, count: int) -> list[Any] | None:
    try:
        return read_lines(path, count)
    except DamagedRecordError:
        raise InputError(
            f"{path} is damaged. It held columns or removals, which smd cannot make again, so "
            "restore it from a backup. Or delete it, and smd takes back what manifest.jsonl shows"
        ) from None
