"""Train the network and export it: python -m training.fit_network WORK [STEPS]"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from smd_plugins.features.embedding import CELL, power_spectra
from training.mixer import LABELS, Mixer
from training.network import COLUMNS, Network

STEPS = 14000
EXAMPLES, CELLS = 16, 160
GROUP_WEIGHT = 0.06  # telling sources apart keeps the rows useful for labels that users add

Batch = tuple[Tensor, Tensor, Tensor]


class Learner(nn.Module):
    """The network with the two heads that only training needs."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.network = Network()
        self.label = nn.Linear(COLUMNS, len(LABELS))
        self.group = nn.Linear(COLUMNS, groups)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", torch.bfloat16):
            rows = self.network.embed(pictures).flatten(0, 1).float()
        return self.label(rows), self.group(rows[::4])


def batch(mixer: Mixer, network: Network, cells: int = CELLS) -> Batch:
    """Pictures, labels and groups. With fewer `cells`, examples are cut into short recordings."""
    pictures, targets = [], []
    for _ in range(EXAMPLES):
        samples, pieces = mixer.programme(CELLS * CELL)
        ends = np.cumsum([len(piece.samples) for piece in pieces])
        table = np.array([(LABELS.index(piece.label), piece.group) for piece in pieces])
        targets.append(table[ends.searchsorted((np.arange(CELLS) + 0.5) * CELL)])
        spectra = torch.from_numpy(power_spectra(samples)).unflatten(0, (CELLS // cells, -1))
        pictures.append(network.pictures(spectra).bfloat16())
    labels, groups = torch.from_numpy(np.concatenate(targets)).T
    return torch.cat(pictures), labels, groups[::4]


@torch.no_grad()
def error(learner: nn.Module, batches: list[Batch]) -> float:
    learner.eval()
    wrong = [learner(pictures)[0].argmax(dim=1) != labels for pictures, labels, _ in batches]
    return 100 * float(torch.cat(wrong).float().mean())


def fit(work: Path, steps: int) -> Network:
    torch.manual_seed(0)
    mixer = Mixer(work, "train", seed=0, uses=12)
    learner = Learner(len(mixer.library.names)).to(memory_format=torch.channels_last)
    held_out = Mixer(work, "validation", seed=1)
    validation = [batch(held_out, learner.network) for _ in range(30)]
    average = AveragedModel(learner, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    optimiser = torch.optim.AdamW(
        learner.parameters(), 3e-3, (0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 100, 1, (1 - step / steps) / 0.7)
    )
    losses = []
    for step in range(1, steps + 1):
        cells = mixer.random.choice([CELLS, 40, 20, 8], p=[0.88, 0.06, 0.04, 0.02])
        pictures, labels, groups = batch(mixer, learner.network, cells)
        label_logits, group_logits = learner(pictures)
        loss = functional.cross_entropy(label_logits, labels, label_smoothing=0.01)
        group_loss = functional.cross_entropy(group_logits, groups, ignore_index=-1)
        optimiser.zero_grad()
        (loss + GROUP_WEIGHT * group_loss).backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 4 == 0:
            average.update_parameters(learner)
        if step % 500 == 0 or step == steps:
            print(
                f"step {step}: {time.process_time():.0f} s, loss {np.mean(losses[-500:]):.3f},",
                f"{error(average, validation):.2f}% of validation cells wrong",
                file=sys.stderr,
            )
            torch.save(average.module.network.state_dict(), work / "network.pt")
    return average.module.network


if __name__ == "__main__":
    torch.set_num_threads(1)
    fit(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else STEPS)
