import json
import subprocess
import zlib

import numpy as np
import pytest
import soundfile

import smd_core as smd
from smd_core.batch import workers

PIPELINE = {"features": ["med"], "classifier": {"threshold": {"value": 0.003}}}


@pytest.fixture
def in_process(monkeypatch):
    """Run every job in this process, which is much quicker than starting workers."""

    def one_by_one(task, jobs, count):
        yield from ((job, task.perform(job)) for job in jobs)

    monkeypatch.setattr(workers, "on_processes", one_by_one)


class Project:
    """A folder with recordings in `in/` and a corpus in `corpus/`."""

    def __init__(self, root):
        self.root, self.corpus = root, root / "corpus"

    def record(self, name, seed=None, seconds=6, channels=1):
        """Bursts of noise, which pass for speech, and then steady noise, which passes for music."""
        time = np.arange(seconds * 16000)[:, None] / 16000
        gain = np.where((time % 0.5 > 0.3) & (time < seconds / 2), 0.001, 0.1)
        rng = np.random.default_rng(zlib.crc32(name.encode()) if seed is None else seed)
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, rng.normal(0, gain, (len(time), channels)), 16000)
        return path

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def clips(self, inputs="in", pipeline=PIPELINE, **options):
        return smd.export_clips(self.root / inputs, self.corpus, pipeline, **options)

    def rows(self, name="manifest.jsonl"):
        return [json.loads(line) for line in (self.corpus / name).read_text().splitlines()]

    def audio(self):
        """The bytes of every clip that the manifest lists, by id."""
        return {row["id"]: (self.corpus / row["path"]).read_bytes() for row in self.rows()}

    def stamps(self):
        """Changes whenever anything in the corpus is written, made or deleted."""
        paths = [self.corpus, *self.corpus.rglob("*")]
        return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in paths}


@pytest.fixture
def project(tmp_path, in_process):
    return Project(tmp_path)


@pytest.fixture
def retag(ffmpeg):
    """Copy a file's packets with new tags, in place or to the file `to`."""

    def copy(source, to=None, *more):
        new = (to or source).with_stem("new")
        tags = ["-map", "0", "-c", "copy", "-metadata", "artist=Somebody Else"]
        subprocess.run([ffmpeg, "-v", "error", "-i", source, *more, *tags, new], check=True)
        return new.replace(to or source)

    return copy
