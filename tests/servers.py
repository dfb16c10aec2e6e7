"""Servers that tests start on the loopback address."""

import asyncio
import logging
import os
import shutil
import socket
import subprocess
import threading
import time
import uuid
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest


@pytest.fixture(scope="session")
def s3_endpoint():
    """The address of moto's S3 server."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3(s3_endpoint, monkeypatch):
    """A boto3 client. smd, in this process or a child of it, reaches the same server."""
    import boto3
    import s3fs

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": s3_endpoint,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    return boto3.session.Session().client("s3")


@pytest.fixture
def bucket(s3):
    """The name of a new, empty bucket."""
    name = f"test-{uuid.uuid4().hex}"
    s3.create_bucket(Bucket=name)
    return name


class Relay:
    """Stands before the S3 server, and cuts the next `drops` long answers or uploads short."""

    def __init__(self, endpoint):
        self._target = urlsplit(endpoint).hostname, urlsplit(endpoint).port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.requests, self.drops = [], 0
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(self._target)
                for pair in ends, ends[::-1]:
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, target):
        passed = 0
        with source, suppress(OSError):
            while data := source.recv(4096):
                if data.startswith((b"GET ", b"HEAD ")):
                    self.requests.append(data)
                if (passed := passed + len(data)) > 50_000 and self.drops:
                    self.drops -= 1
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(s3, s3_endpoint, monkeypatch):
    relay = Relay(s3_endpoint)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{relay.listener.getsockname()[1]}")
    with relay.listener:
        yield relay


NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log access.log;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root "{root}"; autoindex on; {settings} }}
}}
"""


@pytest.fixture
def nginx(tmp_path_factory, monkeypatch):
    """A function that serves a folder, with any further settings, and returns the address."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        pytest.skip("needs the nginx program")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(root, settings=""):
        home = tmp_path_factory.mktemp("nginx")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (home / "nginx.conf").write_text(NGINX.format(port=port, root=root, settings=settings))
        process = subprocess.Popen([program, "-p", home, "-c", "nginx.conf", "-e", "stderr"])
        running.enter_context(process)
        running.callback(process.kill)
        while not (home / "nginx.pid").exists():  # which it writes once it listens
            assert process.poll() is None
            time.sleep(0.01)
        return f"http://127.0.0.1:{port}"

    with ExitStack() as running:
        yield serve


class SftpServer:
    """Serves `root` to the user `me`, whose password is `p@ss/word`."""

    def __init__(self, root):
        import asyncssh

        connections = self.connections = []

        class Login(asyncssh.SSHServer):
            def connection_made(self, connection):
                connections.append(connection)

            def password_auth_supported(self):
                return True

            def validate_password(self, user, password):
                return (user, password) == ("me", "p@ss/word")

        async def listen():
            return await asyncssh.listen(
                "127.0.0.1",
                port=0,
                server_factory=Login,
                server_host_keys=[self.key],
                sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(root)),
            )

        self.key, self._loop = (
            asyncssh.generate_private_key("ssh-ed25519"),
            asyncio.new_event_loop(),
        )
        self._server = self._loop.run_until_complete(listen())
        self.port = self._server.get_port()
        self.url = f"sftp://me:p%40ss%2Fword@127.0.0.1:{self.port}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def hang_up(self):
        for connection in self.connections:
            self._loop.call_soon_threadsafe(connection.abort)

    def close(self):
        self.hang_up()
        self._loop.call_soon_threadsafe(self._server.close)
        self._loop.call_soon_threadsafe(self._loop.call_later, 0.1, self._loop.stop)


@pytest.fixture
def sftp(tmp_path, monkeypatch):
    """An SFTP server for `tmp_path`. The user's own keys and agent are out of reach."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    with closing(SftpServer(tmp_path)) as server:
        yield server
