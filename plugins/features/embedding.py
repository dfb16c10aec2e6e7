"""The default pipeline's feature: what a small network hears in and around each cell."""

from typing import Annotated

import numpy as np

import smd_core as smd

from ..networks import CELL, RATE, TILE_CELLS, frame_spectra
from .embedding_network import NEWEST, Network, open_network

FRAME = 1024  # long enough to tell a bass note's partials apart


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
    """The network's input."""
    return frame_spectra(samples, FRAME)
