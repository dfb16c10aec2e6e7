"""Which tiers of a Praat or ELAN file hold labels."""

from collections.abc import Collection

from .cells import Row

TIER, TEXT_TIER = "labels", "text"


def label_rows(tiers: Collection[tuple[str, list[Row]]]) -> list[Row]:
    """The rows of all named tiers.

    If a tier is called "labels", the others are taken for transcripts or notes and left out,
    unless they hold only speech and music. A tier called "text" gives its texts to the rows that
    have the same times.
    """
    texts = {
        _times(row): row.cells["label"]
        for name, rows in tiers
        if name.lower() == TEXT_TIER and not _is_speech_or_music(rows)
        for row in rows
    }
    if any(name.lower() == TIER for name, _ in tiers):
        tiers = [
            (name, rows)
            for name, rows in tiers
            if name.lower() == TIER or _is_speech_or_music(rows)
        ]
        return [
            Row(row.place, {**row.cells, "text": texts.get(_times(row), "")})
            for _, rows in tiers
            for row in rows
        ]
    return [row for _, rows in tiers for row in rows]


def _times(row: Row) -> tuple[str | None, ...]:
    return tuple(map(row.cells.get, ("start", "end", "duration", "recording")))


def _is_speech_or_music(rows: list[Row]) -> bool:
    return all(row.cells["label"].lower() in ("speech", "music") for row in rows)
