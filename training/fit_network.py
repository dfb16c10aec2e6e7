"""Train the network: python -m training.fit_network WORK [STEPS]"""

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
from training.network import COLUMNS, Network, pictures

STEPS = 15000
EXAMPLES, CELLS = 16, 160
LEARNING_RATE = 4e-3
GROUP_WEIGHT = 0.05  # telling sources apart keeps the rows useful for labels that users add

Batch = tuple[Tensor, Tensor, Tensor]


class Learner(nn.Module):
    """The network with the two heads that only training needs."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.network = Network()
        self.label = nn.Linear(COLUMNS, len(LABELS))
        self.group = nn.Linear(COLUMNS, groups)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", torch.bfloat16):
            rows = self.network(inputs).flatten(0, 1).float()
        return self.label(rows), self.group(rows[::4])


class Optimiser:
    """Muon for the convolutions, which learn much sooner with it, and AdamW for the rest."""

    def __init__(self, learner: Learner) -> None:
        self.kernels = [weight for weight in learner.parameters() if weight.ndim == 4]
        self.matrices = [nn.Parameter(self.flat(kernel.data)) for kernel in self.kernels]
        rest = [weight for weight in learner.parameters() if weight.ndim < 4]
        self.parts = (
            torch.optim.Muon(
                self.matrices, weight_decay=0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        )

    @staticmethod
    def flat(kernel: Tensor) -> Tensor:
        """Muon takes only matrices. With channels last, this one shares the kernel's memory."""
        return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)

    def step(self, rate: float) -> None:
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = self.flat(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def batch(mixer: Mixer, cells: int = CELLS) -> Batch:
    """Pictures, labels and groups. With fewer `cells`, examples are cut into short recordings."""
    inputs, targets = [], []
    for _ in range(EXAMPLES):
        samples, pieces = mixer.programme(CELLS * CELL)
        ends = np.cumsum([len(piece.samples) for piece in pieces])
        table = np.array([(LABELS.index(piece.label), piece.group) for piece in pieces])
        targets.append(table[ends.searchsorted((np.arange(CELLS) + 0.5) * CELL)])
        spectra = torch.from_numpy(power_spectra(samples)).unflatten(0, (CELLS // cells, -1))
        inputs.append(pictures(spectra).bfloat16())
    labels, groups = torch.from_numpy(np.concatenate(targets)).T
    return torch.cat(inputs), labels, groups[::4]


@torch.no_grad()
def error(learner: nn.Module, batches: list[Batch]) -> float:
    learner.eval()
    wrong = [learner(inputs)[0].argmax(dim=1) != labels for inputs, labels, _ in batches]
    return 100 * float(torch.cat(wrong).float().mean())


def fit(work: Path, steps: int) -> None:
    torch.manual_seed(0)
    held_out = Mixer(work, "validation", seed=1)
    validation = [batch(held_out) for _ in range(30)]
    mixer = Mixer(work, "train", seed=0, uses=16)
    learner = Learner(len(mixer.library.names))
    learner.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    averaging = get_ema_multi_avg_fn(1 - 40 / max(steps, 80))
    average = AveragedModel(learner, multi_avg_fn=averaging, use_buffers=True)
    optimiser, losses = Optimiser(learner), []
    for step in range(1, steps + 1):
        cells = mixer.random.choice([CELLS, 40, 20, 5], p=[0.91, 0.05, 0.025, 0.015])
        inputs, labels, groups = batch(mixer, cells)
        label_logits, group_logits = learner(inputs)
        loss = functional.cross_entropy(label_logits, labels, label_smoothing=0.01)
        group_loss = functional.cross_entropy(group_logits, groups, ignore_index=-1)
        learner.zero_grad()
        (loss + GROUP_WEIGHT * group_loss).backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step(LEARNING_RATE * min(step / 50, 1, (1 - step / steps) / 0.8))
        average.update_parameters(learner)
        losses.append(loss.item())
        if step % 500 == 0 or step == steps:
            print(
                f"step {step}: {time.process_time():.0f} s, loss {np.mean(losses[-500:]):.3f},",
                f"{error(average, validation):.2f}% of validation cells wrong",
                file=sys.stderr,
            )
            torch.save(average.get_submodule("module.network").state_dict(), work / "network.pt")


if __name__ == "__main__":
    torch.set_num_threads(1)
    fit(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else STEPS)
