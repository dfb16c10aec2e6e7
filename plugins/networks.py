"""What the shipped networks share: their input, and opening them with ONNX Runtime."""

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
STEP = 400  # samples from one frame to the next
CELL = 4 * STEP
# What is worked on at once: enough to be quick, and little enough to stay in cache.
TILE_FRAMES, TILE_CELLS = 64, 400


def frame_spectra(samples: smd.Floats, frame: int) -> smd.Floats:
    """Power, as frames of `frame` samples by frequencies. Four frames are centred in each cell."""
    margin = (frame - STEP) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % CELL), mode="reflect")
    frames = sliding_window_view(padded, frame)[::STEP]
    window = np.hanning(frame + 1)[:-1].astype(np.float32)  # periodic: DC stays in bins 0 and 1
    spectra = np.empty((len(frames), frame // 2 + 1), np.float32)
    for start in range(0, len(frames), TILE_FRAMES):
        tile = spectra[start : start + TILE_FRAMES]
        # With a norm, NumPy stays in single precision.
        np.abs(np.fft.rfft(frames[start : start + TILE_FRAMES] * window, norm="ortho"), out=tile)
        np.square(tile, out=tile)
    return spectra


@functools.cache
def session(graph: Path | bytes) -> "onnxruntime.InferenceSession":
    """A session on one thread, for an ONNX file or its content."""
    # Otherwise ONNX Runtime stores a device id and reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep memory for every length of input
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
