"""Where each key was heard, as a few sorted files that are searched without being loaded."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .fingerprint import Words

Places = NDArray[np.int64]
Entries = NDArray[np.uint64]  # sorted; a key in the upper half, and a place in the lower

PER_KEY = 3  # the earliest places that a run gives for a key, so that no key can cost much
LARGEST = 1 << 25  # the entries up to which runs are merged
LOWER = np.uint64(0xFFFFFFFF)


class Run(NamedTuple):
    """A file with `size` entries for the places from `start` to `end`, counted from `start`."""

    start: int
    end: int
    size: int

    @property
    def name(self) -> str:
        return f"{self.start}-{self.end}.keys"


def entries(keys: Words, which: NDArray[np.bool_]) -> Entries:
    places = np.flatnonzero(which)
    packed = keys[places].astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= places.view(np.uint64)
    packed.sort()
    return packed


def hits(wanted: Entries, known: Entries) -> tuple[Places, Places]:
    """The places in `wanted` and in `known` of the entries that have the same key."""
    found = [np.zeros((2, 0), np.uint64)]
    at = known.searchsorted(wanted & ~LOWER)
    for _ in range(PER_KEY if len(known) else 0):
        others = known.take(at, mode="clip")
        same = np.flatnonzero(((others ^ wanted) <= LOWER) & (at < len(known)))
        wanted, at = wanted[same], at[same] + 1
        found.append(np.stack([wanted, others[same]]))
    own, theirs = (np.hstack(found) & LOWER).astype(np.int64)
    return own, theirs


class Index:
    """Runs of like size are merged, so there are few to search, and adding stays cheap."""

    def __init__(self, folder: Path, runs: Iterable[Run]) -> None:
        self.folder, self.runs = folder, list(runs)

    def search(self, wanted: Entries) -> list[tuple[Places, Places]]:
        """The hits in each run."""
        found = [hits(wanted, np.memmap(self._path(run), np.uint64, "r")) for run in self.runs]
        return [(own, at + run.start) for (own, at), run in zip(found, self.runs, strict=True)]

    def add(self, new: Entries, start: int, end: int) -> None:
        """Write a run. The files of the runs that it takes in stay until `tidy`."""
        if not len(new):
            return
        while self.runs and self._merges(last := self.runs[-1], len(new), end):
            earlier = np.fromfile(self._path(last), np.uint64)
            new = np.concatenate([earlier, new + np.uint64(start - last.start)])
            start = self.runs.pop().start
        new.sort()
        self.runs.append(Run(start, end, len(new)))
        new.tofile(self._path(self.runs[-1]))

    def is_whole(self) -> bool:
        sizes = {path.name: path.stat().st_size for path in self.folder.glob("*.keys")}
        return all(sizes.get(run.name) == 8 * run.size for run in self.runs)

    def tidy(self) -> None:
        for path in set(self.folder.glob("*.keys")) - set(map(self._path, self.runs)):
            path.unlink()

    def _path(self, run: Run) -> Path:
        return self.folder / run.name

    @staticmethod
    def _merges(run: Run, size: int, end: int) -> bool:
        return run.size <= 2 * size and run.size + size <= LARGEST and end - run.start <= int(LOWER)
