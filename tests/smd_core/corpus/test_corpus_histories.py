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
    cut: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    texts: dict = field(default_factory=dict)
    source: dict = field(default_factory=dict)
    overwritten: set = field(default_factory=set)

    def run(self, inputs, labels, replace):
        self.labels = set(labels) if replace and labels else self.labels | set(labels)
        for content in set(inputs.values()):
            paths = [path for path in sorted(inputs) if inputs[path] == content]
            if self.source.get(content) not in paths:
                self.source[content] = paths[0]
            if replace:
                self.cut -= {(content, second) for second in range(SECONDS)}
            self.cut |= {(content, s) for s in range(SECONDS) if LABELS[s % 2] in self.labels}
            self.overwritten.discard(content)
        for content, path in self.source.items():
            if inputs.get(path, content) != content:
                self.overwritten.add(content)
                self.cut -= {(content, second) for second in range(SECONDS) if replace}

    def clips(self, layout):
        gone = self.overwritten if layout == "offsets" else ()
        return {clip for clip in self.cut - self.removed if clip[0] not in gone}


class History:
    def __init__(self, root, seed, monkeypatch):
        self.root, self.rng, self.monkeypatch = root, random.Random(seed), monkeypatch
        self.layout, self.by_spans = ["files", "tar", "offsets"][seed % 3], bool(seed % 2)
        self.rules, self.files, self.ids, self.listed = Rules(), {}, {}, {}
        self.contents, self.clock = itertools.count(), itertools.count(10**9)
        self.registry, self.content_of = as_registry([Seconds()]), {}

    def put(self, path, content, title=None):
        file = self.root / "in" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(file, "w", RATE, 1) as sound:
            if title:
                sound.title = title
            sound.write(samples_of(content))
        os.utime(file, (next(self.clock),) * 2)
        self.files[path] = content
        # Each content's label file has other bytes, as it would if somebody had drawn it.
        lines = (f"{s}.0{'0' * content}\t{s + 1}\t{LABELS[s % 2]}\n" for s in range(SECONDS))
        (self.root / "labels").mkdir(exist_ok=True)
        (self.root / "labels" / f"{file.stem}.txt").write_text("".join(lines))

    @property
    def paths(self):
        return PATHS[:2] + PATHS[3:] if self.by_spans else PATHS  # label files go by name

    def record(self):
        self.put(self.rng.choice(self.paths), next(self.contents))

    def copy(self):
        self.put(self.rng.choice(self.paths), self.rng.choice(sorted(self.files.values())))

    def move(self):
        old, new = self.rng.choice(sorted(self.files)), self.rng.choice(self.paths)
        (self.root / "in" / old).unlink()
        self.put(new, self.files.pop(old))

    def retag(self):
        path = self.rng.choice(sorted(self.files))
        self.put(path, self.files[path], title=f"take {self.rng.random()}")

    def cut(self, *needed):
        labels = self.rng.sample(LABELS, self.rng.randint(not self.rules.labels, 1))
        replace = self.rng.random() < 0.3
        some = self.rng.sample(sorted(self.files), self.rng.randint(1, len(self.files)))
        paths = sorted({*some, *needed})
        inputs = [self.root / "in" / path for path in paths]
        options = {"labels": labels, "replace": replace, "layout": self.layout}
        options |= {"min_duration": 0.5, "pad": 0, "plugins": self.registry, "manifests": "kaldi"}
        options |= {"spans": self.root / "labels"} if self.by_spans else {}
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
        for clip in self.some_clips()[:1]:
            self.with_kills(lambda id=self.ids[clip]: smd.Corpus(self.folder).remove(id))
            self.rules.removed.add(clip)

    def restore(self):
        wanted = (clip for clip in sorted(self.rules.removed) if self.is_in_place(clip))
        for clip in [clip for clip in wanted if LABELS[clip[1] % 2] in self.rules.labels][:1]:
            smd.Corpus(self.folder).restore(self.ids[clip])
            self.rules.removed.remove(clip)
            self.cut(self.rules.source[clip[0]])

    def damage_record(self):
        for clip in filter(self.is_in_place, self.some_clips()[:1]):
            self.cut_short(self.folder / f".smd/clips/{self.listed[clip].recording[-16:]}.json")
            self.cut(self.rules.source[clip[0]])

    def damage_clip(self):
        for clip in filter(self.is_in_place, self.some_clips()[: self.layout != "offsets"]):
            self.cut_short(self.listed[clip].path)
            self.cut(self.rules.source[clip[0]])

    def cut_short(self, file):
        os.truncate(file, self.rng.choice([0, file.stat().st_size // 2]))

    def is_in_place(self, clip):
        return self.files.get(self.rules.source[clip[0]]) == clip[0]

    def some_clips(self):
        clips = sorted(self.rules.clips(self.layout))
        return self.rng.sample(clips, min(3, len(clips)))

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

    def identify(self, clip):
        """A clip's content and second, by its samples unless they are in a source that has gone."""
        second = int(clip.start + 0.5)
        try:
            middle = clip.samples()[round((second + 0.5 - clip.start) * RATE) :][:8, 0] * 32768
        except smd.InputError:
            assert self.layout == "offsets"
            return self.content_of[clip.recording], second
        contents = {content for content, _ in self.rules.cut}
        (content,) = (
            c for c in contents if all(samples_of(c)[second * RATE + 4000 :][:8] == middle)
        )
        assert self.content_of.setdefault(clip.recording, content) == content
        return content, second

    def check(self):
        corpus = smd.Corpus(self.folder)
        found = {self.identify(clip): clip for clip in corpus}
        assert found.keys() == self.rules.clips(self.layout) and len(found) == len(corpus)
        for key, clip in found.items():
            assert (clip.label, clip.text) == (LABELS[key[1] % 2], self.rules.texts.get(key))
            # Only a recording that was dropped whole may come back under another file's name.
            assert self.ids.setdefault(key, clip.id).partition("_")[2] == clip.id.partition("_")[2]
            assert self.ids[key] == clip.id or key not in self.listed
            self.ids[key] = clip.id
        self.listed = found
        stored = {*self.folder.glob("*/*.flac"), *self.folder.glob("tar/*")}
        assert stored == {clip.path for clip in found.values() if clip.file}
        utterances = (self.folder / "kaldi/utt2spk").read_text().split()[::2]
        assert utterances == sorted(clip.id for clip in found.values())
        aside = self.folder / "set_aside.jsonl"
        aside = aside.read_text() if aside.exists() else ""
        for key, text in self.rules.texts.items():
            assert (text in aside) == (key not in self.rules.cut | self.rules.removed)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SMD_HISTORIES", 12))))
def test_any_history_leaves_what_the_rules_say(tmp_path, seed, monkeypatch, in_process):
    history = History(tmp_path, seed, monkeypatch)
    warnings.simplefilter("ignore", smd.SmdWarning)
    history.record()
    history.cut()
    history.check()
    steps = [history.record, history.copy, history.move, history.retag, *[history.cut] * 3]
    steps += [history.transcribe, history.remove, history.restore]
    for _ in range(25):
        history.rng.choice([*steps, history.damage_record, history.damage_clip])()
        history.check()
