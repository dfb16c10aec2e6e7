"""A sound as one 32-bit word for each 32 ms, and keys by which to look those words up.

A bit says whether one ripple across the spectrum grows or fades. Ripples follow the partials of
the voice, which survive any codec, and which nobody repeats exactly by saying the words again.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import smd_core as smd

Words = NDArray[np.uint32]

RATE, FRAME, STEP = 4000, 384, 128
WORD_RATE = RATE / STEP
BINS = slice(32, 182)  # 330 to 1,900 Hz, which a telephone line passes
RIPPLES = np.arange(3, 35)  # half periods across the bins; the slowest only tell the colour
SLOPE = np.array([-1, -2, -2, -2, -1, 0, 1, 2, 2, 2, 1], np.float32)
QUIET, AROUND = 10 ** (-25 / 20), 63  # a pause lies this far below the loudest of so many frames
# The bits of one word go together, so a key takes four bits from each of the words at these lags.
LAGS = (-14, 2, -6, 10, -10, 6, -2, 14)
ANCHOR_EVERY = 5  # an anchor has the surest key among so many
TILE, TAPS = 64, 16  # frames that stay in cache; the slow samples that the filter spans
BLANK = 0  # the word where there is nothing to compare

_WINDOW = np.hanning(FRAME).astype(np.float32)
_PHASES = np.linspace(0, np.pi, 2 * (BINS.stop - BINS.start) + 1)[1::2]
# The last row takes the frame's level.
_BASIS = np.cos(np.outer([*RIPPLES, 0], _PHASES)).astype(np.float32)


class Fingerprint(NamedTuple):
    """The words of a sound, and whether each is an anchor: one whose key a copy should keep."""

    words: Words
    anchors: NDArray[np.bool_]


def fingerprint(samples: smd.Floats, sample_rate: int) -> Fingerprint:
    """The fingerprint of mono samples. Word `n` is about the time `n / WORD_RATE`."""
    count = int(len(samples) / sample_rate * WORD_RATE)
    if not count:
        return Fingerprint(np.zeros(0, np.uint32), np.zeros(0, bool))
    frames = sliding_window_view(_padded(_slowed(samples, sample_rate), FRAME // 2), FRAME)[::STEP]
    ripples = np.hstack([_ripples(frames[at : at + TILE]) for at in range(0, count, TILE)])
    ripples = ripples[:, :count]
    levels = ripples[-1]
    ripples = _padded(ripples[:-1] / (_most(levels, 5) + 1e-9), len(SLOPE) // 2)
    slopes = np.correlate(ripples.ravel(), SLOPE, "same").reshape(ripples.shape)
    slopes = slopes[:, len(SLOPE) // 2 :][:, :count]

    bits = np.packbits(np.ascontiguousarray(slopes.T > 0), axis=1, bitorder="little")
    sounding = _most(levels, 7) > QUIET * _most(levels, AROUND)
    words = bits.view("<u4")[:, 0] * sounding

    doubts = (1 / (np.abs(slopes) + 0.005)).reshape(-1, len(LAGS), count).sum(axis=0)
    doubts = _padded(doubts * np.where(sounding, 1, 2), max(LAGS))
    lagged = [row[max(LAGS) + lag :][:count] for row, lag in zip(doubts, LAGS, strict=True)]
    sureness = 1 / (1 + np.sum(lagged, axis=0))
    anchors = sounding & (sureness == _most(sureness, ANCHOR_EVERY))
    anchors[: max(LAGS)] = anchors[-max(LAGS) :] = False  # their keys reach past the sound
    return Fingerprint(words, anchors)


def keys(words: Words) -> Words:
    """A key for each word, made from the second around it."""
    padded, result = _padded(words, max(LAGS)), np.zeros_like(words)
    for bit, lag in enumerate(LAGS):
        result |= padded[max(LAGS) + lag :][: len(words)] & np.uint32(0x01010101 << bit)
    return result


def _ripples(frames: smd.Floats) -> smd.Floats:
    # With a norm, NumPy stays in single precision.
    ripples: smd.Floats = _BASIS @ np.abs(np.fft.rfft(frames * _WINDOW, norm="ortho"))[:, BINS].T
    return ripples


def _slowed(samples: smd.Floats, sample_rate: int) -> smd.Floats:
    """The samples at RATE. For a multiple of it, a short filter takes a third of soxr's time."""
    if sample_rate % RATE:
        resampled: smd.Floats = soxr.resample(samples, sample_rate, RATE)
        return resampled
    first, second = _low_pass(sample_rate // RATE)
    size = len(first)
    blocks = _padded(samples, size)[size // 2 :][: (len(samples) // size + 1) * size]
    blocks = blocks.reshape(-1, size)
    return np.ravel(blocks[:-1] @ first + blocks[1:] @ second)


@functools.cache
def _low_pass(factor: int) -> smd.Floats:
    """Two matrices, which take two blocks of samples to the slow samples in their middle."""
    times = np.arange(2 * TAPS * factor)[:, None] / factor - np.arange(TAPS) - TAPS / 2
    taps = np.sinc(times) * np.cos(np.pi * times / TAPS) * (abs(times) < TAPS / 2) / factor
    return taps.astype(np.float32).reshape(2, -1, TAPS)


def _padded(rows: NDArray[Any], margin: int) -> NDArray[Any]:
    """Zeros at both ends of the last axis. It is quicker than `np.pad`."""
    padded = np.zeros((*rows.shape[:-1], rows.shape[-1] + 2 * margin), rows.dtype)
    padded[..., margin:-margin] = rows
    return padded


def _most(values: smd.Floats, size: int) -> smd.Floats:
    """The greatest of the `size` values around each. SciPy's filter takes long to import."""
    most, width = _padded(values, size // 2), 1
    while width < size:
        shift = min(width, size - width)
        most, width = np.maximum(most[shift:], most[:-shift]), width + shift
    return most
