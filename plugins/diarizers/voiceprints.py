"""What a small network hears of the voice in each tenth of a second."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import smd_core as smd

from ..networks import session
from .voices import unit

RATE = 16000
FRAME = 640  # long enough to tell a low voice's partials apart
STEP = 400
CELL = 4 * STEP
CELL_RATE = RATE // CELL
REACH = 10  # how many cells to each side the network looks at
TILE_FRAMES, TILE_CELLS = 64, 400  # what is worked on at once, so that it stays in cache
WEIGHTS = Path(__file__).with_name("voiceprints.onnx")

STEADY = 0.8  # the share of neighbouring seconds that are taken to have the same speaker
CAUTION, CAUTION_SECONDS = 2.0, 100  # how little `adapt` changes, and less for short recordings


class Heard(NamedTuple):
    """A row for each of `cells`. The sum of a stretch's `prints` points in its speaker's direction.

    `weights` says how much of a voice a cell holds, and `overlap` is the chance of a second one.
    """

    cells: NDArray[np.intp]
    prints: smd.Floats
    weights: smd.Floats
    overlap: smd.Floats


def listen(tape: smd.Tape, cells: NDArray[np.intp]) -> Heard:
    """Run the network over the cells with these numbers, which rise."""
    apart = (np.diff(cells // TILE_CELLS) > 0) | (np.diff(cells) > 2 * REACH)
    tiles = [_tile(tape, tile) for tile in np.split(cells, np.flatnonzero(apart) + 1)]
    prints, weights, logits = map(np.concatenate, zip(*tiles, strict=True))
    return Heard(cells, prints, weights, (1 + np.tanh(logits / 2)) / 2)


def adapt(parts: list[Heard]) -> None:
    """Damp, in place, the directions in which this recording's voices vary by the second.

    Afterwards a cell's weight and the length of its print are 1 on average.
    """
    columns = parts[0].prints.shape[1]
    scatter, count = np.zeros((columns, columns)), 1
    for part in parts:
        seconds = np.add.reduceat(part.prints, np.arange(0, len(part.cells), CELL_RATE))
        steps = np.diff(unit(seconds), axis=0)
        steps = steps[np.linalg.norm(steps, axis=1).argsort()[: int(STEADY * len(steps))]]
        scatter += steps.T @ steps
        count += len(steps)
    variances, axes = np.linalg.eigh(scatter)
    variances = variances / (variances.mean() + 1e-9) + CAUTION * (1 + CAUTION_SECONDS / count)
    damping = (axes / np.sqrt(variances)).astype(np.float32)
    for part in parts:
        part.prints[:] = part.prints @ damping
    length = np.mean([np.linalg.norm(part.prints, axis=1).mean() for part in parts]) + 1e-9
    weight = np.mean([part.weights.mean() for part in parts]) + 1e-9
    for part in parts:
        part.prints[:] /= length
        part.weights[:] /= weight


def _tile(tape: smd.Tape, cells: NDArray[np.intp]) -> list[smd.Floats]:
    first = max(0, int(cells[0]) - REACH)
    samples = tape.read(first / CELL_RATE, (int(cells[-1]) + 1 + REACH) / CELL_RATE)
    if tape.sample_rate != RATE:
        import soxr

        samples = soxr.resample(samples, tape.sample_rate, RATE)
    outputs = session(WEIGHTS).run(None, {"spectra": power_spectra(samples)[None]})
    return [output[0].take(cells - first, axis=0, mode="clip") for output in outputs]


def power_spectra(samples: smd.Floats) -> smd.Floats:
    """The network's input: frames by frequencies, with four frames centred in each cell."""
    margin = (FRAME - STEP) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % CELL), mode="reflect")
    frames = sliding_window_view(padded, FRAME)[::STEP]
    window = np.hanning(FRAME + 1)[:-1].astype(np.float32)  # periodic: DC stays in bins 0 and 1
    spectra = np.empty((len(frames), FRAME // 2 + 1), np.float32)
    for start in range(0, len(frames), TILE_FRAMES):
        tile = slice(start, start + TILE_FRAMES)
        # With a norm, NumPy stays in single precision.
        np.abs(np.fft.rfft(frames[tile] * window, norm="ortho"), out=spectra[tile])
    return np.square(spectra, out=spectra)
