"""What a small network hears of the voice in each tenth of a second."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import smd_core as smd

from ..networks import CELL, RATE, TILE_CELLS, frame_spectra, session
from .readouts import effort
from .voices import in_blocks, unit

FRAME = 640  # long enough to tell a low voice's partials apart
CELL_RATE = RATE // CELL
REACH = 10  # how many cells to each side the network looks at
WEIGHTS = Path(__file__).with_name("voiceprints.onnx")

AROUND = 25  # the cells to each side that give the levels of speech and background
ABOVE, BELOW, FADE = 3, 28, 6  # dB: a pause lies this near to the one, or far under the other
STEADY = 0.8  # the share of neighbouring seconds that are taken to have the same speaker
CAUTION, CAUTION_SECONDS = 1.2, 100  # how little `adapt` changes, and less for short recordings
LIVELY = 1.0  # the squared step between seconds that `adapt` moves a recording towards

STRETCH, STRIDE = 20, 4  # the cells that are compared at once, and between those remembered
REPEAT, MEMORY = 0.94, 18000  # the cosine that makes a repeat; the stretches of two hours


class Heard(NamedTuple):
    """A row for each of `cells`. The sum of a stretch's `prints` points in its speaker's direction.

    `weights` says how much of a voice a cell holds, and `overlap` is the chance of a second one.
    The weighted mean of `efforts` is the log odds that the voice is raised.
    """

    cells: NDArray[np.intp]
    prints: smd.Floats
    weights: smd.Floats
    overlap: smd.Floats
    efforts: smd.Floats


def listen(tape: smd.Tape, cells: NDArray[np.intp]) -> Heard:
    """Run the network over the cells with these numbers, which rise."""
    apart = (np.diff(cells // TILE_CELLS) > 0) | (np.diff(cells) > 2 * REACH)
    tiles = [_tile(tape, tile) for tile in np.split(cells, np.flatnonzero(apart) + 1)]
    prints, weights, logits, efforts = map(np.concatenate, zip(*tiles, strict=True))
    return Heard(cells, prints, weights, (1 + np.tanh(logits / 2)) / 2, efforts)


def mute_pauses(part: Heard, levels: NDArray[np.int8]) -> None:
    """Fade out, in place, the cells whose `levels` (dB for each 10 ms) are those of a pause.

    The network hears a second at a time, so it would take a room's tone for another voice.
    """
    cells = np.arange(part.cells[0] - AROUND, part.cells[-1] + AROUND + 1)
    gains = _voiced(cell_levels(levels, cells))[part.cells - part.cells[0]]
    part.prints[:] *= gains[:, None]
    part.weights[:] *= gains


def cell_levels(levels: NDArray[np.int8], cells: NDArray[np.intp]) -> smd.Floats:
    frames = levels.take(cells[:, None] * 10 + np.arange(10), mode="clip")
    return np.asarray(frames.max(axis=1), np.float32)


def _voiced(decibels: smd.Floats) -> smd.Floats:
    """From 0 in a pause to 1, for all cells but the AROUND at each end."""
    around = sliding_window_view(decibels, 2 * AROUND + 1)
    speech, background = around.max(axis=1), around.min(axis=1)
    quiet = np.clip(background + ABOVE, speech - BELOW, speech - 10)
    gains: smd.Floats = ((around[:, AROUND] - quiet) / FADE).clip(0, 1)
    return gains


def summed_traits(samples: smd.Floats, sample_rate: int) -> tuple[smd.Floats, float]:
    """The sums of a clip's traits and of their weights, without its pauses."""
    spectra = power_spectra(_resampled(samples, sample_rate))
    traits, weights = session(WEIGHTS).run(["traits", "weights"], {"spectra": spectra[None]})
    decibels = 10 * np.log10(spectra.sum(axis=1).reshape(-1, 4).max(axis=1) + 1e-12)
    gains = _voiced(np.pad(decibels, AROUND, mode="edge"))
    return gains @ traits[0], float(gains @ weights[0])


