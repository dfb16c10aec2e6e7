"""From the URLs that a user names to the recordings that they stand for."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from smd_core.errors import InputError
from smd_core.files import is_hidden
from smd_core.remote.download import NotFoundError, Status, UnreachableError, files_below, status_of
from smd_core.remote.url import Url

AT_ONCE = 32  # requests


class RemoteFile(NamedTuple):
    """`depth` counts the parts of its path below the folder that was searched."""

    url: Url
    depth: int
    status: Status

    @property
    def below(self) -> str:
        return "/".join(self.url.path.parts[1:][-self.depth :])


def find_at_urls(
    urls: Sequence[Url], is_audio: Callable[[Path], bool]
) -> tuple[list[RemoteFile], list[str]]:
    """Each recording once, and what was wrong with the other URLs. Nothing is downloaded."""
    search = _Search(is_audio)
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        found = [one for files in pool.map(search.files, dict.fromkeys(urls)) for one in files]
        described = list(pool.map(search.described, found))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a slow server
    by_name = defaultdict(list)
    for file in filter(None, described):
        by_name[file.url.name].append(file)
    recordings = [file for files in by_name.values() for file in _distinct(files)]
    return recordings, sorted(search.failures)


class _Search:
    def __init__(self, is_audio: Callable[[Path], bool]) -> None:
        self._is_audio = is_audio
        self._down: set[tuple[str, ...]] = set()  # servers that get no second attempt
        self.failures: set[str] = set()

    def files(self, url: Url) -> list[tuple[Url, int, Status | None]]:
        """The files that a URL stands for, with their depths and any status that is known."""
        folder, pattern = _divided(url)
        try:
            if url.is_http and not pattern and (url.has_query or not url.text.endswith("/")):
                return [(url, 1, None)]
            if not url.is_http and (status := self._literal(url, pattern)):
                if not status.is_folder:
                    return [(url, 1, status)]
                folder, pattern = url, []
            is_flat = len(pattern) == 1 and self._is_audio(Path(pattern[0]))
            files = [
                (file, below.count("/") + 1, status)
                for below, file, status in files_below(folder, deep=not is_flat)
                if self._is_wanted(below.split("/"), pattern)
            ]
            if not files:
                raise InputError(f"{url}: no recordings {'match' if pattern else 'in this folder'}")
        except InputError as error:
            self.failures.add(str(error))
            return []
        return files

    def described(self, file: tuple[Url, int, Status | None]) -> RemoteFile | None:
        url, depth, status = file
        try:
            return RemoteFile(url, depth, status or self._status(url))
        except InputError as error:
            self.failures.add(str(error))
            return None

    def _literal(self, url: Url, pattern: list[str]) -> Status | None:
        """An object's key may hold *, ? or [, so it is a pattern only if there is no such key."""
        try:
            return self._status(url)
        except NotFoundError:
            if not pattern:
                raise
            return None

    def _status(self, url: Url) -> Status:
        server = url.path.parts[:2]
        try:
            status = status_of(url, patient=server not in self._down)
        except UnreachableError:
            self._down.add(server)
            raise
        self._down.discard(server)
        return status

    def _is_wanted(self, parts: list[str], pattern: list[str]) -> bool:
        """As in a shell, a folder that matches is searched. A last * matches only recordings."""
        if any(map(is_hidden, parts)):
            return False
        if pattern and not pattern[-1].endswith("*") and _matches(parts, pattern):
            return True
        ends = range(len(parts) + 1)
        is_inside = any(_matches(parts[:end], pattern) for end in ends)
        return is_inside and self._is_audio(Path(parts[-1]))


def _divided(url: Url) -> tuple[Url, list[str]]:
    """The folder above a URL's first wildcard, and the parts of the pattern below it."""
    rest = url.name.partition("://")[2].partition("/")[2]
    wildcard = re.search(r"[^/]*\*" if url.is_http else r"[^/]*[*?[]", rest)
    if not wildcard or url.has_query:
        return url, []
    pattern = rest[wildcard.start() :]
    return Url(url.text.removesuffix(pattern)), pattern.removesuffix("/").split("/")


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_matches(parts[start:], pattern[1:]) for start in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _distinct(namesakes: list[RemoteFile]) -> list[RemoteFile]:
    """URLs that differ only in a signature are one input, if the server confirms that."""
    first, *others = {file.url: file for file in reversed(namesakes)}.values()
    if all(file.status.version and file.status == first.status for file in others):
        return namesakes[:1]
    return [file._replace(url=replace(file.url, is_exact=True)) for file in (first, *others)]
