"""From the inputs that a user names to the recordings that they stand for."""

import hashlib
import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from smd_core.audio.blocks import Pipe
from smd_core.audio.source import is_audio
from smd_core.batch.ledger import HOME, corpus_of, digest_of
from smd_core.registry import Registry

EXCERPT = 16384  # bytes


class Recording(NamedTuple):
    """One input. `source` identifies it, and `below` is its path below the folder searched."""

    path: Path
    source: str
    below: str
    size: int
    modified: int
    raw_rate: int | None = None

    def excerpt(self) -> str:
        """A digest of a few places in the file, to know it again when it has moved."""
        digest = hashlib.sha256()
        with self.path.open("rb", buffering=0) as file:
            for third in range(3):
                file.seek(third * self.size // 3)
                digest.update(file.read(EXCERPT))
        return digest.hexdigest()[:16]


def find_recordings(
    inputs: Iterable[Path], registry: Registry, output: Path | None = None
) -> tuple[list[Recording], list[str]]:
    """Each recording once, sorted by source, and what was wrong with the other inputs."""
    found: dict[str, Recording] = {}
    failures: list[str] = []
    for given in inputs:
        known_failures = len(failures)
        if given.is_dir():
            files = _without_clips(list(_search(given, registry, failures)), given)
        else:
            files = [(given, os.path.realpath(given), given.name)]
        if output:
            files = [file for file in files if corpus_of(file[1]) != str(output)]
        if not files and given.is_dir() and len(failures) == known_failures:
            failures.append(f"{given}: no recordings in this folder")
        for path, source, below in files:
            try:
                status = path.stat()
            except OSError as error:
                failures.append(f"{path}: {error.strerror}")
                continue
            found.setdefault(
                source, Recording(path, source, below, status.st_size, status.st_mtime_ns)
            )
    return [found[source] for source in sorted(found)], list(dict.fromkeys(failures))


def spool(pipe: Pipe | Path, path: Path) -> Recording:
    """Keep a pipe in a file, which can be read twice. Its content is all that identifies it."""
    if isinstance(pipe, Path):
        with pipe.open("rb") as named:
            return spool(Pipe(named), path)
    with path.open("wb") as file:
        shutil.copyfileobj(pipe.file, file)
    source = f"stdin:{digest_of(path)}"
    return Recording(path, source, "stdin", path.stat().st_size, 0, pipe.raw_rate)


_File = tuple[Path, str, str]  # path, source, below


def _search(root: Path, registry: Registry, failures: list[str]) -> Iterator[_File]:
    """Links come last, so that a file goes by its real name where it has both."""
    top = root.resolve()
    seen = set(map(str, top.parents))  # a link upwards would lead out of the folder
    waiting = deque([(root, str(top), "")])
    linked: list[_File] = []
    while waiting:
        folder, real, prefix = waiting.popleft()
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            failures.append(f"{folder}: {error.strerror}")
            continue
        for entry in entries:
            if entry.name.startswith(".") and not entry.name.startswith(".."):
                continue
            path, below = folder / entry.name, prefix + entry.name
            if entry.is_symlink():
                if path.is_dir():
                    waiting.append((path, os.path.realpath(path), f"{below}/"))
                elif is_audio(path, registry):
                    linked.append((path, os.path.realpath(path), below))
                continue
            source = f"{real.rstrip(os.sep)}{os.sep}{entry.name}"
            if entry.is_dir():
                waiting.appendleft((path, source, f"{below}/"))
            elif entry.is_file() and is_audio(path, registry):
                yield path, source, below
    yield from linked


def _without_clips(files: list[_File], root: Path) -> list[_File]:
    """Leave out the clips that smd cut, unless they are all that the user can have meant."""
    others = [file for file in files if not corpus_of(file[1])]
    top = root.resolve()
    is_corpus = (top / HOME).is_dir() or (top.parent / HOME).is_dir()
    return files if is_corpus and not others else others
