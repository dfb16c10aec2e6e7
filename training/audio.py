"""The gathered audio: 16 kHz mono files at WORK/audio/SPLIT/KIND/SOURCE/NAME.wav."""

from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soundfile
from numpy.random import Generator
from numpy.typing import NDArray

Samples = NDArray[np.float32]

RATE = 16000
SPLITS = ("train", "validation")
BLOCK = RATE // 100


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def rms(samples: Samples) -> float:
    return float(np.sqrt(samples @ samples / len(samples))) + 1e-9


def tighten(samples: Samples, *, below: float, pause: float) -> Samples:
    """Drop the quiet ends, and shorten to `pause` seconds what is `below` dB under the mean."""
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
    levels = blocks.std(axis=1)
    if not levels.any():
        return samples[:0]
    loud = np.flatnonzero(levels > rms(levels) * gain(-below))
    reach = round(pause * RATE / BLOCK / 2)
    keep = np.zeros(len(blocks), dtype=bool)
    for offset in range(-reach, reach + 1):
        keep[np.clip(loud + offset, max(loud[0] - 3, 0), len(blocks) - 1)] = True
    keep[loud[-1] + 12 :] = False  # a word's decay is longer than its onset
    return blocks[keep].ravel()


def sounding(samples: Samples, below: float = 20) -> tuple[int, int]:
    """Where the sound first and last comes within `below` dB of its mean."""
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
    power = np.einsum("ij,ij->i", blocks, blocks)
    loud = np.flatnonzero(power >= power.mean() * gain(-below) ** 2)
    return int(loud[0]) * BLOCK, int(loud[-1] + 1) * BLOCK


def room_tone(samples: Samples, size: int, random: Generator) -> Samples:
    """Noise like the quietest moment of `samples`, to fill a pause with."""
    moments = samples[: len(samples) // 640 * 640].reshape(-1, 640)
    room = moments[moments.std(axis=1).argmin()]
    spectrum = np.interp(np.linspace(0, 320, 4097), range(321), np.abs(np.fft.rfft(room)))
    tone = np.fft.irfft(spectrum * np.exp(2j * np.pi * random.random(4097))).astype(np.float32)
    return np.resize(tone, size) * (min(rms(room), 0.03 * rms(samples)) / rms(tone))


def save(samples: Samples, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples * (0.9 / np.abs(samples).max()), RATE, subtype="PCM_16")


def decode(file: Path | BinaryIO, seconds: float) -> Samples:
    resampler = av.AudioResampler("flt", "mono", RATE, frame_size=RATE // 10)
    blocks = [np.zeros(0, np.float32)]
    with av.open(file, "r", metadata_errors="ignore") as container:
        packets = (packet for packet in container.demux(audio=0) if packet.size)
        for frame in (frame for packet in packets for frame in packet.decode()):
            frame.pts = None
            blocks += [block.to_ndarray()[0] for block in resampler.resample(frame)]
            if len(blocks) > seconds * 10:
                break
    blocks += [block.to_ndarray()[0] for block in resampler.resample(None)]
    return np.concatenate(blocks)
