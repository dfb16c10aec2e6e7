"""How accurate the built-in measures are and what they cost, as Markdown.

    python benchmarks/measures.py ../shared [--only SECTION]... [--rooms FOLDER]

The folder holds data/talk, data/esc10_fold5 and data/gtzan. Needs the ffmpeg program, and
pyroomacoustics for the section reverberation.
"""

import argparse
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from accuracy import table
from scipy import signal, stats
from speed import FFMPEG, HOUR, audio, measure
from threadpoolctl import threadpool_limits

import smd_core as smd
from smd_core.corpus.measures import Measures
from smd_core.registry import Step, as_registry

NAMES = ("snr", "reverberation", "bandwidth", "loudness", "clipping", "speech_ratio", "music")
RATE = 16000
CLEAN = "news1"  # a studio recording, whose own noise is far below any that is added
STEADY = 6  # dB between a steady noise's loudest and quietest tenth of a second, at most
STORED = (  # FFmpeg's format and options
    *("wav", "mp3 -b:a 128k", "opus -b:a 64k", "opus -b:a 32k"),
    *("mp3 -b:a 128k -af highpass=80", "opus -b:a 64k -application voip"),
)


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


def gated(samples: np.ndarray, noise: float) -> np.ndarray:
    """After FFmpeg's noise gate, which opens 8 dB over the noise's RMS."""
    gate = f"agate=threshold={2.5 * noise}:range=0.001:ratio=100:attack=2:release=60"
    return through(samples, "-af", gate, "-f", "wav")


def through(samples: np.ndarray, *output: str, rate: int = RATE) -> np.ndarray:
    """The samples after FFmpeg has written them with these options."""
    soundfile.write("in.wav", samples, rate, "FLOAT")
    subprocess.run([*FFMPEG, "-i", "in.wav", *output, "stored"], check=True)
    result, stored_rate = soundfile.read("stored")
    return soxr.resample(result, stored_rate, RATE)


