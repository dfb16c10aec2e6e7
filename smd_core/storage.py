"""URLs and the file systems behind them. This is the one module that imports fsspec."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from smd_core.errors import InputError, SmdError, UsageError

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"  # two letters or more, so that C:// stays a path
# A password that was not escaped may hold / or #, so it ends only at the @.
_USER = r"^(?:[^/?#]*|[^/?#:\[]*:(?!\d+[/?#])[^@]*[^/?#]*)@"
_PACKAGES = {
    "s3": "smd-core[s3]",
    "s3a": "smd-core[s3]",
    "gs": "smd-core[gcs]",
    "gcs": "smd-core[gcs]",
    "http": "smd-core[http]",
    "https": "smd-core[http]",
}


def is_url(text: object) -> bool:
    return isinstance(text, str) and re.match(_SCHEME, text) is not None


def redacted(url: str) -> str:
    """A URL without its user, password, query and fragment. A path is returned as it is.

    An object store's key may hold ? or #, so there only a query of the form ?name=value goes.
    """
    if not is_url(url):
        return url
    scheme, rest = url.split("://", 1)
    rest = re.sub(_USER, "", rest)
    secret = r"[?#].*" if scheme.lower() in ("http", "https") else r"\?[\w.-]+=.*"
    return f"{scheme}://{re.sub(secret, '', rest, flags=re.DOTALL)}"


def redacted_text(text: str) -> str:
    """A message with every URL in it redacted."""
    return re.sub(rf"{_SCHEME}[^\s'\"]+", lambda url: redacted(url[0]), text)


def open_file_system(location: str | os.PathLike[str]) -> tuple[Any, str]:
    """The fsspec file system of a URL or a local path, and the path within it.

    Credentials and endpoints come from each backend's own settings, such as AWS_ENDPOINT_URL.
    """
    import fsspec

    text = os.fspath(location)
    if not is_url(text):
        local = fsspec.filesystem("file", auto_mkdir=True)
        return local, os.path.abspath(text).replace(os.sep, "/")  # noqa: PTH100
    scheme, rest = text.split("://", 1)
    scheme = scheme.lower()
    try:
        fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        advice = f"pip install '{_PACKAGES[scheme]}'" if scheme in _PACKAGES else error
        raise UsageError(f"{scheme}:// needs a package that is not installed: {advice}") from None
    except ValueError:
        raise UsageError(f"{redacted(text)}: no file system is known for {scheme}://") from None
    if scheme in _PACKAGES and not scheme.startswith("http") and re.match(_USER, rest):
        raise UsageError(
            f"{redacted(text)}: credentials go in the environment or the backend's settings, "
            "not in the URL"
        )
    with reported(text, "open"):
        file_system, path = fsspec.url_to_fs(f"{scheme}://{rest}", use_listings_cache=False)
    return file_system, path


@contextmanager
def reported(location: str, action: str, errors: type[Exception] = Exception) -> Iterator[None]:
    """Report a backend's failure as one line without secrets. Each backend has its own errors."""
    try:
        yield
    except (SmdError, MemoryError):
        raise
    except errors as error:
        cause = " ".join(str(error).replace(location, redacted(location)).split())
        if isinstance(error, FileNotFoundError) and not error.strerror:
            cause = f"not found: {cause}"
        message = f"cannot {action} {redacted(location)}: {cause or type(error).__name__}"
        raise InputError(redacted_text(message)) from None
