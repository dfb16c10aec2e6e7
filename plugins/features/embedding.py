"""The default pipeline's feature: what a small network hears in and around each cell."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

if TYPE_CHECKING:
    import onnxruntime

NETWORK = Path(__file__).with_suffix(".onnx")
RATE = 16000
FRAME = 1024  # long enough to tell a bass note's partials apart
STEP = 400
CELL = 4 * STEP
CONTEXT = 5.0  # seconds on each side that can change a row
TILE = 128  # frames transformed at once, which then stay in the processor's cache


@smd.feature(context=(CONTEXT, CONTEXT))
def embedding(chunk: smd.Chunk) -> smd.Floats:
    """64 columns from a network trained on speech, music and noise. Level and DC do not matter."""
    if (chunk.sample_rate, chunk.hop) != (RATE, CELL):
        raise smd.PipelineError(f"embedding needs sample_rate: {RATE} and hop: {CELL / RATE}")
    first = max(0, chunk.cells.start - round(CONTEXT * RATE / CELL))
    spectra = power_spectra(chunk.samples[first * CELL - chunk.offset :])
    rows: smd.Floats = _session().run(None, {"spectra": spectra[None]})[0][0]
    return rows[chunk.cells.start - first : chunk.cells.stop - first]


def power_spectra(samples: smd.Floats) -> smd.Floats:
    """The network's input: frames by frequencies, with four frames centred in each cell."""
    margin = (FRAME - STEP) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % CELL), mode="reflect")
    frames = sliding_window_view(padded, FRAME)[::STEP]
    window = np.hanning(FRAME + 1)[:-1].astype(np.float32)  # periodic: DC stays in bins 0 and 1
    spectra = np.empty((len(frames), FRAME // 2 + 1), np.float32)
    for start in range(0, len(frames), TILE):
        tile = spectra[start : start + TILE]
        # With a norm, NumPy stays in single precision.
        np.abs(np.fft.rfft(frames[start : start + TILE] * window, norm="ortho"), out=tile)
        np.square(tile, out=tile)
    return spectra


@functools.cache
def _session() -> "onnxruntime.InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(NETWORK, options, providers=["CPUExecutionProvider"])