def snr(data: Path) -> None:
    """Each noise lies under one clip, and passing ones under 1 to 4 s of it."""
    random, clips, errors = np.random.default_rng(0), talk(data, CLEAN), defaultdict(list)
    for path in sorted(data.glob("esc10_fold5/noise/*")):
        noise, _ = soundfile.read(path, dtype="float32")
        tenths = noise[: len(noise) // 50 * 50].reshape(50, -1).var(axis=1)
        is_steady = bool(tenths.max() < tenths.min() * 10 ** (STEADY / 10))
        loudest = np.roll(noise, RATE // 4 - tenths.argmax() * len(noise) // 50)
        for kind in (
            ["steady", "gated"] * 4 * is_steady + ["uneven"] * (not is_steady) + ["passing"]
        ):
            (clip, speech), true = clips[random.integers(len(clips))], random.uniform(5, 25)
            added = noise
            if kind == "passing":
                size = min(int(random.uniform(1, 4) * RATE), len(speech) // 2)
                start = random.integers(len(speech) - size)
                added = np.pad(loudest[:size], (start, len(speech) - size - start))
            mixture = mixed(speech, added, true)
            if kind == "gated":
                mixture = gated(mixture, (mixture - speech).std())
            errors[kind].append(value("snr", clip, mixture) - true)
    rows = [
        [kind, len(found), f"{np.median(found):+.1f}", f"{np.mean(np.abs(found) <= 4):.0%}"]
        for kind, found in errors.items()
    ]
    table("snr from 5 to 25 dB", ["Noise", "Mixtures", "Median error", "Within 4 dB"], rows)


def simulated_rooms(count: int) -> Iterator[np.ndarray]:
    """Boxes by the image method, with a microphone from 20 cm to 3 m from the mouth."""
    import pyroomacoustics

    random = np.random.default_rng(0)
    for _ in range(count):
        size, seconds = random.uniform([3, 3, 2.4], [9, 7, 3.5]), random.uniform(0.18, 1)
        absorption, order = pyroomacoustics.inverse_sabine(seconds, size)
        walls = pyroomacoustics.Material(absorption)
        room = pyroomacoustics.ShoeBox(
            size, RATE, materials=walls, max_order=min(order, 50), use_rand_ism=True
        )
        mouth, aim = random.uniform(0.5, size - 0.5, (2, 3))
        reach = min(1, 0.2 * 15 ** random.random() / np.linalg.norm(aim - mouth))
        room.add_source(mouth).add_microphone(mouth + reach * (aim - mouth)).compute_rir()
        yield room.rir[0][0]


def reverberation(data: Path, measured: Path | None = None) -> None:
    """The truth is C50 over the whole band. Each room gets one clip."""
    kinds, clips, rows = {"simulated": simulated_rooms(60)}, talk(data, CLEAN), []
    if measured:
        files = (soundfile.read(path, always_2d=True) for path in sorted(measured.rglob("*.wav")))
        kinds["measured"] = (soxr.resample(frames[:, 0], rate, RATE) for frames, rate in files)
    for kind, responses in kinds.items():
        pairs = []
        for response, (clip, speech) in zip(responses, cycle(clips)):
            onset = np.argmax(np.abs(response) > np.abs(response).max() / 10)
            early, late = (part @ part for part in np.split(response, [onset + RATE // 20]))
            heard = signal.fftconvolve(speech, response)[: len(speech)]
            pairs.append((10 * np.log10(late / early), value("reverberation", clip, heard)))
        true, found = np.transpose(pairs)
        ranking = stats.spearmanr(true, found).statistic
        rows.append([kind, len(pairs), ranking, np.median(np.abs(found - true))])
    table("reverberation", ["Rooms", "Count", "Rank correlation", "Median error, dB"], rows)


def loudness(data: Path) -> None:
    errors = []
    for clip, speech in talk(data, CLEAN):
        command = ["ffmpeg", "-nostdin", "-i", clip.path, "-af", "ebur128", "-f", "null", "-"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        expected = float(re.findall(r"I:\s+(\S+) LUFS", report)[-1])
        errors.append(abs(value("loudness", clip, speech) - expected))
    table("loudness", ["Clips", "Largest difference from FFmpeg, LU"], [[len(errors), max(errors)]])


def bandwidth(data: Path) -> None:
    ways = {
        "well": lambda call: soxr.resample(call, 8000, RATE),
        "by repeating samples": lambda call: call.repeat(2),
        "by straight lines": lambda call: np.convolve(call.repeat(2), [0.5, 0.5]),
    }
    rows = []
    for way, upsampled in ways.items():
        found = [
            value("bandwidth", clip, upsampled(soxr.resample(speech, RATE, 8000)))
            for clip, speech in talk(data, CLEAN)
        ]
        rows.append([way, min(found), max(found)])
    table("bandwidth", ["Upsampled from 8 kHz", "Lowest", "Highest"], rows)


def clipping(data: Path) -> None:
    """Clips are overdriven at 48 kHz, turned down, stored, and measured at 16 kHz."""
    clips, rows = talk(data, CLEAN)[:20], []
    loud = [soxr.resample(speech, RATE, 48000) for _, speech in clips]
    ends = np.cumsum([len(speech) for _, speech in clips])
    for way in STORED:
        for share in 0, 0.002, 0.01, 0.05, 0.2:
            cut = [np.clip(one / np.quantile(np.abs(one), 1 - share), -1, 1) / 2 for one in loud]
            stored = through(np.concatenate(cut), "-f", *way.split(), rate=48000)
            parts = zip(clips, np.split(stored, ends[:-1]), strict=True)
            found = np.array([value("clipping", clip, part) for (clip, _), part in parts])
            seen = f"{np.mean(found >= 0.001):.0%}"
            rows.append([way, f"{share:g}", f"{np.median(found):.4f}", seen])
    table("clipping", ["Stored as", "True share", "Median", "At least 0.001"], rows)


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
    each = snr, reverberation, loudness, bandwidth, clipping, music, cost
    sections = {one.__name__: one for one in each}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", action="append", choices=sections)
    parser.add_argument("--rooms", type=Path, help="a folder of measured impulse responses")
    arguments = parser.parse_args()
    rooms = arguments.rooms and arguments.rooms.resolve()
    sections["reverberation"] = partial(reverberation, measured=rooms)
    data = arguments.shared.resolve() / "data"
    with tempfile.TemporaryDirectory() as work, chdir(work), threadpool_limits(1):
        for name in arguments.only or sections:
            sections[name](data)


if __name__ == "__main__":
    main()
