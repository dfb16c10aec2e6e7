"""The default pipeline's feature: what a small network hears in and around each cell."""

from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

from .embedding_network import NEWEST, Network, open_network

RATE = 16000
FRAME = 1024  # long enough to tell a bass note's partials apart
STEP = 400
CELL = 4 * STEP
# What is worked on at once: enough to be quick, and little enough to stay in cache.
TILE_FRAMES, TILE_CELLS = 64, 400


def _context(sample_rate: int, hop: float, network: str) -> tuple[float, float]:
    if (sample_rate, round(hop * sample_rate)) != (RATE, CELL):
        raise smd.PipelineError(f"embedding needs sample_rate: {RATE} and hop: {CELL / RATE}")
    seconds = sum(open_network(network).reach.values()) * CELL / RATE
    return seconds, seconds


@smd.feature(context=_context)
def embedding(
    chunk: smd.Chunk,
    *,
    network: Annotated[str, "a shipped network's name, or the path of a network file"] = NEWEST,
) -> smd.Floats:
    """64 columns from a network trained on speech, music and noise. Level and DC do not matter."""
    halves = open_network(network)
    start, stop, reach = chunk.cells.start, chunk.cells.stop, halves.reach["wide"]
    low, high = max(0, start - reach), min(stop + reach, -(-chunk.end // CELL))
    starts = range(low, high, TILE_CELLS)
    tiles = [_local(halves, chunk, i, min(i + TILE_CELLS, high)) for i in starts]
    return halves.run("wide", np.concatenate(tiles))[start - low : stop - low]


def _local(halves: Network, chunk: smd.Chunk, start: int, stop: int) -> smd.Floats:
    low, high = max(0, start - halves.reach["local"]), stop + halves.reach["local"]
    samples = chunk.samples[low * CELL - chunk.offset : high * CELL - chunk.offset]
    return halves.run("local", power_spectra(samples))[start - low : stop - low]


def power_spectra(samples: smd.Floats) -> smd.Floats:
    """The network's input: frames by frequencies, with four frames centred in each cell."""
    margin = (FRAME - STEP) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % CELL), mode="reflect")
    frames = sliding_window_view(padded, FRAME)[::STEP]
    window = np.hanning(FRAME + 1)[:-1].astype(np.float32)  # periodic: DC stays in bins 0 and 1
    spectra = np.empty((len(frames), FRAME // 2 + 1), np.float32)
    for start in range(0, len(frames), TILE_FRAMES):
        tile = spectra[start : start + TILE_FRAMES]
        # With a norm, NumPy stays in single precision.
        np.abs(np.fft.rfft(frames[start : start + TILE_FRAMES] * window, norm="ortho"), out=tile)
        np.square(tile, out=tile)
    return spectra
