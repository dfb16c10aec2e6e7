import hashlib
import io
import subprocess
import sys
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
import soundfile

# A reader whose files misbehave as their names say, and leave a note of the process that met them.
PLUGIN = """
import os, signal, time
from pathlib import Path
import smd_core as smd

def accepts(path):
    if isinstance(path, Path) and path.stem.startswith(("crash", "stall")):
        if Path(__file__).with_name("armed").exists():
            path.with_suffix(f".{os.getpid()}.pid").touch()
            if path.stem.endswith("parent"):
                os.kill(os.getppid(), signal.SIGKILL)
            if path.stem.startswith("crash"):
                os.kill(os.getpid(), signal.SIGKILL)
            while Path(__file__).with_name("armed").exists():
                time.sleep(0.02)
    return False

@smd.hookimpl
def smd_readers():
    return {"trouble": smd.Reader(lambda path: None, accepts, priority=99)}
"""


class Workshop:
    """A folder to run batches in."""

    def __init__(self, root, cli):
        self.root, self._cli, self._started = root, cli, []
        self.pipeline = root / "pipeline.yaml"
        self.pipeline.write_text("features: [med]\nclassifier: {threshold: {value: 0.003}}\n")
        (root / "trouble.py").write_text(PLUGIN)
        self.armed = root / "armed"
        self.armed.touch()
        self._options = ["-p", str(self.pipeline), "--plugin", str(root / "trouble.py")]

    def record(self, *names, seconds=6):
        """Bursts of noise, which pass for speech, and then steady noise, which passes for music."""
        for name in names:
            noise = np.random.default_rng(list(name.encode(errors="replace"))).normal
            time = np.arange(seconds * 16000) / 16000
            gain = np.where((time % 0.5 > 0.3) & (time < seconds / 2), 0.001, 0.1)
            wav = io.BytesIO()
            soundfile.write(wav, noise(0, gain), 16000, format="WAV")
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(wav.getvalue())

    def run(self, words, status=0, **options):
        result = self._cli(*words.split(), *self._options, cwd=self.root, timeout=200, **options)
        assert result.returncode == status, result.stderr
        return result

    def start(self, words, **options):
        command = [sys.executable, "-m", "smd_core", *words.split(), *self._options]
        return self.spawn(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def spawn(self, command, **options):
        self._started.append(subprocess.Popen(command, cwd=self.root, **options))
        return self._started[-1]

    def files(self, folder):
        """Everything in a folder, hidden or not."""
        top = self.root / folder
        return {
            path.relative_to(top).as_posix(): path.is_file() and path.read_bytes()
            for path in top.rglob("*")
        }

    def stalled(self, count=1):
        """The processes that are held up by a file, once there are that many."""
        self.wait_until(lambda: len(list(self.root.rglob("stall*.pid"))) >= count)
        return [int(path.suffixes[0][1:]) for path in self.root.rglob("stall*.pid")]

    @staticmethod
    def wait_until(condition):
        for _ in range(6000):
            if condition():
                return
            time.sleep(0.02)
        pytest.fail("it never happened")

    def close(self):
        self.armed.unlink(missing_ok=True)
        for process in self._started:
            with process:
                process.kill()


@pytest.fixture
def shop(tmp_path: Path, cli):
    workshop = Workshop(tmp_path, cli)
    yield workshop
    workshop.close()


class Handler(SimpleHTTPRequestHandler):
    """Python's own file server, with ETags and mishaps. /get?ANY=NAME gives the file NAME."""

    def translate_path(self, path):
        url = urlsplit(path)
        if url.path == "/get":
            path = "/" + next(iter(parse_qs(url.query).values()))[0]
        return super().translate_path(path)

    def send_head(self):
        web, self.file = self.server, Path(self.translate_path(self.path))
        web.requests.append((self.command, self.path, self.headers["Authorization"]))
        if status := web.before(self):
            return self.send_error(status)
        return super().send_head()

    def send_header(self, name, value):
        if name == "Last-Modified" and self.server.version == "ETag":
            name, value = "ETag", hashlib.md5(self.file.read_bytes()).hexdigest()
        if name not in self.server.withheld:
            super().send_header(name, value)

    def copyfile(self, source, target):
        data = source.read()
        target.write(data[: len(data) // 2])
        if self.file.is_dir() or not self.server.midway(self):
            target.write(data[len(data) // 2 :])

    def log_message(self, *_):
        pass


class Web(ThreadingHTTPServer):
    """`before` may return an error's status, and `midway` true to drop the connection."""

    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), lambda *given: Handler(*given, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.version, self.withheld = [], "ETag", ()
        self.before = self.midway = lambda request: None

    def downloads(self):
        """The files that were asked for since the last call."""
        requests, self.requests = self.requests, []
        return sorted(path for verb, path, _ in requests if verb == "GET" and path[-1] != "/")

    def handle_error(self, *_):
        pass  # a client has hung up


@pytest.fixture
def web(shop, monkeypatch):
    """A server on the loopback address for the workshop's folder `in`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("smd_core.remote.attempts.WAITS", (0, 0))
    with Web(shop.root / "in") as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
