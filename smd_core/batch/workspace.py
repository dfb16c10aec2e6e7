"""A run's own hidden folder for unfinished files, among other runs that share the output folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from smd_core.batch.ledger import HOME

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Workspace:
    """Nothing is written until `staging` or `turn` is used, so an idle run leaves no trace.

    A run holds a lock in its folder, so a folder that can be locked is a dead run's. The shards
    of one batch are a `team`.
    """

    def __init__(self, folder: Path, team: str) -> None:
        self._home = folder / HOME
        self._team = team
        self.path = self._home / f"run-{team}-{os.urandom(8).hex()}"
        self._alive: BaseFileLock | None = None

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        if self._alive:
            self._alive.release()
            shutil.rmtree(self.path, ignore_errors=True)

    @property
    def staging(self) -> Path:
        """The run's folder, which is made on first use."""
        if not self._alive:
            with self.turn():
                pass
        return self.path

    @property
    def is_shared(self) -> bool:
        """Whether other runs are at work here, or have left something behind."""
        return any(path != self.path for path in self._home.glob("run-*"))

    @contextmanager
    def turn(self) -> Iterator[list[str]]:
        """Keep other runs from starting or finishing. Yields the teams of those that are alive."""
        from filelock import FileLock

        self._home.mkdir(parents=True, exist_ok=True)
        with self._turn:
            others = self._sweep()
            if not self._alive:
                self.path.mkdir()
                self._alive = FileLock(self.path / "lock")
                self._alive.acquire()
            yield others

    @contextmanager
    def last_turn(self) -> Iterator[bool]:
        """A turn after which the run counts as ended. Yields whether it is its team's last."""
        with self.turn() as others:
            yield self._team not in others
            assert self._alive
            self._alive.release()

    @cached_property
    def _turn(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._home / "lock")

    def _sweep(self) -> list[str]:
        """Remove what dead runs left, and return the teams of the others."""
        from filelock import FileLock, Timeout

        living = []
        for path in set(self._home.glob("run-*")) - {self.path}:
            try:
                with FileLock(path / "lock", blocking=False):
                    pass
                shutil.rmtree(path, ignore_errors=True)
            except (Timeout, PermissionError):
                living.append(path.name.split("-")[1])
        return living
