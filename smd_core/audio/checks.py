"""What is checked of every reader's output."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from smd_core.audio.blocks import Block, Damage
from smd_core.errors import InputError

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
MAX_SAMPLE = 2.0**32  # floats on the scale of 32-bit integers are still audio
BURST = 1.0  # damage that is less than this many seconds apart is reported as one


def checked(items: Iterable[Block | Damage]) -> Iterator[Block | Damage]:
    """Check a reader's output, zero invalid samples, and merge damage that is close together.

    Raises `InputError` if there are no samples, or the rate or channels are out of range.
    """
    time = 0.0
    burst: Damage | None = None
    for item in items:
        if isinstance(item, Block):
            _check_layout(item)
            if not len(item.samples):
                continue
            block, damage = _repaired(item, time)
            time += len(block.samples) / block.sample_rate
        else:
            block, damage = None, item
        if burst and (damage.start if damage else time) > burst.end + BURST:
            yield burst
            burst = None
        if damage:
            burst = _merged(burst, damage) if burst else damage
        if block:
            yield block
    if not time:
        raise InputError("none of its audio can be decoded" if burst else "it has no samples")
    if burst:
        yield burst


def _check_layout(block: Block) -> None:
    rate, channels = block.sample_rate, block.samples.shape[1]
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"a sample rate of {rate:,} Hz is outside {MIN_RATE:,} to {MAX_RATE:,} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"it has {channels:,} channels; smd reads 1 to {MAX_CHANNELS}")


def _repaired(block: Block, start: float) -> tuple[Block, Damage | None]:
    """Zero NaNs and the like, which resampling would spread."""
    if block.bits and block.bits <= 24:  # these were integers
        return block, None
    flat = block.samples.ravel(order="K")
    if np.vdot(flat, flat) < MAX_SAMPLE**2:  # much quicker than a look at each sample
        return block, None
    sane = np.abs(block.samples) < MAX_SAMPLE
    times = start + np.flatnonzero(~sane.all(axis=1)) / block.sample_rate
    if not len(times):
        return block, None
    end = float(times[-1]) + 1 / block.sample_rate
    damage = Damage(float(times[0]), end, "samples are NaN or out of range")
    return replace(block, samples=np.where(sane, block.samples, 0)), damage


def _merged(burst: Damage, damage: Damage) -> Damage:
    known = damage.problem in burst.problem
    problem = burst.problem if known else f"{burst.problem}; {damage.problem}"
    return Damage(burst.start, max(burst.end, damage.end), problem)
