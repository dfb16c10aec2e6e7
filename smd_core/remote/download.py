"""What is at a URL: its size and version, its folder's files, and a copy of its bytes."""

import errno
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from smd_core.errors import InputError, SmdError
from smd_core.remote.file_systems import open_file_system
from smd_core.remote.url import Url, redacted, redacted_text

WAITS = (0.5, 1, 2, 4, 8)  # seconds before each further attempt
TIMEOUT = 60  # seconds for which a web server may say nothing

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
# Where each file system tells one content from the next, the most exact first.
_VERSIONS = (
    "ETag", "generation", "etag", "blob_id", "Content-MD5", "Last-Modified", "LastModified",
    "last_modified", "mtime", "modify", "created",
)  # fmt: skip

_copies: dict[str, Path] = {}  # the downloads that this process has at the moment, by name
T = TypeVar("T")


class NotFoundError(InputError):
    """Nothing is at the URL."""


class UnreachableError(InputError):
    """The server failed at every attempt."""


class Status(NamedTuple):
    """`version` changes with the content. It and `size` are 0 if the server does not tell."""

    size: int
    version: int
    is_folder: bool = False


def status_of(url: Url, *, patient: bool = True) -> Status:
    file_system, path = _open(url)
    return _status(_retried(url, lambda: file_system.info(path), patient=patient))


def files_below(folder: Url, *, deep: bool) -> Iterator[tuple[str, Url, Status | None]]:
    """Each file's path below a folder, its URL, and its status if the listing gives that.

    On the web, a folder is an index page, and its files are the links that lead one level down.
    """
    file_system, path = _open(folder)
    if not folder.is_http:
        top, depth = f"{path.rstrip('/')}/", None if deep else 1
        listed = _retried(folder, lambda: file_system.find(path, maxdepth=depth, detail=True))
        head, mark, query = (
            folder.text.partition("?") if folder.has_query else (folder.text, "", "")
        )
        for name, info in listed.items():
            if name.startswith(top) and not name.endswith("/"):
                below = name.removeprefix(top)
                yield below, Url(f"{head.removesuffix('/')}/{below}{mark}{query}"), _status(info)
        return
    links = _retried(folder, lambda: file_system.ls(path, detail=False))
    for link in sorted({link.removeprefix(path).removeprefix("./") for link in links}):
        name = unquote(link.removesuffix("/"))
        if not name or name in (".", "..") or "/" in name or "?" in link or "#" in link:
            continue
        if not link.endswith("/"):
            yield name, Url(folder.text + link), None
        elif deep:
            for below, url, _ in files_below(Url(folder.text + link), deep=True):
                yield f"{name}/{below}", url, None


@contextmanager
def downloaded(url: Url, folder: Path, version: int) -> Iterator[Path]:
    """A copy in `folder` of the content that had `version`, until the block ends."""
    file_system, path = _open(url)
    file = folder / f"download{url.path.suffix[:16]}"
    # s3fs would hold ten parts of 50 MB in memory.
    options = {"max_concurrency": 1} if url.scheme in ("s3", "s3a") else {}

    def fetch() -> None:
        file_system.get_file(path, str(file), **options)
        if url.is_http and _is_web_page(file):
            raise InputError(f"{url}: it is a web page; to search an index page, end its URL in /")
        if (status := status_of(url)).version != version:
            raise InputError(f"{url}: it changed during the run; run the command again")
        if file.stat().st_size < status.size:
            raise ConnectionError("the download was cut short")

    try:
        _retried(url, fetch)
        _copies[url.name] = file
        yield file
    finally:
        _copies.pop(url.name, None)
        file.unlink(missing_ok=True)


@contextmanager
def local_copy(source: Path | Url) -> Iterator[Path]:
    """A file itself, or a URL's content in a temporary file."""
    if not isinstance(source, Url):
        yield source
    elif source.name in _copies:
        yield _copies[source.name]
    elif (status := status_of(source)).is_folder:
        raise InputError(f"{source}: it is a folder")
    else:
        with (
            TemporaryDirectory(prefix="smd-") as folder,
            downloaded(source, Path(folder), status.version) as file,
        ):
            yield file


def _open(url: Url) -> tuple[Any, str]:
    if url.is_http:
        # Escapes stay as they are, or a signature would no longer fit.
        rest = url.text.partition("://")[2]
        safe = "%/:?#[]@!$&'()*+,;="
        return _web(), f"{url.scheme}://{quote(rest, safe, errors='surrogateescape')}"
    if url.has_user and url.scheme in ("s3", "s3a", "gs", "gcs"):
        raise InputError(f"{url}: {url.scheme}:// takes no credentials in the URL; configure them")
    return open_file_system(url.text)


@cache
def _web() -> Any:
    kind = type(open_file_system("https://")[0])
    from aiohttp import ClientTimeout

    client = {
        "timeout": ClientTimeout(sock_connect=TIMEOUT, sock_read=TIMEOUT),  # and none in total
        "trust_env": True,  # proxies and ~/.netrc
        "requote_redirect_url": False,
        "headers": {"Accept-Encoding": "identity"},
    }
    return kind(encoded=True, simple_links=False, client_kwargs=client)


def _is_web_page(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html"))


def _status(info: dict[str, Any]) -> Status:
    size = info.get("size") or 0
    marks = (str(info[key]).strip('"') for key in _VERSIONS if info.get(key))
    if not (mark := next(marks, None)):
        return Status(size, 0, info["type"] == "directory")
    digest = hashlib.sha256(f"{size} {mark}".encode(errors="replace")).hexdigest()
    return Status(size, int(digest[:13], 16), info["type"] == "directory")


def _retried(url: Url, request: Callable[[], T], *, patient: bool = True) -> T:
    """Make a request until it succeeds, or report in one line, without secrets, why it cannot."""
    waits = iter(WAITS if patient else ())
    while True:
        try:
            return request()
        except (SmdError, MemoryError):
            raise
        except Exception as error:  # each backend has its own
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                raise
            problem = _problem(url, error)
        if not isinstance(problem, UnreachableError) or (wait := next(waits, None)) is None:
            raise problem
        time.sleep(wait)


def _problem(url: Url, error: BaseException) -> InputError:
    if url.is_http and isinstance(error, FileNotFoundError):
        error = error.__cause__ or error  # fsspec calls every failure of `info` by this name
    status, kind = getattr(error, "status", None), type(error).__name__
    if isinstance(error, FileNotFoundError) or status == 404:
        return NotFoundError(f"{url}: not found")
    if "InvalidURL" in kind or "InvalidUrl" in kind or (url.is_http and kind == "ValueError"):
        return InputError(f"{url}: not a valid URL")  # the library's words would quote its parts
    if url.is_http and isinstance(status, int) and status >= 400:
        cause = f"the server answers {status} {getattr(error, 'message', '')}".strip()
        is_lasting = status < 500 and status not in (408, 429)
    else:
        cause = " ".join(str(error).replace(url.text, redacted(url.text)).split()) or kind
        is_lasting = isinstance(error, PermissionError | ValueError) or "Credential" in kind
    return (InputError if is_lasting else UnreachableError)(f"{url}: {redacted_text(cause)}")
