"""Rounding a network's convolutions to 8 bits, in which they run about twice as fast."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor


class _Calibration(CalibrationDataReader):
    def __init__(self, name: str, examples: Iterable[Tensor]) -> None:
        self.feeds = ({name: example[None].numpy()} for example in examples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def round_layers(file: Path, modules: Iterable[str], examples: Iterable[Tensor]) -> None:
    """Round these top-level modules in an ONNX file. `examples` give each layer's range."""
    graph, prefixes = onnx.load(file).graph, tuple(f"/{name}/" for name in modules)
    quantize_static(
        file,
        file,
        _Calibration(graph.input[0].name, examples),
        nodes_to_quantize=[node.name for node in graph.node if node.name.startswith(prefixes)],
        activation_type=QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # with full weights, AVX2's sums of products overflow
    )
