"""The network that turns power spectra into a voiceprint and an overlap score for each cell.

A stretch's voiceprint is the sum of its cells', so one pass serves stretches of every length.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from smd_plugins.diarizers.voiceprints import FRAME, RATE

BANDS, WIDTH, WIDE, COLUMNS = 80, 128, 384, 64
HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE)


def band_weights() -> Tensor:
    """Triangles from 60 Hz to 7.6 kHz, spaced like mels: frequencies by bands."""
    edges = np.geomspace(60 + 700, 7600 + 700, BANDS + 2) - 700
    weights = np.stack([np.interp(HERTZ, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)], 1)
    return torch.tensor(weights / weights.sum(0), dtype=torch.float32)


def layer(inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = (dilation * (size - 1) + 1 - stride) // 2
    convolution = nn.Conv1d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.ReLU())


class VoiceNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("bands", band_weights())
        self.frames = nn.Sequential(layer(BANDS, WIDTH, 3), layer(WIDTH, WIDTH, 2, stride=2))
        self.context = nn.ModuleList(layer(WIDTH, WIDTH, 3, dilation=gap) for gap in (1, 2))
        self.wide = layer(WIDTH, WIDE, 1)
        self.gate = nn.Conv1d(WIDTH, 1, 1)
        self.voiceprint = nn.Conv1d(WIDE, COLUMNS, 1)
        self.overlap = nn.Sequential(
            layer(WIDTH, 32, 2, stride=2), layer(32, 32, 5), nn.Conv1d(32, 1, 3, padding=1)
        )

    def forward(self, spectra: Tensor) -> tuple[Tensor, ...]:
        return self.listen((spectra @ self.bands).transpose(1, 2))

    def listen(self, power: Tensor) -> tuple[Tensor, ...]:
        """From bands by frames to each cell's voiceprint, weight, logit of overlap and traits."""
        # Power is taken relative to the loudest frame nearby, so level does not matter.
        peak = functional.max_pool1d(power.mean(1, keepdim=True), 41, 1, 20)
        x = self.frames(torch.log(power / (peak + 1e-12) + 1e-5) / 4 + 1.5)
        for block in self.context:
            x = x + block(x)
        gate, wide = torch.sigmoid(self.gate(x)), self.wide(x)
        prints, traits = (
            functional.avg_pool1d(rows * gate, 2).transpose(1, 2)
            for rows in (self.voiceprint(wide), wide)
        )
        return prints, functional.avg_pool1d(gate, 2)[:, 0], self.overlap(x)[:, 0], traits
