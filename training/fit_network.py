"""Train the network: python -m training.fit_network WORK [STEPS]"""

import sys
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from smd_plugins.features.embedding import CELL, power_spectra
from training.mixer import LABELS, Mixer
from training.network import COLUMNS, Network, pictures
from training.optimiser import Optimiser

STEPS = 16000
CELLS = 100
# A step has new examples, and again the hardest of those from DELAY steps ago.
NEW, REPEATED, DELAY = 8, 3, 150
LEARNING_RATE = 4e-3
GROUP_WEIGHT = 0.05  # telling sources apart keeps the rows useful for labels that users add
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Example(NamedTuple):
    picture: Tensor
    targets: Tensor  # each cell's label and group


class Learner(nn.Module):
    """The network with the two heads that only training needs."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.network = Network()
        self.label = nn.Linear(COLUMNS, len(LABELS))
        self.group = nn.Linear(COLUMNS, groups)

    def forward(self, examples: list[Example], cells: int = CELLS) -> tuple[Tensor, Tensor]:
        """With fewer `cells`, the examples are cut into short recordings."""
        described = self.network.describe(torch.cat([example.picture for example in examples]))
        rows = self.network.widen(described.reshape(-1, cells, described.shape[2])).flatten(0, 1)
        return self.label(rows), self.group(rows[::4])


def example(mixer: Mixer) -> Example:
    samples, pieces = mixer.programme(CELLS * CELL)
    ends = np.cumsum([len(piece.samples) for piece in pieces])
    table = np.array([(LABELS.index(piece.label), piece.group) for piece in pieces])
    targets = table[ends.searchsorted((np.arange(CELLS) + 0.5) * CELL)]
    picture = pictures(torch.from_numpy(power_spectra(samples))[None].to(DEVICE))
    picture = picture.contiguous(memory_format=torch.channels_last)
    return Example(picture, torch.from_numpy(targets).to(DEVICE))


@torch.no_grad()
def error(learner: nn.Module, examples: list[Example]) -> float:
    learner.eval()
    wrong = [learner([one])[0].argmax(dim=1) != one.targets[:, 0] for one in examples]
    return 100 * float(torch.cat(wrong).float().mean())


def fit(work: Path, steps: int) -> None:
    torch.manual_seed(0)
    held_out = Mixer(work, "validation", seed=1)
    validation = [example(held_out) for _ in range(300)]
    mixer = Mixer(work, "train", seed=0, uses=16)
    learner = Learner(len(mixer.library.names))
    learner.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    averaging = get_ema_multi_avg_fn(1 - 160 / max(steps, 320))
    average = AveragedModel(learner, multi_avg_fn=averaging, use_buffers=True)
    optimiser, losses = Optimiser(learner), []
    hardest: deque[list[Example]] = deque()
    for step in range(1, steps + 1):
        examples = [example(mixer) for _ in range(NEW)]
        examples += hardest.popleft() if len(hardest) == DELAY else []
        cells = mixer.random.choice([CELLS, 25, 5], p=[0.94, 0.045, 0.015])
        label_logits, group_logits = learner(examples, cells)
        labels, groups = torch.cat([one.targets for one in examples]).T
        each = functional.cross_entropy(
            label_logits, labels, reduction="none", label_smoothing=0.01
        )
        group_loss = functional.cross_entropy(group_logits, groups[::4], ignore_index=-1)
        learner.zero_grad()
        (each.mean() + GROUP_WEIGHT * group_loss).backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step(LEARNING_RATE * min(step / 50, 1, (1 - step / steps) / 0.8))
        if step % 4 == 0:
            average.update_parameters(learner)
        new = each.detach().view(-1, CELLS)[:NEW].mean(dim=1)
        hardest.append([examples[i] for i in new.topk(REPEATED).indices.tolist()])
        losses.append(float(new.mean()))
        if step % 1000 == 0 or step == steps:
            print(
                f"step {step}: {time.process_time():.0f} s, loss {np.mean(losses[-1000:]):.3f},",
                f"{error(average, validation):.2f}% of validation cells wrong",
                file=sys.stderr,
            )
            torch.save(average.get_submodule("module.network").state_dict(), work / "network.pt")


if __name__ == "__main__":
    torch.set_num_threads(1)
    fit(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else STEPS)
