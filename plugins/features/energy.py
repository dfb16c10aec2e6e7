"""The energy features of Kacprzak and Ziółko (2013), from untapered 10 ms frames.

A frame's energy is measured about the mean of the window, so a DC offset changes nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt
from numpy.typing import NDArray

import smd_core as smd

FRAME_RATE = 100
SHORTEST = 2 / FRAME_RATE  # holds a whole frame wherever it starts

Doubles = NDArray[np.float64]
Ranges = tuple[NDArray[np.int64], NDArray[np.int64]]


@smd.feature(shortest=SHORTEST)
def lef(chunk: smd.Chunk) -> Doubles:
    """Low-energy frames: the share whose RMS is under half the window's mean. High in speech."""
    rms = np.sqrt(chunk.shared(_energies))
    return _mean(np.heaviside(0.5 * _mean(rms) - rms, 0.0))


@smd.feature(shortest=SHORTEST)
def mler(
    chunk: smd.Chunk,
    *,
    delta: Annotated[float, Gt(0), "a frame is low under this share of the mean energy"] = 0.02,
) -> Doubles:
    """Modified low-energy ratio: the share of frames far under the mean energy. High in speech."""
    energies = chunk.shared(_energies)
    return _mean(np.heaviside(delta * _mean(energies) - energies, 0.5))


@smd.feature(shortest=SHORTEST, context=lambda normalisation: (normalisation / 2,) * 2)
def med(
    chunk: smd.Chunk,
    *,
    normalisation: Annotated[float, Ge(SHORTEST), "seconds that give the mean energy"] = 15.0,
) -> Doubles:
    """Minimum energy density: the quietest frame over the mean energy nearby. Low in speech.

    This is the paper's value times the number of frames in the normalisation window, so one
    threshold serves recordings that are shorter than that window.
    """
    frames = chunk.shared(_frames)
    nearby = frames.within(*chunk.windows(round(normalisation * chunk.sample_rate)))
    power = _range_means(frames.variances + frames.means**2, nearby)
    usual = power - _range_means(frames.means, nearby) ** 2
    least = np.nanmin(chunk.shared(_energies), axis=1)
    density: Doubles = np.divide(least, usual, out=np.zeros_like(least), where=usual > 0)
    return density[:, None]


def med_finds_speech(energies: Iterable[float], mean_energy: float, threshold: float) -> bool:
    """The paper's early exit: `med < threshold`, read only as far as the first quiet frame."""
    if mean_energy == 0:
        return threshold > 0
    limit = threshold * mean_energy
    return any(energy < limit for energy in energies)


@dataclass(frozen=True)
class _Frames:
    """A chunk's whole frames, on a grid that starts with the recording."""

    edges: NDArray[np.int64]
    means: Doubles
    variances: Doubles

    def within(self, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Ranges:
        return self.edges.searchsorted(starts), self.edges.searchsorted(stops, "right") - 1


def _frames(chunk: smd.Chunk) -> _Frames:
    rate = chunk.sample_rate
    numbers = np.arange(chunk.offset * FRAME_RATE // rate, chunk.end * FRAME_RATE // rate + 2)
    edges = numbers * rate // FRAME_RATE
    edges = edges[(chunk.offset <= edges) & (edges <= chunk.end)]
    samples = chunk.samples[edges[0] - chunk.offset : edges[-1] - chunk.offset]
    starts, sizes = edges[:-1] - edges[0], np.diff(edges)
    means = np.add.reduceat(samples, starts) / sizes
    squares = np.repeat(means.astype(samples.dtype), sizes)
    np.square(np.subtract(samples, squares, out=squares), out=squares)
    return _Frames(edges, means, np.add.reduceat(squares, starts) / sizes)


def _energies(chunk: smd.Chunk) -> Doubles:
    """The energy of each frame of each cell's window: cells by frames, padded with NaN."""
    frames = chunk.shared(_frames)
    first, stop = frames.within(*chunk.windows())
    index = first[:, None] + np.arange((stop - first).max())
    means = np.where(index < stop[:, None], frames.means.take(index, mode="clip"), np.nan)
    energies: Doubles = frames.variances.take(index, mode="clip") + (means - _mean(means)) ** 2
    return energies


def _mean(values: Doubles) -> Doubles:
    means: Doubles = np.nanmean(values, axis=1, keepdims=True)
    return means


def _range_means(values: Doubles, ranges: Ranges) -> Doubles:
    # Differences of a running sum would lose a quiet passage after a loud one.
    sums = np.add.reduceat(np.append(values, 0.0), np.column_stack(ranges).ravel())[::2]
    means: Doubles = sums / (ranges[1] - ranges[0])
    return means
