"""The network that turns band levels into the logits of a blank and of each letter."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from smd_plugins.aligners.auto import BANDS, Auto

WIDTH, BLOCKS, KERNEL = 224, 6, 9


class Block(nn.Module):
    """Each channel looks along time, and then the channels are mixed."""

    def __init__(self) -> None:
        super().__init__()
        self.kernels = nn.Parameter(torch.randn(WIDTH, 1, KERNEL) / KERNEL)
        self.norm = nn.BatchNorm2d(WIDTH)
        self.widen = nn.Conv2d(WIDTH, 2 * WIDTH, 1)
        self.narrow = nn.Conv2d(2 * WIDTH, WIDTH, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):  # this one is slower in bfloat16
            kernels, padding = self.kernels[:, None], (0, KERNEL // 2)
            nearby = functional.conv2d(x.float(), kernels, padding=padding, groups=WIDTH)
        mixed: Tensor = self.narrow(self.widen(self.norm(nearby.to(x.dtype))).relu_())
        return x + mixed


class LetterNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(BANDS, WIDTH, (1, 4), (1, 2), (0, 1), bias=False),
            nn.BatchNorm2d(WIDTH),
            nn.ReLU(),
            *(Block() for _ in range(BLOCKS)),
            nn.BatchNorm2d(WIDTH),
        )
        self.letters = nn.Linear(WIDTH, 1 + len(Auto.alphabet))

    def forward(self, levels: Tensor) -> Tensor:
        """From batch by frames by bands to log-probabilities for half as many frames."""
        x = self.layers(levels[:, None].permute(0, 3, 1, 2))
        logits: Tensor = self.letters(x.permute(0, 2, 3, 1)[:, 0])
        return logits.float().log_softmax(-1)
