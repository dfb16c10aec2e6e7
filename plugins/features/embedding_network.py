"""A network file: a ZIP archive of the two halves as ONNX graphs, and how far each looks.

Its name ends with its checksum, so a model that names it can never be given another network.
"""

import functools
import io
import json
import zipfile
import zlib
from pathlib import Path

import smd_core as smd

from ..networks import session

SHIPPED = Path(__file__).parent
SUFFIX = ".network"
NAMES = sorted(path.stem for path in SHIPPED.glob(f"*{SUFFIX}"))  # v1-..., v2-... and so on
NEWEST = NAMES[-1]


class Network:
    """`reach` says how many cells to each side the "local" and the "wide" half look at."""

    def __init__(self, content: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            self.reach: dict[str, int] = json.loads(archive.read("reach.json"))
            self._graphs = {half: archive.read(f"{half}.onnx") for half in self.reach}

    def run(self, half: str, rows: smd.Floats) -> smd.Floats:
        output: smd.Floats = session(self._graphs[half]).run(None, {"input": rows[None]})[0][0]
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
