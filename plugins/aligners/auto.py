"""The built-in aligner: a small network that hears the letters a to z in any language."""

import string
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

from ..networks import RATE, session

WEIGHTS = Path(__file__).with_name("letters.onnx")
FRAME, HOP, BANDS = 400, 240, 64  # the network gives a row for every second frame
AROUND = 100  # the frames to each side that a band's power is compared with


class Auto:
    """A small network that hears romanised letters in any language."""

    alphabet = string.ascii_lowercase
    sample_rate = RATE
    step = 2 * HOP / RATE

    def hear(self, samples: smd.Floats) -> smd.Floats:
        levels = relative_levels(band_power(samples))
        letters: smd.Floats = session(WEIGHTS).run(None, {"levels": levels[None]})[0][0]
        return letters


def _triangles() -> smd.Floats:
    """Bands from 60 Hz to 7.6 kHz, spaced like mels: frequencies by bands."""
    hertz = np.fft.rfftfreq(FRAME, 1 / RATE)
    edges = np.geomspace(60 + 900, 7600 + 900, BANDS + 2) - 900
    weights = np.stack([np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)], 1)
    return np.asarray(weights / weights.sum(0), np.float32)


_TRIANGLES = _triangles()
_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def band_power(samples: smd.Floats) -> smd.Floats:
    """Frames by bands. The number of frames is even."""
    margin = (FRAME - HOP) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % (2 * HOP)))
    # With a norm, NumPy stays in single precision.
    spectra = np.fft.rfft(sliding_window_view(padded, FRAME)[::HOP] * _WINDOW, norm="ortho")
    power: smd.Floats = np.square(np.abs(spectra)) @ _TRIANGLES
    return power


def relative_levels(power: smd.Floats) -> smd.Floats:
    """The network's input: each band against its mean nearby, so gain and tone do not matter."""
    padded = np.pad(power, ((AROUND + 1, AROUND), (0, 0)), mode="symmetric")
    sums = padded.cumsum(axis=0, dtype=np.float64)
    mean = (sums[2 * AROUND + 1 :] - sums[: len(power)]).astype(np.float32) / (2 * AROUND + 1)
    # A band that a codec or a telephone line has emptied stays empty.
    floor = 1e-5 * mean.mean(axis=1, keepdims=True) + 1e-12
    levels: smd.Floats = np.log(power / (mean + floor) + np.float32(2e-4)) / 3 + 1
    return levels
