"""The file systems behind URLs. This is the one module that imports fsspec."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from smd_core.errors import InputError, SmdError, UsageError
from smd_core.remote.url import Url, is_url, redacted, redacted_text

_PACKAGES = {
    "s3": "smd-core[s3]",
    "s3a": "smd-core[s3]",
    "gs": "smd-core[gcs]",
    "gcs": "smd-core[gcs]",
    "http": "smd-core[http]",
    "https": "smd-core[http]",
}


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
    if scheme in _PACKAGES and not scheme.startswith("http") and Url(text).has_user:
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
