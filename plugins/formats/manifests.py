"""Manifests that are JSON Lines: Lhotse's, NeMo's and Hugging Face's."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

Row = Mapping[str, Any]
Files = Iterator[tuple[str, Iterable[str]]]

_ORIGIN = ("source", "start", "end", "label", "confidence", "level", "chapter")


def write_lhotse(rows: Iterable[Row], folder: Path) -> Files:
    """Lhotse's recordings and supervisions in lhotse/, with the label in `custom`."""
    folder = folder.resolve()

    def recording(row: Row) -> Row:
        channels = list(range(row["channels"]))
        return {
            "id": row["id"],
            "sources": [
                {"type": "file", "channels": channels, "source": f"{folder}/{row['path']}"}
            ],
            "sampling_rate": row["sample_rate"],
            "num_samples": row["frames"],
            "duration": duration(row),
            "channel_ids": channels,
        }

    def supervision(row: Row) -> Row:
        names = {"start": "source_start", "end": "source_end"}  # or the real fields would hide them
        return {
            "id": row["id"],
            "recording_id": row["id"],
            "start": 0.0,
            "duration": duration(row),
            "channel": list(range(row["channels"])) if row["channels"] > 1 else 0,
            "custom": {names.get(key, key): row[key] for key in _ORIGIN},
        }

    yield "lhotse/recordings.jsonl", _lines(rows, recording)
    yield "lhotse/supervisions.jsonl", _lines(rows, supervision)


def write_nemo(rows: Iterable[Row], folder: Path) -> Files:
    """NeMo's manifest as nemo.jsonl, with `label`, and an empty `text` to fill in."""

    def entry(row: Row) -> Row:
        path = row["path"]
        return {
            "audio_filepath": path,
            "duration": duration(row),
            "label": row["label"],
            "text": "",
        }

    yield "nemo.jsonl", _lines(rows, entry)


def write_audiofolder(rows: Iterable[Row], folder: Path) -> Files:
    """The metadata.jsonl that makes the corpus a Hugging Face audiofolder."""

    def entry(row: Row) -> Row:
        return {
            "file_name": row["path"],
            **{key: row[key] for key in ("id", "duration", *_ORIGIN)},
            # Arrow takes each column's type from the first rows, and only valid Unicode.
            "chapter": row["chapter"] or "",
            "source": row["source"].encode(errors="replace").decode(),
        }

    yield "metadata.jsonl", _lines(rows, entry)


def duration(row: Row) -> float:
    """The clip's length to the sample."""
    return float(row["frames"] / row["sample_rate"])


def _lines(rows: Iterable[Row], entry: Callable[[Row], Row]) -> Iterator[str]:
    return (json.dumps(entry(row)) + "\n" for row in rows)
