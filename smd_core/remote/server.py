"""The three requests that smd makes of any server."""

from pathlib import Path
from typing import Protocol

from smd_core.remote import stores
from smd_core.remote.file_systems import backend_of
from smd_core.remote.status import Listed, Status
from smd_core.remote.url import Url


class Server(Protocol):
    """Each is one attempt, which raises its library's own errors."""

    def status(self, url: Url) -> Status: ...

    def listing(self, folder: Url, *, deep: bool) -> list[Listed]:
        """A folder's files and folders. With `deep`, a folder may be replaced by all its files."""

    def download(self, url: Url, file: Path) -> bool:
        """Copy the content to `file`, and say whether the server marked its end."""


def server_of(url: Url) -> Server:
    backend_of(url)  # which says what to install
    if not url.is_http:
        return stores
    from smd_core.remote import web

    return web