def adapt(parts: list[Heard]) -> None:
    """Damp, in place, what does not tell this recording's speakers apart.

    First the directions in which a voice varies by the second. Then the direction that all prints
    share, which a room or a hum can make so strong that every voice is like every other.
    Afterwards a cell's weight and the length of its print are 1 on average.
    """
    weight = np.mean([part.weights.mean() for part in parts]) + 1e-9
    for part in parts:
        part.weights[:] /= weight
    scatter, count = _scatter(parts)
    variances, axes = np.linalg.eigh(scatter)
    variances = variances / (variances.mean() + 1e-9) + CAUTION * (1 + CAUTION_SECONDS / count)
    _transform(parts, axes / np.sqrt(variances))

    shared = unit(np.sum([part.prints.sum(axis=0) for part in parts], axis=0))
    lack = (1 - np.trace(_scatter(parts)[0]) / LIVELY) * (1 - 1 / count)
    excess = 1 - np.sqrt(1 - np.clip(lack, 0, 0.9))
    _transform(parts, np.eye(len(shared)) - excess * np.outer(shared, shared))


def _scatter(parts: list[Heard]) -> tuple[smd.Floats, int]:
    """The mean square of the steps between neighbouring seconds of one speaker, and their count."""
    columns = parts[0].prints.shape[1]
    scatter, count = np.zeros((columns, columns), np.float32), 1
    for part in parts:
        steps = np.diff(unit(in_blocks(part.prints, part.weights, CELL_RATE)), axis=0)
        steps = steps[np.linalg.norm(steps, axis=1).argsort()[: int(STEADY * len(steps))]]
        scatter += steps.T @ steps
        count += len(steps)
    return scatter / count, count


def _transform(parts: list[Heard], matrix: smd.Floats) -> None:
    for part in parts:
        part.prints[:] = part.prints @ matrix.astype(np.float32)
    length = np.mean([np.linalg.norm(part.prints, axis=1).mean() for part in parts]) + 1e-9
    for part in parts:
        part.prints[:] /= length


def without_repeats(parts: Iterable[Heard]) -> Iterator[Heard]:
    """The parts without audio that was played before, such as an advert or a loop.

    Heard often enough, any phrase would seem to be a voice of its own.
    """
    strides = STRETCH // STRIDE
    heard: list[smd.Floats] = []
    for part in parts:
        sums = np.add.reduceat(part.prints, np.arange(0, len(part.cells), STRIDE))
        stretches = unit(np.sum([np.roll(sums, -shift, 0) for shift in range(strides)], axis=0))
        known = np.vstack([*heard, stretches])
        places = np.arange(len(known) - len(stretches), len(known), strides)
        is_earlier = np.arange(len(known)) <= places[:, None] - strides
        repeated = ((known[places] @ known.T > REPEAT) & is_earlier).any(axis=1)
        fresh = ~repeated.repeat(STRETCH)[: len(part.cells)]
        heard = [np.vstack([*heard, stretches[fresh[::STRIDE]]])[-MEMORY:]]
        if fresh.any():
            yield Heard._make(rows[fresh] for rows in part)


def _tile(tape: smd.Tape, cells: NDArray[np.intp]) -> list[smd.Floats]:
    first = max(0, int(cells[0]) - REACH)
    samples = tape.read(first / CELL_RATE, (int(cells[-1]) + 1 + REACH) / CELL_RATE)
    spectra = power_spectra(_resampled(samples, tape.sample_rate))
    outputs = session(WEIGHTS).run(None, {"spectra": spectra[None]})
    prints, weights, logits, traits = (output[0] for output in outputs)
    rows = prints, weights, logits, effort(traits / (weights[:, None] + 1e-9))
    return [column.take(cells - first, axis=0, mode="clip") for column in rows]


def _resampled(samples: smd.Floats, sample_rate: int) -> smd.Floats:
    import soxr

    return samples if sample_rate == RATE else soxr.resample(samples, sample_rate, RATE)


def power_spectra(samples: smd.Floats) -> smd.Floats:
    """The network's input."""
    return frame_spectra(samples, FRAME)
