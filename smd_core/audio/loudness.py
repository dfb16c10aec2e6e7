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
_ROW = 32  # samples that the filter takes at once

# By channel count, in the order of WAV files. Loudspeakers from 60 to 120 degrees to the side count
# more, and the LFE not at all. The rear ones of 6.1 and 7.1 stand further back than that.
_CHANNEL_WEIGHTS = {
    4: (1, 1, 1.41, 1.41),
    5: (1, 1, 1, 1.41, 1.41),
    6: (1, 1, 1, 0, 1.41, 1.41),
    7: (1, 1, 1, 0, 1, 1.41, 1.41),
    8: (1, 1, 1, 0, 1, 1, 1.41, 1.41),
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
    """Apply the K-weighting filter by matrix products, as scipy.signal is slow to import."""
    direct, to_state, from_state, carries = _row_filter(sample_rate)
    rows = np.zeros((-(-len(samples) // _ROW), _ROW), np.float32)
    rows.ravel()[: len(samples)] = samples
    states = rows @ to_state
    for power, carry in enumerate(carries):  # each pass doubles the rows that a state recalls
        states[2**power :] += states[: -(2**power)] @ carry
    filtered = rows @ direct
    filtered[1:] += np.matmul(states[:-1], from_state, out=rows[1:])
    return np.ravel(filtered)


@functools.cache
def _row_filter(sample_rate: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Matrices from a row to its output, from a row to the state after it, from a state to the
    next row's output, and from a state to that 1, 2, 4... rows later."""
    a, b, c, d = _state_space(sample_rate)
    powers = np.array([np.linalg.matrix_power(a, count) for count in range(_ROW)])
    response = np.r_[d, c @ powers @ b]
    lags = np.arange(_ROW) - np.arange(_ROW)[:, None]
    passes = range(int(_MEMORY * sample_rate / _ROW).bit_length())
    carries = np.array([np.linalg.matrix_power(a, _ROW * 2**power).T for power in passes])
    matrices = np.triu(response[lags]), powers[::-1] @ b, (c @ powers).T, carries
    # Rounding removes values so small that they would slow the arithmetic down.
    direct, to_state, from_state, carries = (m.round(12).astype(np.float32) for m in matrices)
    return direct, to_state, from_state, carries


def _state_space(sample_rate: int) -> tuple[Floats, Floats, Floats, float]:
    """A shelf and then a high-pass, which at 48 kHz have the standard's coefficients."""
    a, b, c, d = np.zeros((4, 4)), np.zeros(4), np.zeros(4), 1.0
    shelf_k, pass_k = np.tan(
        np.pi * np.minimum(np.array([1681.9745, 38.13547]) / sample_rate, 0.45)
    )
    shelf_q, pass_q, gain = 0.70717524, 0.50032704, 10 ** (3.9998439 / 20)
    sections = (
        (shelf_k, shelf_q, gain, gain**0.49966677 / shelf_q, 1.0),
        (pass_k, pass_q, 1 + pass_k / pass_q + pass_k**2, 0.0, 0.0),
    )
    # Each is (high s² + middle s + low) / (s² + s / q + 1), with s in units of k.
    for first, (k, q, high, middle, low) in zip((0, 2), sections, strict=True):
        own = slice(first, first + 2)
        a[first], b[first] = k * c, k * d
        a[own, own] = [[-k / q, -k], [k, 0]]
        c, d = high * c, high * d
        c[own] = middle - high / q, low - high
    inverse = np.linalg.inv(np.eye(4) - a)  # the bilinear transform
    return inverse @ (np.eye(4) + a), 2 * inverse @ b, c @ inverse, float(d + c @ inverse @ b)
