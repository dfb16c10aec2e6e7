"""Servers that tests start on the loopback address."""

import logging
import os
import socket
import threading
import uuid
from contextlib import suppress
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
