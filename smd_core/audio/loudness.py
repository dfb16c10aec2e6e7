"""Integrated loudness, as ITU-R BS.1770 defines it."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from smd_core.audio.blocks import Floats

_OFFSET = -0.691  # makes a 997 Hz tone's loudness equal its level
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET) / 10)
_RELATIVE_GATE = 0.1
_STEP, _STEPS_A_BLOCK = 0.1, 4  # blocks of 400 ms, every 100 ms
_MEMORY = 0.04  # seconds after which the filter's response to a sample has died away

# By channel count, in the order of WAV files. Surrounds count more, and the LFE not at all.
_CHANNEL_WEIGHTS = {
    4: (1, 1, 1.41, 1.41),
    5: (1, 1, 1, 1.41, 1.41),
    6: (1, 1, 1, 0, 1.41, 1.41),
    8: (1, 1, 1, 0, 1.41, 1.41, 1.41, 1.41),
}


def loudness(samples: Floats, sample_rate: int) -> float | None:
    """The loudness in LUFS of frames, or of frames by channels. None if it is under -70.

    Audio that is shorter than the standard's 400 ms counts as one block.
    """
    if not samples.size:
        return None
    channels = samples.reshape(len(samples), -1).T
    weights = _CHANNEL_WEIGHTS.get(len(channels), (1,) * len(channels))
    step = min(round(_STEP * sample_rate), max(1, len(samples) // _STEPS_A_BLOCK))
    powers = np.zeros(len(samples) // step)
    for weight, channel in zip(weights, channels, strict=True):
        steps = _k_weighted(channel, sample_rate)[: len(powers) * step].reshape(-1, step)
        powers += weight * np.vecdot(steps, steps) / step
    blocks = sliding_window_view(powers, min(_STEPS_A_BLOCK, len(powers))).mean(axis=1)
    blocks = blocks[blocks > _ABSOLUTE_GATE]
    if not len(blocks):
        return None
    return _OFFSET + 10 * float(np.log10(blocks[blocks > _RELATIVE_GATE * blocks.mean()].mean()))


def _k_weighted(samples: Floats, sample_rate: int) -> Floats:
    """The standard's filter, applied by overlap-save: importing scipy.signal takes a second."""
    memory = round(_MEMORY * sample_rate)
    size = 1 << (6 * memory).bit_length()
    hop = size - memory
    padded = np.zeros(memory + -(-len(samples) // hop) * hop, np.float32)
    padded[memory : memory + len(samples)] = samples
    spectra = np.fft.rfft(sliding_window_view(padded, size)[::hop])
    spectra *= _response(size, sample_rate)
    return np.fft.irfft(spectra)[:, memory:].ravel()[: len(samples)]


@functools.cache
def _response(size: int, sample_rate: int) -> np.ndarray:
    """A shelf and a high-pass: the analogue filters behind the standard's 48 kHz coefficients."""
    tangents = 1j * np.tan(np.pi * np.fft.rfftfreq(size))
    s = tangents / np.tan(np.pi * 1681.974450955533 / sample_rate)
    gain, q = 10 ** (3.999843853973347 / 20), 0.7071752369554196
    shelf = (gain * s**2 + gain**0.4996667741545416 * s / q + 1) / (s**2 + s / q + 1)
    k, q = np.tan(np.pi * 38.13547087602444 / sample_rate), 0.5003270373238773
    s = tangents / k
    high_pass = (1 + k / q + k**2) * s**2 / (s**2 + s / q + 1)
    return np.asarray(shelf * high_pass, np.complex64)
