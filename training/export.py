"""Ship the trained network and its classifier: python -m training.export WORK"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import torch

import smd_core as smd
from smd_plugins.features.embedding import FRAME, NETWORK
from training.audio import RATE
from training.mixer import Mixer
from training.network import Network

PIPELINE = Path(__file__).parents[1] / "pipelines" / "default.yaml"
PROGRAMMES, SECONDS = 240, 60


def export_network(work: Path) -> None:
    network = Network()
    network.load_state_dict(torch.load(work / "network.pt"))
    torch.onnx.export(
        network.eval(),
        (torch.ones(1, 400, FRAME // 2 + 1),),
        NETWORK,
        dynamo=False,
        input_names=["spectra"],
        output_names=["rows"],
        dynamic_axes={"spectra": {1: "frames"}, "rows": {1: "cells"}},
    )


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
