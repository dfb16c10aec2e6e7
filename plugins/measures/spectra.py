"""The spectra that the network for noise and rooms hears."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

FRAME, STEP = 0.032, 0.025  # seconds, so that a bin is about 31 Hz wide at any sample rate
BINS = 256  # those up to 8 kHz
_TILE = 160  # frames at once, which stay in cache


def frame_size(rate: int) -> int:
    return 32 * max(1, round(FRAME * rate / 32))  # a size whose transform is quick


def complex_spectra(samples: smd.Floats, rate: int) -> np.ndarray:
    """Frames by frequencies."""
    size = frame_size(rate)
    frames = sliding_window_view(samples, size)[:: round(STEP * rate)]
    return np.fft.rfft(frames * frame_window(size), norm="ortho")  # a norm keeps single precision


def power_spectra(samples: smd.Floats, rate: int) -> tuple[smd.Floats, smd.Floats]:
    """An even number of frames by `BINS`, and each frame's power above those bins."""
    size, step = frame_size(rate), round(STEP * rate)
    offset = samples.mean() * size**0.5 * np.array([0.5, -0.25], np.float32)  # after a window
    count = ((len(samples) - size) // step + 1) // 2 * 2
    power, above = np.zeros((count, BINS), np.float32), np.zeros(count, np.float32)
    for first in range(0, count, _TILE):
        tile = slice(first, min(first + _TILE, count))
        spectra = complex_spectra(samples[first * step : (tile.stop - 1) * step + size], rate)
        spectra[:, :2] -= offset
        np.abs(spectra[:, :BINS], out=power[tile, : spectra.shape[1]])
        higher = spectra[:, BINS:].view(np.float32)
        above[tile] = np.vecdot(higher, higher)
    return np.square(power, out=power), above


@functools.cache
def frame_window(size: int) -> smd.Floats:
    return np.hanning(size + 1)[:-1].astype(np.float32)
