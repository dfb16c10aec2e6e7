"""The values that tables replaced, kept as tables that `smd corpus add` takes."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from smd_core.batch.record_file import write_text
from smd_core.corpus.record import Row
from smd_core.files import HOME

FOLDER = f"{HOME}/replaced"


def save_replaced(folder: Path, rows: Iterable[Row], staging: Path) -> Path:
    """Write the rows to the next numbered table."""
    numbers = (
        int(path.stem) for path in (folder / FOLDER).glob("*.jsonl") if path.stem.isdecimal()
    )
    path = folder / FOLDER / f"{max(numbers, default=0) + 1}.jsonl"
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows), staging)
    return path


def purge_replaced(folder: Path, is_purged: Callable[[str], bool], staging: Path) -> None:
    """Take out the rows with these ids."""
    for path in (folder / FOLDER).glob("*.jsonl"):
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        if (kept := [line for line in lines if not is_purged(json.loads(line)["id"])]) != lines:
            write_text(path, "".join(kept), staging)
