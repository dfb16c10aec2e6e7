"""The record of how one recording was cut. It holds nothing that people added."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from smd_core.batch.ledger import Entry
from smd_core.clips import ids
from smd_core.clips.clip import OWN_COLUMNS, Clip
from smd_core.spans import Span

Row = dict[str, Any]
Drawn = tuple[int, int]  # a span's start and end in milliseconds

# The order of a stored clip's values. Its source and recording are those of its record.
_FIELDS = [name for name in OWN_COLUMNS.values() if name not in ("source", "recording")]


class Stretch(NamedTuple):
    """The audio that a clip had when something was added to it."""

    id: str
    track: int
    channel: int | None
    start: float
    end: float

    @classmethod
    def of(cls, clip: Clip) -> "Stretch":
        return cls(clip.id, clip.track or 0, clip.channel, clip.start, clip.end)


class Method(NamedTuple):
    """What decides a recording's clips. It has no options if they are unknown."""

    release: str
    model: str | None
    options: Mapping[str, Any]


LOST = Method("unknown", None, {})  # that of a record which was damaged


class Take(NamedTuple):
    """One track and channel of a recording that has been cut.

    picked: the track that the user asked for; `track` is the one that was read.
    channel: None for all of the track's `channels` together.
    dropped: the label, reason and seconds of what is in no clip.
    """

    picked: int | None
    track: int
    channel: int | None
    channels: int
    dropped: tuple[tuple[str, str, float], ...] = ()

    def has(self, clip: Clip) -> bool:
        return (clip.track or 0, clip.channel) == (self.track, self.channel)


@dataclass(frozen=True, kw_only=True)
class Record(Entry):
    """The record's first line, from which a run sees whether the recording needs any work.

    `name` is the recording's id, and `digest` that of the first file that held it.

    sound: the digest of its sound; empty until smd has seen its source.
    guide, turns: the digests of the label file and the RTTM file that it was cut by.
    guide_path: the value of --spans at that time.
    guide_delay: seconds to add to the label file's times.
    text, text_path: the digest of the text that it was cut by, and that file from the corpus.
    overwritten: its path now holds another recording.
    measured: for each measure, a stamp of what it last ran with.
    made_by: for each column that a model made, the model's name.
    """

    method: Method
    sound: str = ""
    takes: tuple[Take, ...] = ()
    guide: str | None = None
    guide_path: str | None = None
    guide_delay: float = 0.0
    turns: str | None = None
    text: str | None = None
    text_path: str | None = None
    overwritten: bool = False
    measured: Mapping[str, str] = field(default_factory=dict)
    made_by: Mapping[str, str] = field(default_factory=dict)

    # `Store.receipt` works these out from the clips.
    revision: str = ""
    removals: str = ""  # the stamp of the removals that its files reflect
    totals: Mapping[str, tuple[int, float]] = field(default_factory=dict)  # clips and seconds
    removed: Mapping[str, float] = field(default_factory=dict)  # seconds by label
    columns: tuple[str, ...] = ()
    files: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # checksum and bytes

    @classmethod
    def parse(cls, key: str, head: dict[str, Any]) -> Self:
        takes = tuple(Take._make([*take[:4], tuple(map(tuple, take[4]))]) for take in head["takes"])
        typed = {"method": Method(*head["method"]), "takes": takes}
        return super().parse(key, head | typed)

    @property
    def count(self) -> int:
        return sum(count for count, _ in self.totals.values())

    def stretch_of(self, id: str) -> Stretch:
        """The audio that one of the recording's clip ids names, even if no clip has it now."""
        parts = ids.parse(id)
        if not parts or parts.start is None or parts.end is None:
            return Stretch(id, 0, None, -1, -1)
        tracks = {take.picked: take.track for take in self.takes}
        track = tracks.get(None, 0) if parts.picked is None else parts.picked
        return Stretch(id, track, parts.channel, parts.start, parts.end)

    @property
    def is_mono(self) -> bool:
        """Whether channel 0 and all channels together are the same audio."""
        return all(take.channels == 1 for take in self.takes)


@dataclass
class Cut:
    """One clip in a record. It stays there when the user removes it, so that it can be restored.

    drawn, given: the span that it was cut from, if that came from a file, and the span's columns.
    heard: what the pipeline heard in it, as `heard.pack` gives it.
    measured: for each measure, a stamp of what it ran with, and the columns that it gave.
    """

    clip: Clip
    drawn: Drawn | None = None
    given: Mapping[str, Any] = field(default_factory=dict)
    heard: str = ""
    measured: dict[str, tuple[str, Row]] = field(default_factory=dict)

    @classmethod
    def parse(cls, stored: list[Any], record: Record, folder: Path) -> Self:
        values, columns, drawn, *rest = stored
        own = dict(zip(_FIELDS, values, strict=True))
        clip = Clip(
            **own, source=record.source, recording=record.name, columns=columns, folder=folder
        )
        return cls(clip, drawn and tuple(drawn), *rest)

    def stored(self) -> list[Any]:
        values = [getattr(self.clip, name) for name in _FIELDS]
        return [values, self.clip.columns, self.drawn, self.given, self.heard, self.measured]

    def row(self) -> Row:
        """The clip's row with the columns of its measures."""
        row = self.clip.row()
        for _, columns in self.measured.values():
            row.update(columns)
        return row


def drawn_as(span: Span) -> Drawn:
    return round(span.start * 1000), round(span.end * 1000)
