"""The default pipeline's feature: what a small network hears in and around each cell."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

if TYPE_CHECKING:
    import onnxruntime

RATE = 16000
FRAME = 1024  # long enough to tell a bass note's partials apart
STEP = 400
CELL = 4 * STEP
# How many cells to each side the network's two halves look at.
LOCAL_REACH, WIDE_REACH = 16, 34
REACH = LOCAL_REACH + WIDE_REACH
# What is worked on at once: enough to be quick, and little enough to stay in cache.
TILE_FRAMES, TILE_CELLS = 64, 400


def _context(sample_rate: int, hop: float) -> tuple[float, float]:
    if (sample_rate, round(hop * sample_rate)) != (RATE, CELL):
        raise smd.PipelineError(f"embedding needs sample_rate: {RATE} and hop: {CELL / RATE}")
    return REACH * CELL / RATE, REACH * CELL / RATE


@smd.feature(context=_context)
def embedding(chunk: smd.Chunk) -> smd.Floats:
    """64 columns from a network trained on speech, music and noise. Level and DC do not matter."""
    start, stop = chunk.cells.start, chunk.cells.stop
    low, high = max(0, start - WIDE_REACH), min(stop + WIDE_REACH, -(-chunk.end // CELL))
    tiles = [_local(chunk, i, min(i + TILE_CELLS, high)) for i in range(low, high, TILE_CELLS)]
    return _run("wide", np.concatenate(tiles))[start - low : stop - low]


def _local(chunk: smd.Chunk, start: int, stop: int) -> smd.Floats:
    low, high = max(0, start - LOCAL_REACH), stop + LOCAL_REACH
    samples = chunk.samples[low * CELL - chunk.offset : high * CELL - chunk.offset]
    return _run("local", power_spectra(samples))[start - low : stop - low]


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


def network_file(half: str) -> Path:
    return Path(__file__).with_name(f"embedding_{half}.onnx")


def _run(half: str, rows: smd.Floats) -> smd.Floats:
    output: smd.Floats = _session(half).run(None, {"input": rows[None]})[0][0]
    return output


@functools.cache
def _session(half: str) -> "onnxruntime.InferenceSession":
    # Otherwise ONNX Runtime stores a device id and reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep memory for every length of input
    return onnxruntime.InferenceSession(network_file(half), options, ["CPUExecutionProvider"])
