"""fsspec's SFTP, with ssh's known hosts and with time limits."""

import logging
from typing import Any

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

from smd_core.remote.attempts import TIMEOUT

# paramiko logs a traceback for each failure that it also raises.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class Sftp(SFTPFileSystem):  # type: ignore[misc]
    @staticmethod
    def _get_kwargs_from_urls(url: str) -> dict[str, Any]:
        """A file's name may hold ? or #, which fsspec would pass on to paramiko."""
        options = SFTPFileSystem._get_kwargs_from_urls(url)
        return {key: value for key, value in options.items() if not key.startswith("url_")}

    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        self.client.load_system_host_keys()  # a host with another key than its known one is refused
        self.client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
        self.client.connect(self.host, **{"timeout": TIMEOUT, **self.ssh_kwargs})
        self.ftp = self.client.open_sftp()
        self.ftp.get_channel().settimeout(TIMEOUT)
