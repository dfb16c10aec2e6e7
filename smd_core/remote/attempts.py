"""Trying a request again while its failure may pass, and saying in one line why it failed."""

import errno
import time
from collections.abc import Callable
from typing import TypeVar

from smd_core.errors import InputError, SmdError
from smd_core.remote.url import Url, redacted, redacted_text

WAITS = (0.5, 1, 2, 4, 8)  # seconds before each further attempt
TIMEOUT = 60  # seconds for which a server may say nothing
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)

# Parts of the names of the errors by which botocore, paramiko and ftplib refuse access.
_REFUSALS = ("Credential", "Authentication", "HostKey", "error_perm")

T = TypeVar("T")


class NotFoundError(InputError):
    """Nothing is at the URL."""


class UnreachableError(InputError):
    """The server failed at every attempt."""


def retried(url: Url, request: Callable[[], T], *, patient: bool = True) -> T:
    """Make a request until it succeeds, or report without secrets why it cannot."""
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


def _problem(url: Url, error: Exception) -> InputError:
    status = getattr(error, "status", None) or getattr(error, "code", None)  # aiohttp's, gcsfs's
    if isinstance(error, FileNotFoundError) or status == 404:
        return NotFoundError(f"{url}: not found")
    kind = type(error).__name__
    if isinstance(status, int) and status >= 400:
        cause = f"the server answers {status} {getattr(error, 'message', '')}".strip()
        is_lasting = status < 500 and status not in (408, 429)
    else:
        cause = " ".join(str(error).replace(url.text, redacted(url.text)).split()) or kind
        is_lasting = (
            isinstance(error, PermissionError | ValueError)
            or any(part in kind for part in _REFUSALS)
            or cause.startswith("Forbidden")  # gcsfs raises a plain OSError for 403
        )
    return (InputError if is_lasting else UnreachableError)(f"{url}: {redacted_text(cause)}")
