"""A run's own hidden folder for unfinished files, among other runs that share the output folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from smd_core.batch.ledger import HOME


class Staging:
    """A run holds a lock in its folder, so a folder that can be locked is a dead run's."""

    def __init__(self, folder: Path, team: str) -> None:
        self._home = folder / HOME
        self._team = f"run-{team}-"
        self.path = self._home / f"{self._team}{os.urandom(8).hex()}"
        self._turn = FileLock(self._home / "lock")
        self._alive = FileLock(self.path / "lock")

    def __enter__(self) -> "Staging":
        self._home.mkdir(parents=True, exist_ok=True)
        with self._turn:
            self._sweep()
            self.path.mkdir()
            self._alive.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._alive.release()
        shutil.rmtree(self.path, ignore_errors=True)

    @contextmanager
    def finishing(self) -> Iterator[bool]:
        """Keep other runs from starting or finishing. Yields whether this is its team's last."""
        with self._turn:
            yield sum(name.startswith(self._team) for name in self._sweep()) == 1
            self._alive.release()

    def _sweep(self) -> list[str]:
        """Remove what dead runs left, and name the living."""
        living = []
        for path in self._home.glob("run-*"):
            try:
                if path != self.path:
                    with FileLock(path / "lock", blocking=False):
                        pass
                    shutil.rmtree(path, ignore_errors=True)
                    continue
            except (Timeout, PermissionError):
                pass
            living.append(path.name)
        return living
