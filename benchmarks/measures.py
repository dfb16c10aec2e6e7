"""How accurate the built-in measures are and what they cost, as Markdown.

    python benchmarks/measures.py ../shared [--only SECTION]...

The folder holds data/talk, data/esc10_fold5 and data/gtzan. Needs the ffmpeg program.
"""

import argparse
import re
import subprocess
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from accuracy import table
from speed import FFMPEG, HOUR, audio, measure
from threadpoolctl import threadpool_limits

import smd_core as smd
from smd_core.corpus.measures import Measures
from smd_core.registry import Step, as_registry

NAMES = ("snr", "bandwidth", "loudness", "clipping", "speech_ratio", "music")
RATE = 16000
CLEAN = "news1"  # a studio recording, whose own noise is far below any that is added
STEADY = 6  # dB between a steady noise's loudest and quietest tenth of a second, at most


@cache
def talk(data: Path, name: str) -> list[tuple[smd.Clip, np.ndarray]]:
    """The clips of speech in one recording, with their samples."""
    limits = {"min_duration": 3, "max_duration": 15, "sample_rate": RATE}
    clips = smd.export_clips(data / f"talk/{name}.opus", name, labels=["speech"], **limits)
    return [(clip, clip.samples()[:, 0]) for clip in clips]


@cache
def measures(*names: str) -> Measures:
    return Measures([Step(name, {}) for name in names], as_registry())


def value(name: str, clip: smd.Clip, samples: np.ndarray) -> float:
    return measures(name).columns(clip, samples.astype(np.float32))[name]


def mixed(speech: np.ndarray, other: np.ndarray, decibels: float) -> np.ndarray:
    other = np.resize(other, len(speech))
    return speech + other * speech.std() / other.std() * 10 ** (-decibels / 20)


def snr(data: Path) -> None:
    kinds = {"steady": [], "unsteady": []}
    for path in sorted(data.glob("esc10_fold5/noise/*")):
        noise, _ = soundfile.read(path, dtype="float32")
        tenths = noise[: len(noise) // 50 * 50].reshape(50, -1).var(axis=1)
        is_steady = tenths.max() < tenths.min() * 10 ** (STEADY / 10)
        kinds["steady" if is_steady else "unsteady"].append(noise)
    rows = []
    for kind, noises in kinds.items():
        for true in 5, 15, 25, 35:
            errors = [
                value("snr", clip, mixed(speech, noises[(5 * first + step) % len(noises)], true))
                - true
                for first, (clip, speech) in enumerate(talk(data, CLEAN))
                for step in range(5)
            ]
            within = f"{np.mean(np.abs(errors) <= 3):.0%}"
            rows.append([f"{len(noises)} {kind}", true, f"{np.median(errors):+.1f}", within])
    table("snr", ["Noises", "True dB", "Median error", "Within 3 dB"], rows)


def loudness(data: Path) -> None:
    errors = []
    for clip, speech in talk(data, CLEAN):
        command = ["ffmpeg", "-nostdin", "-i", clip.path, "-af", "ebur128", "-f", "null", "-"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        expected = float(re.findall(r"I:\s+(\S+) LUFS", report)[-1])
        errors.append(abs(value("loudness", clip, speech) - expected))
    table("loudness", ["Clips", "Largest difference from FFmpeg, LU"], [[len(errors), max(errors)]])


def bandwidth(data: Path) -> None:
    rows = []
    for rate in 8000, 11025:
        found = [
            value("bandwidth", clip, soxr.resample(soxr.resample(speech, RATE, rate), rate, RATE))
            for clip, speech in talk(data, CLEAN)
        ]
        rows.append([rate, min(found), max(found)])
    table("bandwidth", ["Once stored at, Hz", "Lowest", "Highest"], rows)


def clipping(data: Path) -> None:
    rows = []
    for share in 0, 0.002, 0.01, 0.1:
        found = [
            value("clipping", clip, np.clip(speech / np.quantile(np.abs(speech), 1 - share), -1, 1))
            for clip, speech in talk(data, CLEAN)
        ]
        rows.append([f"{number:.4f}" for number in (share, min(found), max(found))])
    table("clipping", ["True share", "Lowest", "Highest"], rows)


def music(data: Path) -> None:
    """Two seconds of music lie under the middle of each clip."""
    pieces = [soundfile.read(path, 2 * RATE)[0] for path in sorted(data.glob("gtzan/music/*"))]
    rows = []
    for under in 10, 20, np.inf:
        found = []
        for (clip, speech), piece in zip(talk(data, CLEAN), pieces, strict=False):
            spoilt, middle = speech.copy(), slice(len(speech) // 2 - RATE, len(speech) // 2 + RATE)
            spoilt[middle] = mixed(speech[middle], piece, under)
            found.append(value("music", clip, spoilt))
        rows.append([f"{under:g}", f"{np.mean(np.array(found) >= 0.2):.0%}"])
    table("music", ["dB under the speech", "Clips with music >= 0.2"], rows)


def cost(data: Path) -> None:
    """F is measured on ten minutes here, less what ffmpeg takes to start."""
    Path("source").symlink_to(data / f"talk/{CLEAN}.opus")
    decode = [*FFMPEG, "-i", audio(600, "mp3"), "-ac", "1", "-ar", "16000", "-f", "null"]
    whole, start = (measure(*decode, "-t", seconds, "-", runs=3).cpu for seconds in (600, 0.1))
    floor = (whole - start) * HOUR / 600
    timeline, clips = smd.segment(data / f"talk/{CLEAN}.opus"), talk(data, CLEAN)
    hours = sum(clip.duration for clip, _ in clips) / HOUR
    rows = []
    for rate in 16000, 24000:
        resampled = [(replace(c, sample_rate=rate), soxr.resample(s, RATE, rate)) for c, s in clips]
        costs = []
        for names in [*zip(NAMES), NAMES]:
            times = []
            for _ in range(5):
                started = time.thread_time()
                for clip, samples in resampled:
                    measures(*names).columns(clip, samples, timeline)
                times.append(time.thread_time() - started)
            costs.append(min(times) / hours / floor)
        rows.append([rate, *costs])
    table(f"F for an hour of mono clips, where F is {floor:.2f} s", ["Hz", *NAMES, "all"], rows)


def main() -> None:
    sections = {one.__name__: one for one in (snr, loudness, bandwidth, clipping, music, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", action="append", choices=sections)
    arguments = parser.parse_args()
    data = arguments.shared.resolve() / "data"
    with tempfile.TemporaryDirectory() as work, chdir(work), threadpool_limits(1):
        for name in arguments.only or sections:
            sections[name](data)


if __name__ == "__main__":
    main()
