"""The files in .smd/: a short first line of JSON, which is often all that is read, and a second."""

import errno
import json
import os
import shutil
from pathlib import Path
from typing import Any

from smd_core.errors import InputError, UsageError
from smd_core.files import atomic, flush

FORMAT = 3


class DamagedRecordError(InputError):
    """A file in .smd/ is empty, cut short or garbled."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged; delete it, and run smd clips on its recording again"


def read_lines(file: str | Path, count: int) -> list[Any] | None:
    """The first `count` lines, or None if there is no such file."""
    try:
        with open(file, "rb") as opened:  # noqa: PTH123
            lines = [json.loads(opened.readline()) for _ in range(count)]
            opened.seek(-2, os.SEEK_END)
            if not opened.read().endswith(b"\n"):
                raise ValueError
        is_later = lines[0]["format"] > FORMAT
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise DamagedRecordError(file) from None
    if is_later:
        raise UsageError(f"{file} was written by a later release of smd; upgrade")
    return lines


def write_lines(
    path: Path, head: dict[str, Any], body: object, staging: Path, *, durable: bool = True
) -> None:
    lines = (json.dumps(line, separators=(",", ":")) for line in ({"format": FORMAT, **head}, body))
    write_text(path, "".join(f"{line}\n" for line in lines), staging, durable=durable)


def write_text(path: Path, text: str, staging: Path, *, durable: bool = True) -> None:
    """Replace a file at once. A `durable` one is on the disk afterwards, even in a power cut."""
    scratch = scratch_file(staging, "json")
    scratch.write_bytes(text.encode())
    is_new_folder = durable and not path.parent.exists()
    if durable:
        flush(scratch)
    place(scratch, path)
    if durable:
        flush(path.parent)
    if is_new_folder:
        flush(path.parent.parent)


def scratch_file(staging: Path, ending: str) -> Path:
    return staging / f"{os.urandom(8).hex()}.{ending.rpartition('/')[2]}"


def place(file: Path, path: Path) -> None:
    """Move a finished file to `path` atomically, making its folder if need be."""
    while True:  # another worker may remove the folder again while it is empty
        try:
            file.replace(path)
            return
        except FileNotFoundError:
            if not file.exists():
                raise
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            with atomic(path) as partial:  # the subfolder is on another disk
                shutil.move(file, partial)
            return
