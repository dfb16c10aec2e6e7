"""The network behind the `embedding` feature."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from smd_plugins.features.embedding import FRAME, RATE

BANDS = 128
CHANNELS, PATCHES = 64, 16  # what the local half gives for each cell, before it is pooled
COLUMNS = 64
WIDTH = 128
DILATIONS = (1, 2, 4, 8, 16, 2, 1)
REACH = {"local": 16, "wide": sum(DILATIONS)}  # cells to each side that each half looks at


def mel_blocks() -> list[tuple[slice, Tensor]]:
    """Mel bands from 45 to 7600 Hz in four blocks, each with only the frequencies that it needs."""
    edges = 700 * np.expm1(np.linspace(np.log1p(45 / 700), np.log1p(7600 / 700), BANDS + 2))
    hertz = np.fft.rfftfreq(FRAME, 1 / RATE)
    bands = np.stack([np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)], axis=1)
    blocks = []
    for block in np.hsplit(bands / bands.sum(axis=0), 4):
        used = np.flatnonzero(block.any(axis=1))
        bins = slice(int(used[0]), int(used[-1]) + 1)
        blocks.append((bins, torch.tensor(block[bins], dtype=torch.float32)))
    return blocks


MEL = mel_blocks()


def mel(spectra: Tensor) -> Tensor:
    return torch.cat([spectra[..., bins] @ block for bins, block in MEL], dim=2)


def pictures(spectra: Tensor) -> Tensor:
    """How far each mel band lies under the level nearby, and the floor that lasts through it."""
    power = mel(spectra)[:, None]
    cells = functional.avg_pool1d(power.mean(dim=3), 4)
    # The geometric mean of the second before and the second after, so that a bang hides less.
    seconds = functional.avg_pool1d(functional.pad(cells, (10, 10)), 12, 1).add(1e-14).sqrt()
    level = functional.interpolate(seconds[..., :-9] * seconds[..., 9:], scale_factor=4)
    depth = torch.log(power / level[..., None] + 1e-6) * -0.25 - 1
    floor = functional.pad(depth, (0, 0, 4, 4), value=-10)
    for step in (1, 2, 4, 1):  # the deepest of nine frames, about a syllable
        floor = torch.maximum(floor[:, :, step:], floor[:, :, :-step])
    return torch.cat([depth, floor], dim=1)


def layer(inputs: int, outputs: int, kernel: Any, **options: Any) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, bias=False, **options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, kernel: Any, **options: Any) -> None:
        super().__init__()
        self.layer = layer(channels, channels, kernel, **options)
        nn.init.constant_(self.layer.get_parameter("1.weight"), 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.layer(x))


class Block(nn.Module):
    """A step of the wide half. What it adds may be negative, so it can take evidence back."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            layer(WIDTH, WIDTH, (1, 3), dilation=(1, dilation), padding=(0, dilation)),
            nn.Conv2d(WIDTH, WIDTH, 1, bias=False),
            nn.BatchNorm2d(WIDTH),
        )
        nn.init.constant_(self.layers.get_parameter("2.weight"), 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.layers(x))


class Network(nn.Module):
    """Pictures (batch, 2, frames, BANDS) to rows (batch, cells, COLUMNS)."""

    def __init__(self) -> None:
        super().__init__()
        # Axes are channels, time and bands. The same weights look for partials at every pitch.
        self.local = nn.Sequential(
            layer(2, 32, 6, stride=2, padding=2),
            layer(32, 32, (2, 3), stride=2, padding=(0, 1)),
            Residual(32, 3, dilation=(2, 1), padding=(2, 1)),
            layer(32, CHANNELS, 3, stride=(1, 2), padding=1),
        )
        # Here time is the last axis, along which processors convolve twice as fast.
        self.wide = nn.Sequential(
            layer(CHANNELS * PATCHES // 4, WIDTH, 1),
            *map(Block, DILATIONS),
            layer(WIDTH, COLUMNS, 1),
        )
        # Most of the first filters start blind to the level and slope of the spectrum.
        ridges = self.local.get_parameter("0.0.weight").data[:20]
        ridges -= ridges.mean(dim=3, keepdim=True)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.widen(self.describe(pictures))

    def describe(self, pictures: Tensor) -> Tensor:
        """(batch, cells, features) of what sounds in and just around each cell."""
        return self.pool(self.patches(pictures))

    def patches(self, pictures: Tensor) -> Tensor:
        """(batch, CHANNELS, cells, PATCHES)"""
        x: Tensor = self.local(pictures.contiguous(memory_format=torch.channels_last))
        return x

    def pool(self, patches: Tensor) -> Tensor:
        return functional.avg_pool2d(patches, (1, 4)).permute(0, 2, 3, 1).flatten(2)

    def widen(self, described: Tensor) -> Tensor:
        x: Tensor = self.wide(described[:, None].permute(0, 3, 1, 2))
        return x[:, :, 0].transpose(1, 2)
