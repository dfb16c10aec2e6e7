"""From a reader's blocks to one mono stream at one rate."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from math import prod

import numpy as np

from smd_core.audio.blocks import Block, Floats
from smd_core.errors import InputError

# Polarity is judged for each step of this many seconds, from this many frames.
POLARITY_STEP = 0.125
POLARITY_PROBES = 128
# The first two channels count as opposed when their mean keeps less than this share of their power.
CANCELLED = 0.05


def mono(blocks: Iterable[Block], sample_rate: int, channel: int | None = None) -> Iterator[Floats]:
    """Mix down, or pick `channel` (from 0), and resample. Block sizes do not change the result."""
    for index, ((rate, channels), run) in enumerate(groupby(blocks, _layout)):
        arrays = (block.samples for block in run)
        if channels == 1 and (channel is None or index > 0):  # a mono stretch is on every channel
            mixed: Iterator[Floats] = (samples[:, 0] for samples in arrays)
        elif channel is None:
            mixed = _mix_down(arrays, rate)
        else:
            mixed = (pick_channel(samples, channel) for samples in arrays)
        yield from resample(mixed, rate, sample_rate)


def pick_channel(samples: Floats, channel: int) -> Floats:
    """One column of frames by channels."""
    count = samples.shape[1]
    if not 0 <= channel < count:
        present = "only channel 0" if count == 1 else f"channels 0 to {count - 1}"
        raise InputError(f"there is no channel {channel}: the audio has {present}")
    return samples[:, channel]


class Resampler:
    """Resamples float32 audio piece by piece: frames, or frames by channels."""

    def __init__(self, rate: int, new_rate: int, channels: int) -> None:
        self._stream = None
        self._nothing: Floats = np.zeros((0, channels), np.float32)
        if rate != new_rate:
            import soxr

            self._stream = soxr.ResampleStream(rate, new_rate, channels)

    def push(self, frames: Floats, *, last: bool = False) -> Floats:
        self._nothing = frames[:0]
        return self._stream.resample_chunk(frames, last) if self._stream else frames

    def flush(self) -> Floats:
        """The frames that the filter still holds."""
        return self.push(self._nothing, last=True)


def resample(arrays: Iterable[Floats], rate: int, new_rate: int) -> Iterator[Floats]:
    """Resample a whole stream of frames, or of frames by channels."""
    resampler = None
    for frames in arrays:
        resampler = resampler or Resampler(rate, new_rate, prod(frames.shape[1:]))
        if len(ready := resampler.push(frames)):
            yield ready
    if resampler and len(rest := resampler.flush()):
        yield rest


def _layout(block: Block) -> tuple[int, int]:
    return block.sample_rate, block.samples.shape[1]


def _mix_down(arrays: Iterable[Floats], rate: int) -> Iterator[Floats]:
    """The mean of the channels, with the second inverted while it would cancel the first."""
    stride = max(1, int(rate * POLARITY_STEP / POLARITY_PROBES))
    step = stride * POLARITY_PROBES
    opposed = False
    for frames in _whole_steps(arrays, step):
        left, right, *others = frames.T
        mixed = left + right
        probes = (
            frames[::stride].T[:2].reshape(2, -1, min(POLARITY_PROBES, -(-len(left) // stride)))
        )
        powers = np.vecdot(probes, probes).sum(axis=0).tolist()
        products = np.vecdot(probes[0], probes[1]).tolist()
        for index, (power, product) in enumerate(zip(powers, products, strict=True)):
            opposed = product <= 0 if opposed else power + 2 * product < 2 * CANCELLED * power
            if opposed:
                part = slice(index * step, (index + 1) * step)
                mixed[part] = left[part] - right[part]
        for other in others:
            mixed += other
        mixed *= 1 / frames.shape[1]
        yield mixed


def _whole_steps(arrays: Iterable[Floats], step: int) -> Iterator[Floats]:
    """Regroup frames into arrays of a multiple of `step` frames, and then the remainder."""
    held = None
    for frames in arrays:
        if held is not None:
            missing = step - len(held)
            held, frames = np.concatenate([held, frames[:missing]]), frames[missing:]
            if len(held) < step:
                continue
            yield held
        whole = len(frames) - len(frames) % step
        if whole:
            yield frames[:whole]
        held = frames[whole:] if whole < len(frames) else None
    if held is not None:
        yield held


def mixed_down(frames: Floats, sample_rate: int) -> Floats:
    """The mono samples of frames by channels that are all in memory."""
    if frames.shape[1] == 1:
        return frames[:, 0]
    return np.concatenate(list(mono([Block(frames, sample_rate)], sample_rate)))
