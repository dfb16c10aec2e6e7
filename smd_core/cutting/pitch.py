"""A cheap pitch track: the autocorrelation of the voice's lowest harmonics (Boersma, 1993)."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats
from smd_core.audio.tape import Tape
from smd_core.engine.levels import FRAME_RATE

SEMITONES = np.arange(0, 36, 0.5)  # the pitches that are tried, above _LOWEST
_LOWEST = 62.5  # Hz
_RATE = 4000  # Hz, roughly, that the audio is thinned to
_BAND = np.arange(60, 1000, 15.0)  # Hz
_WINDOW = 0.048  # seconds
_OCTAVE_COST = 0.1  # a period's multiples correlate as well as the period does
_VOICED = 0.3  # the least correlation
_AT_ONCE = 3000  # frames of 10 ms


def pitches(tape: Tape, frames: NDArray[np.int64]) -> Floats:
    """The pitch in semitones at each of the sorted `frames`, or NaN where there is no voice."""
    factor = max(1, tape.sample_rate // _RATE)
    rate = tape.sample_rate / factor
    spectrum, correlation = _matrices(rate)
    size = len(spectrum)
    found = [np.zeros(0)]
    for batch in np.split(frames, np.flatnonzero(np.diff(frames // _AT_ONCE)) + 1):
        if not len(batch):
            continue
        start = max(0.0, batch[0] / FRAME_RATE - _WINDOW)
        samples = tape.read(start, batch[-1] / FRAME_RATE + _WINDOW)
        thinned = samples[: len(samples) // factor * factor].reshape(-1, factor)
        thinned = np.pad(thinned @ np.ones(factor, np.float32), size)
        firsts = np.rint(((batch + 0.5) / FRAME_RATE - start) * rate).astype(int) + size // 2
        parts = np.square(sliding_window_view(thinned, size)[firsts] @ spectrum)
        magnitudes = np.sqrt(parts[:, : len(_BAND)] + parts[:, len(_BAND) :])
        magnitudes /= magnitudes.sum(axis=1, keepdims=True) + 1e-30
        scores = magnitudes @ correlation
        best = (scores + (_OCTAVE_COST / 12 * SEMITONES).astype(np.float32)).argmax(axis=1)
        voiced = (scores[np.arange(len(best)), best] > _VOICED) & (best < len(SEMITONES) - 1)
        found.append(np.where(voiced, SEMITONES[best], np.nan))
    return np.concatenate(found)


@functools.cache
def _matrices(rate: float) -> tuple[Floats, Floats]:
    """From a window to its spectrum's two parts, and from their magnitudes to its correlations."""
    window = np.hanning(round(_WINDOW * rate))
    phases = 2 * np.pi * np.outer(np.arange(len(window)) / rate, _BAND)
    spectrum = window[:, None] * np.hstack([np.cos(phases), np.sin(phases)])
    periods = 1 / (_LOWEST * 2 ** (SEMITONES / 12))
    own = np.correlate(window, window, "full")[len(window) - 1 :]
    taper = np.interp(periods * rate, range(len(own)), own / own[0])
    correlation = np.cos(2 * np.pi * np.outer(_BAND, periods)) / taper
    return spectrum.astype(np.float32), correlation.astype(np.float32)
