"""Undoing a low-cut filter, which tilts the flat tops of clipped sound until they are not seen."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

from .spectra import frame_size

# The Butterworth filters that are tried, as cutoffs in Hz by order. Others act much like these.
_CUTOFFS = {2: (0, 20, 35, 50, 65, 80, 100, 120, 150, 190, 240), 4: (60, 80, 100)}
_LOST = 0.005  # where a filter left less than this of the power, raising it would only raise noise
_MOMENTS = 4  # how many of the loudest frames they are tried on
_TOP, _FLAT = 0.85, 0.23  # a flat moment has this share of its high samples near its peak


def without_low_cut(channel: smd.Floats, rate: int) -> smd.Floats | None:
    """The channel as it was before a low cut, if undoing one flattens its loudest moments."""
    size = frame_size(rate)
    if len(channel) < 2 * size:
        return None
    windows = sliding_window_view(channel, 2 * size)[::size]
    middles = windows[:, size // 2 : -size // 2]
    loudest = np.vecdot(middles, middles).argsort()[-_MOMENTS:]
    inverses = _inverses(2 * size, rate)
    heights = np.abs(_filtered(windows[loudest], inverses[:, None]))
    peaks = heights.max(axis=2, keepdims=True)
    near, high = ((heights > share * peaks).sum(axis=(1, 2)) for share in (_TOP, 0.5))
    flatness = near / (high + 10)
    best = flatness.argmax()  # the first filter is none at all
    return _filtered(windows, inverses[best]).ravel() if best and flatness[best] >= _FLAT else None


def _filtered(windows: smd.Floats, response: np.ndarray) -> smd.Floats:
    """The middle half of each window; the rest lets the filter settle."""
    size = windows.shape[1]
    spectra = np.fft.rfft(windows * _taper(size), norm="ortho") * response
    return np.fft.irfft(spectra, norm="ortho")[..., size // 4 : -size // 4]


@functools.cache
def _inverses(size: int, rate: int) -> np.ndarray:
    """Filters by frequencies."""
    s, responses = 1j * np.fft.rfftfreq(size, 1 / rate).clip(0.001)[:, None], []
    for order, cutoffs in _CUTOFFS.items():
        poles = 1j * np.exp(1j * np.pi * (np.arange(order) + 0.5) / order)
        responses += [np.prod(s / (s - cutoff * poles), axis=1) for cutoff in cutoffs]
    return np.asarray(np.conj(responses) / (np.abs(responses) ** 2 + _LOST), np.complex64)


@functools.cache
def _taper(size: int) -> smd.Floats:
    return np.minimum(2 * np.hanning(size), 1).astype(np.float32)
