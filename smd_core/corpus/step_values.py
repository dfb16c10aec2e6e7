"""The columns that a step gave, kept in .smd/steps/ with one file for each recording."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smd_core.batch.record_file import DamagedRecordError, read_lines, write_lines, write_text
from smd_core.clips import ids
from smd_core.corpus.record import Row
from smd_core.errors import InputError, warn
from smd_core.files import HOME, inside, short_hash

FOLDER = f"{HOME}/steps"


@dataclass
class StepValues:
    """What the step `name` gave when it last ran. Values that are None are not stored.

    place: its number in the recipe. A later step's values win.
    method: a stamp of its options, and of those of the steps before it.
    made_by: the name of its model, if it has one.
    seen: each recording's stamp at that time.
    files: each recording's file of values, as its name and size.
    """

    folder: Path
    name: str
    place: int = 0
    method: str = ""
    made_by: str = ""
    columns: list[str] = field(default_factory=list)
    seen: dict[str, str] = field(default_factory=dict)
    files: dict[str, list[Any]] = field(default_factory=dict)

    def of(self, recording: str) -> dict[str, Row]:
        """The values of one recording's clips, by id."""
        if recording not in self.files:
            return {}
        path = Path(inside(self.folder, f"{self._home}/{self.files[recording][0]}"))
        try:
            values: dict[str, Row] = json.loads(path.read_bytes())
        except ValueError:
            raise InputError(f"{path} is damaged; delete it, and run smd clips again") from None
        return values

    def put(self, recording: str, values: Mapping[str, Row], staging: Path) -> None:
        """Write a recording's values to a new file, which counts once `save` has listed it."""
        text = json.dumps(values, separators=(",", ":"), sort_keys=True)
        name = f"{ids.key_of(recording)}-{short_hash(text)[:8]}.json"
        if not values:
            self.files.pop(recording, None)
        elif self.files.get(recording) != [name, len(text)]:
            write_text(self.folder / self._home / name, text, staging)
            self.files[recording] = [name, len(text)]

    def save(self, staging: Path) -> None:
        body = {name: value for name, value in vars(self).items() if name != "folder"}
        body |= {"seen": dict(sorted(self.seen.items())), "files": dict(sorted(self.files.items()))}
        write_lines(self.folder / f"{self._home}.json", {}, body, staging)
        for name in self._sizes().keys() - {name for name, _ in self.files.values()}:
            (self.folder / self._home / name).unlink()

    def delete(self) -> None:
        (self.folder / f"{self._home}.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder / self._home, ignore_errors=True)

    def forget_damaged(self) -> None:
        """Count the recordings whose files are damaged as unseen, so that the step runs again."""
        sizes = self._sizes()
        for recording, (name, size) in list(self.files.items()):
            if sizes.get(name) != size:
                _warn_damaged(self.folder / self._home / name)
                del self.files[recording]
                self.seen.pop(recording, None)

    def _sizes(self) -> dict[str, int]:
        if not (self.folder / self._home).is_dir():
            return {}
        files = os.scandir(inside(self.folder, self._home))
        return {file.name: file.stat(follow_symlinks=False).st_size for file in files}

    @property
    def _home(self) -> str:
        return f"{FOLDER}/{short_hash(self.name)}"


def stored_steps(folder: Path) -> list[StepValues]:
    """The values of each step that has run, in the recipe's order."""
    steps = []
    for path in (folder / FOLDER).glob("*.json"):
        try:
            if lines := read_lines(path, 2):
                steps.append(StepValues(folder, **lines[1]))
                steps[-1].forget_damaged()
        except DamagedRecordError:
            _warn_damaged(path)
    return sorted(steps, key=lambda step: (step.place, step.name))


def _warn_damaged(path: Path) -> None:
    warn(f"{path} is damaged; its step runs again when the corpus next changes or is cut")
