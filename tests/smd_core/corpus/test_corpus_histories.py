"""Random histories of a corpus, with kills, against a plain model of the rules."""

import itertools
import os
import random
import shutil
import warnings
from dataclasses import dataclass, field

import numpy as np
import pytest
import soundfile

import smd_core as smd
from smd_core.corpus.layouts import decoded
from smd_core.registry import as_registry

RATE, SECONDS = 8000, 4
PATHS = ["a.wav", "b.wav", "sub/a.wav", "sub/c.wav"]
LABELS = ["speech", "music"]


class Killed(BaseException):
    pass


def samples_of(content):
    """Each content's label for second N is `LABELS[N % 2]`, which `Seconds` reads from the sign."""
    noise = np.random.default_rng(content).integers(1000, 9000, (SECONDS, RATE))
    return (noise * [[1], [-1], [1], [-1]]).astype(np.int16).ravel()


class Seconds:
    """A pipeline whose spans are known: each second has its own label."""

    pipeline = {  # noqa: RUF012
        "sample_rate": RATE,
        "features": ["mean"],
        "classifier": {"threshold": {"value": 0, "speech": "above"}},
        "smoother": {"viterbi": {"switch_cost": 0}},
        "silence": None,
    }

    @smd.hookimpl
    def smd_features(self):
        def mean(window: smd.Window):
            return [1000 * window.samples.mean()]

        return {"mean": mean}


@dataclass
class Rules:
    """The corpus as the rules describe it. A clip is (content, second)."""

    labels: set = field(default_factory=set)
    clips: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    texts: dict = field(default_factory=dict)
    source: dict = field(default_factory=dict)

    def run(self, inputs, labels, replace):
        self.labels = set(labels) if replace and labels else self.labels | set(labels)
        for content in set(inputs.values()):
            paths = [path for path in sorted(inputs) if inputs[path] == content]
            if self.source.get(content) not in paths:
                self.source[content] = paths[0]
            if replace:
                self.clips -= {(content, second) for second in range(SECONDS)}
            wanted = {(content, s) for s in range(SECONDS) if LABELS[s % 2] in self.labels}
            self.clips |= wanted - self.removed
        for content, path in self.source.items():
            if replace and inputs.get(path, content) != content:
                self.clips -= {(content, second) for second in range(SECONDS)}


class History:
    def __init__(self, root, seed, monkeypatch):
        self.root, self.rng, self.monkeypatch = root, random.Random(seed), monkeypatch
        self.layout = ["files", "tar"][seed % 2]
        self.rules, self.files, self.ids = Rules(), {}, {}
        self.contents, self.clock = itertools.count(), itertools.count(10**9)
        self.registry = as_registry([Seconds()])

    def put(self, path, content):
        file = self.root / "in" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, samples_of(content), RATE)
        os.utime(file, (next(self.clock),) * 2)
        self.files[path] = content

    def record(self):
        self.put(self.rng.choice(PATHS), next(self.contents))

    def copy(self):
        self.put(self.rng.choice(PATHS), self.rng.choice(sorted(self.files.values())))

    def move(self):
        old, new = self.rng.choice(sorted(self.files)), self.rng.choice(PATHS)
        (self.root / "in" / old).unlink()
        self.put(new, self.files.pop(old))

    def cut(self):
        labels = self.rng.sample(LABELS, self.rng.randint(not self.rules.labels, 1))
        replace = self.rng.random() < 0.3
        paths = self.rng.sample(sorted(self.files), self.rng.randint(1, len(self.files)))
        inputs = [self.root / "in" / path for path in paths]
        options = {"labels": labels, "replace": replace, "layout": self.layout}
        options |= {"min_duration": 0.5, "pad": 0, "plugins": self.registry, "manifests": "kaldi"}
        self.with_kills(lambda: smd.export_clips(inputs, self.folder, Seconds.pipeline, **options))
        self.rules.run({path: self.files[path] for path in paths}, labels, replace)

    def transcribe(self):
        if clips := self.some_clips():
            texts = {clip: f"take {self.rng.random()}" for clip in clips}
            lines = [f"{self.ids[clip]},{text}\n" for clip, text in texts.items()]
            (self.root / "table.csv").write_text("id,text\n" + "".join(lines))
            self.with_kills(lambda: smd.Corpus(self.folder).add(self.root / "table.csv"))
            self.rules.texts |= texts

    def remove(self):
        if clips := self.some_clips()[:1]:
            self.with_kills(lambda: smd.Corpus(self.folder).remove(self.ids[clips[0]]))
            self.rules.clips -= set(clips)
            self.rules.removed |= set(clips)

    def some_clips(self):
        return self.rng.sample(sorted(self.rules.clips), min(3, len(self.rules.clips)))

    @property
    def folder(self):
        return self.root / "corpus"

    def with_kills(self, command):
        """Stop the command at a random write, up to twice, and then give it again."""
        for _ in range(self.rng.choice([0, 1, 1, 2])):
            steps = itertools.count(-self.rng.randrange(14))

            def dying(function, steps=steps):
                def call(path, *arguments, **options):
                    is_scratch = "run-" in str(path) or "lock" in str(path) or "dir_fd" in options
                    if (arguments or not is_scratch) and next(steps) >= 0:
                        raise Killed
                    return function(path, *arguments, **options)

                return call

            with self.monkeypatch.context() as patch:
                for name in ("replace", "unlink"):
                    patch.setattr(os, name, dying(getattr(os, name)))
                patch.setattr(shutil, "rmtree", lambda *_, **__: None)
                try:
                    command()
                except Killed:
                    continue
        command()

    def check(self):
        corpus, found = smd.Corpus(self.folder), {}
        known = {
            samples_of(c)[s * RATE + 4000 :][:8].tobytes(): (c, s) for c, s in self.rules.clips
        }
        for clip, samples in decoded(corpus, self.registry):
            middle = round((int(clip.start + 0.5) + 0.5 - clip.start) * RATE)
            key = known[(samples[middle : middle + 8, 0] * 32768).astype(np.int16).tobytes()]
            assert key not in found and clip.label == LABELS[key[1] % 2]
            assert clip.text == self.rules.texts.get(key) or clip.id != self.ids[key]
            found[key] = clip
        assert found.keys() == self.rules.clips
        for key, clip in found.items():
            # Only a recording that was dropped whole may come back under another file's name.
            assert self.ids.setdefault(key, clip.id).partition("_")[2] == clip.id.partition("_")[2]
            assert self.ids[key] == clip.id or key not in self.previous
            self.ids[key] = clip.id
        self.previous = set(found)
        stored = {*self.folder.glob("*/*.flac"), *self.folder.glob("tar/*")}
        assert stored == {clip.path for clip in found.values()}
        assert (self.folder / "kaldi/utt2spk").read_text().split()[::2] == sorted(
            clip.id for clip in found.values()
        )
        aside = self.folder / "set_aside.jsonl"
        everything = corpus.manifest.read_text() + (aside.read_text() if aside.exists() else "")
        assert all(text in everything for text in self.rules.texts.values())


@pytest.mark.parametrize("seed", range(int(os.environ.get("SMD_HISTORIES", 12))))
def test_any_history_leaves_what_the_rules_say(tmp_path, seed, monkeypatch, in_process):
    history = History(tmp_path, seed, monkeypatch)
    warnings.simplefilter("ignore", smd.SmdWarning)
    history.record()
    history.cut()
    history.check()
    steps = [history.record, history.copy, history.move, history.transcribe, history.remove]
    for _ in range(20):
        history.rng.choice([*steps, *[history.cut] * 3])()
        history.check()
