import io
import subprocess
import sys
import time
from pathlib import Path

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
