"""Writing a file so that it appears whole or not at all."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smd_core.errors import UsageError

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
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path` to write to; it replaces `path` if the block succeeds."""
    require_local(path)
    if path.exists() and not path.is_file():  # /dev/stdout or a named pipe must not be replaced
        yield path
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_hidden(name: str) -> bool:
    return name.startswith(".") and not name.startswith("..")
