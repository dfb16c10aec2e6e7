"""A run's hidden folder for unfinished files, and its lock on a shared output folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from smd_core.batch.presence import Watch, dead_among, exclusive, free_if_dead, present
from smd_core.files import HOME

_TEAM = "team"  # a file that names the run's team from its first turn to its last


class Workspace:
    """One run's place in an output folder. Nothing is written until `staging` or `turn` is used.

    `team` is a name that the shards of one batch share.
    """

    def __init__(self, folder: Path, team: str) -> None:
        self._home = folder / HOME
        self._team = team
        self._turn = self._home / "turn"
        self.path = self._home / f"run-{os.urandom(8).hex()}"
        self._presence = ExitStack()
        self.is_begun = False

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._presence.close()

    @property
    def staging(self) -> Path:
        """The run's folder, which is made on first use."""
        if not self.is_begun:
            with self.turn():
                pass
        return self.path

    @property
    def is_shared(self) -> bool:
        """Whether other runs are at work here, or have left something behind."""
        return bool(self._others()) or self._turn.exists() or any(self._home.glob("claim-*"))

    @contextmanager
    def turn(self) -> Iterator[list[str]]:
        """Hold the lock that runs need to start or finish, and yield the other live runs' teams.

        It must not be nested.
        """
        if not self.is_begun:
            self._home.mkdir(parents=True, exist_ok=True)
            self._presence.enter_context(present(self.path))
            (self.path / _TEAM).touch()
            self.is_begun = True
        dead = self._sweep()  # it may wait, so it comes before the turn
        with exclusive(self._turn, self.path):
            (self.path / _TEAM).write_text(self._team)
            living = (run for run in self._others() - dead if Watch(run).is_alive() is not False)
            yield [team for run in living if (team := _team_of(run))]

    @contextmanager
    def last_turn(self) -> Iterator[bool]:
        """Like `turn`, but the run then counts as ended. Yields whether it is its team's last."""
        with self.turn() as others:
            try:
                yield self._team not in others
            finally:
                (self.path / _TEAM).write_text("")

    def _others(self) -> set[Path]:
        return set(self._home.glob("run-*")) - {self.path}

    def _sweep(self) -> set[Path]:
        """Remove what dead runs left, and return their folders."""
        dead = set(dead_among(self._others()))
        for run in dead:
            shutil.rmtree(run, ignore_errors=True)
        free_claims(self._home)
        return dead


def claim_path(home: Path, digest: str) -> Path:
    """The path of the lock that a job holds on a recording's content."""
    return home / f"claim-{digest}"


def free_claims(home: Path) -> None:
    """Remove the claims of the jobs that are gone."""
    for lock in home.glob("claim-*"):
        free_if_dead(lock, {})


def _team_of(run: Path) -> str:
    with suppress(FileNotFoundError, PermissionError):
        return (run / _TEAM).read_text()
    return ""
