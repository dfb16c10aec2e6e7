"""A network file: a ZIP archive of the two halves as ONNX graphs, and how far each looks.

Its name ends with its checksum, so a model that names it can never be given another network.
"""

import functools
import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import smd_core as smd

if TYPE_CHECKING:
    import onnxruntime

SHIPPED = Path(__file__).parent
SUFFIX = ".network"
NAMES = sorted(path.stem for path in SHIPPED.glob(f"*{SUFFIX}"))  # v1-..., v2-... and so on
NEWEST = NAMES[-1]


class Network:
    """`reach` says how many cells to each side the "local" and the "wide" half look at."""

    def __init__(self, content: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._sessions: dict[str, onnxruntime.InferenceSession] = {}
        self.reach: dict[str, int] = json.loads(self._archive.read("reach.json"))

    def run(self, half: str, rows: smd.Floats) -> smd.Floats:
        if half not in self._sessions:
            self._sessions[half] = _session(self._archive.read(f"{half}.onnx"))
        output: smd.Floats = self._sessions[half].run(None, {"input": rows[None]})[0][0]
        return output


@functools.cache
def open_network(name: str) -> Network:
    """`name` is one of `NAMES`, or a path."""
    path = Path(name).expanduser() if name.endswith(SUFFIX) else SHIPPED / f"{name}{SUFFIX}"
    if not path.is_file():
        raise smd.PipelineError(
            f"the network {name!r} is no file, and this smd ships only {', '.join(NAMES)}"
        )
    content = path.read_bytes()
    if not path.stem.endswith(checksum(content)):
        raise smd.PipelineError(f"{path}: not the network whose checksum ends this file's name")
    return Network(content)


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _session(graph: bytes) -> "onnxruntime.InferenceSession":
    # Otherwise ONNX Runtime stores a device id and reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep memory for every length of input
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
