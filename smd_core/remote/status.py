"""What a server tells about a file without sending it."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from smd_core.remote.url import Url

# Where each kind of server tells one content from the next, the most exact first.
_VERSIONS = (
    "ETag", "generation", "etag", "blob_id", "Content-MD5", "Last-Modified", "LastModified",
    "last_modified", "mtime", "modify", "created",
)  # fmt: skip


class Status(NamedTuple):
    """`version` changes with the content. It and `size` are 0 if the server does not tell."""

    size: int
    version: int
    is_folder: bool = False

    @classmethod
    def of(cls, size: int, details: Mapping[str, Any]) -> "Status":
        """A file's status, from its HTTP headers or from what fsspec knows of it."""
        marks = (str(details[key]).strip('"') for key in _VERSIONS if details.get(key))
        if not (mark := next(marks, None)):
            return cls(size, 0)
        digest = hashlib.sha256(f"{size} {mark}".encode(errors="replace")).hexdigest()
        return cls(size, int(digest[:13], 16))


FOLDER = Status(0, 0, is_folder=True)


class Listed(NamedTuple):
    """A file or folder, with its path below the folder that was listed."""

    below: str
    url: Url
    status: Status | None  # None for a file that the listing only names
