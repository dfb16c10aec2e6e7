"""Opening the shipped networks with ONNX Runtime."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import onnxruntime


@functools.cache
def session(file: Path) -> "onnxruntime.InferenceSession":
    # Otherwise ONNX Runtime stores a device id and reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep memory for every length of input
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
