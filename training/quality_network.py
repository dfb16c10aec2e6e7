"""The network that hears how much of each patch of the spectrum is noise, and how live a room is.

It works in cells of two frames. It gives shares, not levels, so the SNR follows from the clip's own
power and holds for noises that it has never heard.
"""

import torch
from torch import Tensor, nn

from smd_plugins.measures.quality import FEATURES, PATCHES

WIDTH, NARROW, CLUES = 128, 64, 16
DILATIONS = (1, 2, 4, 1, 8, 2)


def layer(inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = dilation * (size - stride) // 2
    convolution = nn.Conv2d(
        inputs, outputs, (1, size), (1, stride), (0, padding), (1, dilation), bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Block(nn.Module):
    """Adds what the neighbours hear, and what the whole clip does."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.near = layer(WIDTH, NARROW, 3, dilation=dilation)
        self.back = nn.Conv2d(NARROW, WIDTH, 1, bias=False)
        self.whole = nn.Conv2d(NARROW, WIDTH, 1)

    def forward(self, x: Tensor) -> Tensor:
        near = self.near(x)
        return torch.relu(x + self.back(near) + self.whole(near.mean(3, keepdim=True)))


class QualityNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cells = layer(FEATURES, WIDTH, 4, stride=2)
        self.blocks = nn.Sequential(*map(Block, DILATIONS))
        self.frames = nn.Linear(WIDTH, 2 * (PATCHES + 1))
        self.steadiness = nn.Linear(WIDTH, 2 * PATCHES)
        self.clues = nn.Linear(WIDTH, CLUES + 1)
        self.room = nn.Sequential(nn.Linear(CLUES, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the noise's share of each patch and of an open gate, and the reverberation."""
        x = self.blocks(self.cells(features[:, None].permute(0, 3, 1, 2)))
        x = x.permute(0, 2, 3, 1).flatten(1, 2)
        frames = self.frames(x).float().reshape(x.shape[0], -1, PATCHES + 1)
        clues = self.clues(x).float()
        telling = clues[:, :, :1].softmax(1)  # a room shows where words end
        room = self.room((clues[:, :, 1:] * telling).sum(1))[:, 0].float()
        # Where the noise is steady, its share falls as the sound rises over its floors.
        heights = features[:, :, -2 * PATCHES :].reshape(x.shape[0], -1, 2, 2, PATCHES)
        steadiness = self.steadiness(x).float().reshape(x.shape[0], -1, 1, 2, PATCHES)
        fall = (heights * steadiness).sum(3).flatten(1, 2)
        return 3 * frames[:, :, 1:] - 3 - fall, frames[:, :, 0] + 2, 10 * room - 15
