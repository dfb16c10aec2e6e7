"""A short plugin for each hook. Load them with `--plugin examples/every_hook.py`.

docs/reference/hooks.md has the contracts, and smd-ctc, beside this file, is an aligner.
"""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

import smd_core as smd


@smd.feature(columns=["rms"])
def rms(chunk: smd.Chunk) -> np.ndarray:
    """The RMS of each window, from one running sum."""
    starts, stops = np.array(chunk.windows()) - chunk.offset
    energy = np.cumulative_sum(chunk.samples**2, dtype=float, include_initial=True)
    return np.sqrt((energy[stops] - energy[starts]) / (stops - starts))


@smd.hookimpl
def smd_features():
    return {"rms": rms}


class Widest:
    """Keep the columns that vary most."""

    def __init__(self, *, keep: int = 10):
        self.keep = keep

    def fit(self, rows, labels):
        self.kept_ = np.argsort(-rows.var(axis=0))[: self.keep]
        return self

    def transform(self, rows):
        return rows[:, self.kept_]


@smd.hookimpl
def smd_selectors():
    return {"widest": Widest}


@dataclass
class Forest(smd.SklearnClassifier):
    """A random forest."""

    trees: int = 50

    def build(self):
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(self.trees)


@smd.hookimpl
def smd_classifiers():
    return {"forest": Forest}


def sticky(probabilities, timing: smd.Timing, *, sure: float = 0.8):
    """Keep the label until another is sure."""
    label = None
    for block in probabilities:
        labels = []
        for cell in block:
            if label is None or cell.max() >= sure:
                label = cell.argmax()
            labels.append(label)
        yield np.array(labels)


@smd.hookimpl
def smd_smoothers():
    return {"sticky": sticky}


@contextmanager
def read_pcm(path: Path, *, sample_rate: int = 16000):
    """Headerless 16-bit mono PCM."""
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(1 << 16), b"")
        frames = (np.frombuffer(piece, "<i2")[:, None] / np.float32(1 << 15) for piece in pieces)
        yield smd.Audio(smd.Block(samples, sample_rate, bits=16) for samples in frames)


@smd.hookimpl
def smd_readers():
    def accepts(source):
        return isinstance(source, Path) and source.suffix == ".s16"

    return {"s16": smd.Reader(read_pcm, accepts, suffixes=[".s16"])}


def edit_list(spans, recording):
    """MPlayer's edit decision list, which skips everything but speech."""
    for span in spans:
        if span.label != "speech":
            yield f"{span.start:.2f} {span.end:.2f} 0\n"


@smd.hookimpl
def smd_writers():
    return {"edl": smd.LabelFormat(".edl", edit_list)}


def peak(clip: smd.Clip, samples: np.ndarray) -> dict[str, float]:
    """The highest sample."""
    return {"peak": float(np.abs(samples).max())}


@smd.hookimpl
def smd_measures():
    return {"peak": peak}


def rank(corpus: smd.Corpus) -> dict[str, dict[str, int]]:
    """Each clip's place by length."""
    clips = sorted(corpus, key=lambda clip: clip.duration)
    return {clip.id: {"rank": place} for place, clip in enumerate(clips)}


def highest_sample(clip: smd.Clip, samples: np.ndarray) -> np.ndarray:
    return np.abs(samples).max(keepdims=True)


@smd.sketches(highest_sample)
def loudest(corpus: smd.Corpus, changed=()) -> dict[str, dict[str, bool]]:
    """Whether a clip has the highest peak of its recording."""
    columns = {}
    for clips in map(corpus.clips_of, changed):
        peaks = {clip.id: corpus.sketch(highest_sample, clip)[0] for clip in clips}
        highest = max(peaks.values())
        columns |= {id: {"loudest": peak == highest} for id, peak in peaks.items()}
    return columns


@smd.hookimpl
def smd_steps():
    return {"rank": rank, "loudest": loudest}


def pyannote(tape: smd.Tape, timeline: smd.Timeline):
    """pyannote's community-1, which needs a Hugging Face token."""
    import torch
    from pyannote.audio import Pipeline

    model = Pipeline.from_pretrained("pyannote/speaker-diarization-community-1")
    audio = {"waveform": torch.tensor(tape.read())[None], "sample_rate": tape.sample_rate}
    for turn, speaker in model(audio).speaker_diarization:
        yield smd.Span(turn.start, turn.end, speaker)


@smd.hookimpl
def smd_diarizers():
    return {"pyannote": pyannote}


def by_speaker(job: smd.ExportJob):
    """Each speaker has a folder, with a WAV file and a .lab file for each clip."""
    for split in job.splits:
        for row in job.write_clips(split, lambda row: smd.label_folder(row.get("speaker") or "")):
            lab = PurePosixPath(row["path"]).with_suffix(".lab")
            job.write_text(f"{job.folder(split)}{lab}", [row["text"]])


@smd.hookimpl
def smd_layouts():
    return {"mfa": smd.Layout(by_speaker, needs=["text"], audio_format="wav")}
