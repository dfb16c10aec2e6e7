"""Files: writing one whole or not at all, its digest, and which paths are safe."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from smd_core.errors import InputError, UsageError

HOME = ".smd"  # the folder in which smd keeps its records, at the top of an output folder
PARTIAL_SUFFIX = ".smd-partial"


def require_local(path: str | os.PathLike[str], what: str = "the output") -> None:
    """Refuse a URL, even one that `Path` has left with a single slash."""
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]+:)[/\\](/?)", os.fspath(path))
    if scheme and (scheme[2] or not Path(scheme[1]).is_dir()):
        raise UsageError(
            f"{what} must be a local path, not a URL ({scheme[1]}//...); only recordings to "
            "read and the output of smd corpus export can be URLs"
        )


@contextmanager
def atomic(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside `path` to write to; it replaces `path` if the block succeeds.

    A `durable` file is on the disk when the block has ended, so a power cut cannot empty it.
    """
    require_local(path)
    if path.exists() and not path.is_file():  # /dev/stdout or a named pipe must not be replaced
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        if durable:
            flush(partial)
        partial.replace(path)
        if durable:
            flush(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def is_hidden(name: str) -> bool:
    return name.startswith(".") and not name.startswith("..")


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    is_folder = path.is_dir()
    # Windows, and some network file systems, cannot flush a folder.
    with suppress(OSError) if is_folder else nullcontext():
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def digest_of(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def inside(folder: Path, relative: str) -> str:
    """The path `relative` below `folder`. Raises `InputError` if it, or a link, leads outside."""
    path, is_plain = str(folder), "\\" not in relative and ":" not in relative
    for part in relative.split("/"):
        path = f"{path}/{part}"
        is_plain = is_plain and part not in ("", "..") and not os.path.islink(path)  # noqa: PTH114
    if is_plain:  # resolving costs ten times as much
        return path
    if "\0" in relative or not (folder / relative).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{relative!r} leads outside {folder}, so smd does not follow it")
    return str(folder / relative)


def folded(name: str) -> str:
    """`name` without differences of case and Unicode form, which some file systems ignore."""
    return unicodedata.normalize("NFC", name).casefold()
