"""Write the trained network beside its plugin, and the default model with its classifier."""

import io
import json
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import torch
import yaml

import smd_core as smd
from smd_plugins.features.embedding import power_spectra
from smd_plugins.features.embedding_network import SHIPPED, SUFFIX, checksum
from training import command
from training.audio import RATE
from training.mixer import LABELS, Mixer
from training.network import REACH, Network, pictures
from training.rounding import round_layers

PIPELINE = Path(__file__).parents[1] / "pipelines" / "default.yaml"
PROGRAMMES, SECONDS = 180, 60  # from which the model keeps its rows for later training
CALIBRATIONS = 40  # examples that give each layer's range of values


class Half(torch.nn.Module):
    """The plugin runs the memory-hungry local half in tiles, and the wide half at once."""

    def __init__(self, network: Network, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.network.describe(pictures(x)) if self.name == "local" else self.network.widen(x)


class Paired(torch.nn.Module):
    """The first convolution, on pairs of bands. In 8 bits, fewer than four channels are slow."""

    def __init__(self, kernel: torch.Tensor) -> None:
        super().__init__()
        self.convolution = torch.nn.Conv2d(4, len(kernel), (6, 3), (2, 1), (2, 1), bias=False)
        self.convolution.weight.data = self.pairs(kernel)

    @staticmethod
    def pairs(x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 2, 3, 1).reshape(x.shape[0], -1, x.shape[3] // 2, 4).permute(0, 3, 1, 2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.convolution(self.pairs(x))


def graph(half: Half, examples: torch.Tensor) -> bytes:
    """The half as ONNX, with 8-bit convolutions."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "half.onnx")
        torch.onnx.export(
            half,
            (examples[:1],),
            file,
            dynamo=False,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {1: "time"}, "output": {1: "cells"}},
        )
        round_layers(file, [half.name], examples)  # not the picture, whose powers span many decades
        return file.read_bytes()


@torch.no_grad()
def export_network(work: Path, name: str) -> str:
    """Write the network beside the plugin, and give the name that a pipeline knows it by."""
    network = Network()
    network.load_state_dict(torch.load(work / "network.pt", map_location="cpu"))
    network.local[0][0] = Paired(network.local[0][0].weight.data)
    mixer = Mixer(work, "train", seed=3)
    spectra = [power_spectra(mixer.programme(10 * RATE).samples) for _ in range(CALIBRATIONS)]
    examples, content = torch.from_numpy(np.stack(spectra)), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("reach.json"), json.dumps(REACH))
        for part in REACH:
            half = Half(network, part).eval()
            archive.writestr(zipfile.ZipInfo(f"{part}.onnx"), graph(half, examples))
            examples = half(examples)
    path = SHIPPED / f"{name}-{checksum(content.getvalue())}{SUFFIX}"
    path.write_bytes(content.getvalue())
    return path.stem


def write_programmes(work: Path, folder: Path) -> None:
    """Mixed recordings, each with its true spans beside it."""
    mixer = Mixer(work, "train", seed=2)
    for number in range(PROGRAMMES):
        samples, _, pieces = mixer.programme(SECONDS * RATE)
        soundfile.write(folder / f"{number}.wav", samples, RATE)
        edges = np.cumsum([0, *map(len, pieces)]) / RATE
        rows = [
            f"{edges[i]:.3f}\t{min(edges[i + 1], SECONDS):.3f}\t{piece.label}\n"
            for i, piece in enumerate(pieces)
            if edges[i] < SECONDS - 0.01
        ]
        (folder / f"{number}.txt").write_text("".join(rows), encoding="utf-8")


def with_own_classifier(model: smd.Model, work: Path) -> smd.Model:
    """The layer that learnt with the network errs less on left-out programmes than a new fit."""
    assert model.fitted
    layer, state = torch.load(work / "label.pt", map_location="cpu"), model.fitted.state
    order = [LABELS.index(label) for label in state["classifier"]["classes_"]]
    weights, bias = (layer[name][order].double().numpy() for name in ("weight", "bias"))
    classifier = {**state["classifier"], "weights_": weights.T.copy(), "bias_": bias}
    return replace(model, fitted=replace(model.fitted, state={**state, "classifier": classifier}))


def main(work: Path, name: str) -> None:
    pipeline = yaml.safe_load(PIPELINE.read_text(encoding="utf-8"))
    pipeline["features"] = [{"embedding": {"network": export_network(work, name)}}]
    PIPELINE.write_text(yaml.safe_dump(pipeline, sort_keys=False, width=100), encoding="utf-8")
    with tempfile.TemporaryDirectory(dir=work) as folder:
        write_programmes(work, Path(folder))
        model = smd.train(folder, pipeline=PIPELINE)
    with_own_classifier(model, work).save(PIPELINE.with_suffix(".smd"))


if __name__ == "__main__":
    parser = command.parser(__doc__)
    parser.add_argument("name", help="how the network's name starts, such as v6")
    main(**vars(parser.parse_args()))
