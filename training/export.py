"""Ship the trained network and its classifier: python -m training.export WORK"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import torch

import smd_core as smd
from smd_plugins.features.embedding import FRAME, network_file
from training.audio import RATE
from training.mixer import Mixer
from training.network import Network, pictures

PIPELINE = Path(__file__).parents[1] / "pipelines" / "default.yaml"
PROGRAMMES, SECONDS = 240, 60


class Half(torch.nn.Module):
    """The plugin runs the memory-hungry local half in tiles, and the wide half at once."""

    def __init__(self, network: Network, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.network.describe(pictures(x)) if self.name == "local" else self.network.widen(x)


def export_network(work: Path) -> None:
    network = Network()
    network.load_state_dict(torch.load(work / "network.pt"))
    example = torch.ones(1, 400, FRAME // 2 + 1)
    for name in ("local", "wide"):
        half = Half(network, name).eval()
        torch.onnx.export(
            half,
            (example,),
            network_file(name),
            dynamo=False,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {1: "time"}, "output": {1: "cells"}},
        )
        example = half(example).detach()


def write_programmes(work: Path, split: str) -> Path:
    """A folder of mixed recordings, each with its true spans beside it."""
    folder = work / "programmes" / split
    folder.mkdir(parents=True, exist_ok=True)
    mixer = Mixer(work, split, seed=2)
    for number in range(PROGRAMMES):
        samples, pieces = mixer.programme(SECONDS * RATE)
        soundfile.write(folder / f"{number}.wav", np.clip(samples, -1, 1), RATE)
        edges = np.cumsum([0, *(len(piece.samples) for piece in pieces)]) / RATE
        rows = [
            f"{edges[i]:.3f}\t{min(edges[i + 1], SECONDS):.3f}\t{piece.label}\n"
            for i, piece in enumerate(pieces)
        ]
        (folder / f"{number}.txt").write_text("".join(rows), encoding="utf-8")
    return folder


def main(work: Path) -> None:
    export_network(work)
    smd.train(write_programmes(work, "train"), pipeline=PIPELINE).save(PIPELINE.with_suffix(".smd"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
