"""The network behind the `embedding` feature."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from smd_plugins.features.embedding import FRAME, RATE

BANDS = 128
COLUMNS = 64
WIDTH = 128
DILATIONS = (1, 2, 4, 8, 16, 2, 1)
LEVEL_FRAMES = 81  # two seconds


def mel_matrix() -> Tensor:
    """Frequencies by bands, from 45 to 7600 Hz. Each band is a mean, so white noise is flat."""
    mels = np.linspace(np.log1p(45 / 700), np.log1p(7600 / 700), BANDS + 2)
    edges = 700 * np.expm1(mels)
    hertz = np.fft.rfftfreq(FRAME, 1 / RATE)
    bands = np.stack([np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)], axis=1)
    return torch.tensor(bands / bands.sum(axis=0), dtype=torch.float32)


def layer(
    inputs: int, outputs: int, kernel: tuple[int, int], **options: tuple[int, int]
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, bias=False, **options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, *, bands: int, dilation: int) -> None:
        super().__init__()
        self.layer = layer(
            channels, channels, (3, bands), dilation=(dilation, 1), padding=(dilation, bands // 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layer(x)


class Network(nn.Module):
    """Power spectra (batch, frames, frequencies) to rows (batch, cells, COLUMNS)."""

    def __init__(self) -> None:
        super().__init__()
        self.mel = nn.Buffer(mel_matrix())
        # Axes are channels, time and bands. The same weights look for partials at every pitch.
        self.local = nn.Sequential(
            layer(2, 16, (6, 6), stride=(2, 2), padding=(2, 2)),
            layer(16, 32, (4, 3), stride=(2, 2), padding=(1, 1)),
            Residual(32, bands=3, dilation=2),
            layer(32, 48, (3, 3), stride=(1, 2), padding=(1, 1)),
        )
        self.wide = nn.Sequential(
            layer(48 * BANDS // 8, WIDTH, (1, 1)),
            *(Residual(WIDTH, bands=1, dilation=dilation) for dilation in DILATIONS),
            layer(WIDTH, COLUMNS, (1, 1)),
        )

    def forward(self, spectra: Tensor) -> Tensor:
        return self.embed(self.pictures(spectra))

    def pictures(self, spectra: Tensor) -> Tensor:
        """Log-mel frames relative to the level nearby, and the floor that lasts under them."""
        power = (spectra @ self.mel)[:, None]
        level = functional.avg_pool2d(
            power.mean(dim=3, keepdim=True),
            (LEVEL_FRAMES, 1),
            stride=1,
            padding=(LEVEL_FRAMES // 2, 0),
            count_include_pad=False,
        )
        depth = torch.log(power / (level + 1e-14) + 1e-6) * -0.25 - 1
        floor = functional.pad(depth, (0, 0, 4, 4), value=-10)
        for step in (1, 2, 4, 1):  # the deepest of nine frames, about a syllable
            floor = torch.maximum(floor[:, :, step:], floor[:, :, :-step])
        return torch.cat([depth, floor], dim=1)

    def embed(self, pictures: Tensor) -> Tensor:
        x = self.local(pictures.contiguous(memory_format=torch.channels_last))
        x = x.permute(0, 2, 3, 1).flatten(2)[:, :, None].permute(0, 3, 1, 2)
        return self.wide(x)[..., 0].transpose(1, 2)
