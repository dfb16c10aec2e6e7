"""Taking planned clips out of a recording in one pass, and encoding them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smd_core.audio.blocks import Block, Floats
from smd_core.audio.mix import resample
from smd_core.formats import AudioFormat
from smd_core.spans import Span

QUIETEST = 1e-12  # as power: the level of digital silence is given as -120 dBFS


class Layout(NamedTuple):
    sample_rate: int
    channels: int
    bits: int | None


class Excerpt(NamedTuple):
    """A clip's audio, which must be read before the next. `span` starts on its first frame."""

    span: Span
    layout: Layout
    arrays: Iterator[Floats]


class Encoded(NamedTuple):
    """`seconds` were taken from the source, and gave `frames` at an RMS `level` in dBFS."""

    seconds: float
    frames: int
    level: float


def excerpts(blocks: Iterable[Block], clips: Sequence[Span]) -> Iterator[Excerpt]:
    """Each clip's frames. One file holds one layout, so a change of layout divides a clip."""
    for (span, layout), parts in groupby(_parts(blocks, clips), lambda part: part[:2]):
        yield Excerpt(span, layout, (part[2] for part in parts))


def encode(excerpt: Excerpt, path: Path, format: AudioFormat, sample_rate: int) -> Encoded:
    source_rate, channels, bits = excerpt.layout
    taken = frames = 0
    energy = 0.0

    def counted() -> Iterator[Floats]:
        nonlocal taken
        for array in excerpt.arrays:
            taken += len(array)
            yield array

    with format.write(path, sample_rate, channels, bits) as write:
        for array in resample(counted(), source_rate, sample_rate):
            write(array)
            frames += len(array)
            flat = array.ravel(order="K")
            energy += float(np.dot(flat, flat))
    power = max(energy / max(frames * channels, 1), QUIETEST)
    return Encoded(taken / source_rate, frames, 10 * math.log10(power))


def _parts(blocks: Iterable[Block], clips: Sequence[Span]) -> Iterator[tuple[Span, Layout, Floats]]:
    waiting = iter(clips)
    clip = next(waiting, None)
    since = 0.0  # when this layout began
    for layout, run in groupby(blocks, lambda b: Layout(b.sample_rate, b.samples.shape[1], b.bits)):
        rate, position = layout.sample_rate, 0
        for block in run:
            stop = position + len(block.samples)
            while clip:
                first, last = (max(0, _frame(t - since, rate)) for t in (clip.start, clip.end))
                if max(first, position) < min(last, stop):
                    frames = block.samples[max(0, first - position) : last - position]
                    yield replace(clip, start=since + first / rate), layout, frames
                if last > stop:
                    break
                clip = next(waiting, None)
            if not clip:
                return
            position = stop
        since += position / rate


def _frame(seconds: float, rate: int) -> int:
    """Halves always go up, so that a clip's frames do not depend on where it lies."""
    return math.floor(seconds * rate + 0.501)
