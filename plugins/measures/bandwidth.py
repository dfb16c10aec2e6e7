"""How high a clip's sound reaches, whatever its sample rate."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

_WINDOW = 0.02  # seconds, at least
_HOP, _FEWEST, _MOST = 0.1, 40, 200  # seconds between windows, and bounds on their number

# A frequency counts if it is near the strongest, or further under it and comes and goes as a voice
# does. So faint hiss above a telephone's band does not count, and the dull end of a voice does.
_STEADY_DEPTH, _VARYING_DEPTH, _VARIATION = 33, 65, 8  # dB
_SKIRT = 15  # dB down a filter's slope at which the band ends
_SMOOTHING = 3  # bins


def bandwidth(clip: smd.Clip, samples: smd.Floats) -> dict[str, int | None]:
    """The highest frequency in Hz that holds sound: about 4,000 for a telephone call."""
    size = 1 << int(_WINDOW * clip.sample_rate).bit_length()
    if len(samples) < size:
        return {"bandwidth": None}
    count = int(np.clip(len(samples) / clip.sample_rate / _HOP, _FEWEST, _MOST))
    starts = np.linspace(0, len(samples) - size, count).astype(int)
    frames = sliding_window_view(samples, size)[starts]
    frames -= frames.mean(axis=1, keepdims=True)
    frames = frames[frames.any(axis=1)]
    if not len(frames):
        return {"bandwidth": None}

    frames *= _window(size)
    powers = np.square(np.abs(np.fft.rfft(frames)))
    bands = sum(powers[:, first : first + 1 - _SMOOTHING or None] for first in range(_SMOOTHING))
    mean, quiet = np.mean(bands, axis=0), np.sort(bands, axis=0)[len(frames) // 4]
    depth = np.where(mean > quiet * 10 ** (_VARIATION / 10), _VARYING_DEPTH, _STEADY_DEPTH)
    highest = np.flatnonzero(mean >= mean.max() * 10 ** (-depth / 10))[-1]
    if highest == len(mean) - 1:
        return {"bandwidth": clip.sample_rate // 2}
    below = np.median(mean[highest * 6 // 10 : highest * 8 // 10 + 1])
    highest = np.flatnonzero(mean[: highest + 1] >= below * 10 ** (-_SKIRT / 10))[-1]
    return {"bandwidth": round(int(highest) * clip.sample_rate / size)}


@functools.cache
def _window(size: int) -> smd.Floats:
    """Its side lobes lie below `_VARYING_DEPTH`."""
    return np.kaiser(size, 9).astype(np.float32)
