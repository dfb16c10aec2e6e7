"""Train the network: python -m training.fit_network WORK

The first stage teaches on harsh mixes. A network that stopped there would hear speech over music
in too much, so the second goes on with longer examples of usual programmes.
"""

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
from training.mixer import HARSH, LABELS, USUAL, Mixer, Style
from training.network import COLUMNS, Network, pictures
from training.optimiser import Optimiser

DELAY = 150  # steps after which the hardest examples are repeated
GROUP_WEIGHT = 0.05  # telling sources apart keeps the rows useful for labels that users add
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# bfloat16 nearly halves a step where the processor has it, and is very slow where it has not.
BFLOAT16 = DEVICE.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class Stage(NamedTuple):
    style: Style
    steps: int
    cells: int  # in an example
    new: int  # examples in a step
    repeated: int
    learning_rate: float
    averaged_over: float  # the last share of the steps whose weights are averaged


STAGES = (
    Stage(HARSH, 20000, cells=100, new=8, repeated=3, learning_rate=4e-3, averaged_over=0.025),
    Stage(USUAL, 7500, cells=150, new=12, repeated=0, learning_rate=2e-3, averaged_over=0.06),
)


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

    def forward(self, examples: list[Example], cells: int) -> tuple[Tensor, Tensor]:
        """The examples are cut into recordings of so many `cells`."""
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            described = self.network.describe(torch.cat([example.picture for example in examples]))
            rows = self.network.widen(described.reshape(-1, cells, described.shape[2]))
        rows = rows.flatten(0, 1).float()
        return self.label(rows), self.group(rows[::4])


def example(mixer: Mixer, cells: int) -> Example:
    samples, pieces = mixer.programme(cells * CELL)
    ends = np.cumsum([len(piece.samples) for piece in pieces])
    table = np.array([(LABELS.index(piece.label), piece.group) for piece in pieces])
    targets = table[ends.searchsorted((np.arange(cells) + 0.5) * CELL)]
    picture = pictures(torch.from_numpy(power_spectra(samples))[None].to(DEVICE))
    picture = picture.contiguous(memory_format=torch.channels_last)
    return Example(picture, torch.from_numpy(targets).to(DEVICE))


@torch.no_grad()
def error(learner: nn.Module, examples: list[Example]) -> float:
    learner.eval()
    wrong = [learner([x], len(x.targets))[0].argmax(dim=1) != x.targets[:, 0] for x in examples]
    return 100 * float(torch.cat(wrong).float().mean())


def fit(work: Path, stage: Stage) -> None:
    """Write WORK/network.pt. A later stage starts from that file, with new heads."""
    seed, steps = STAGES.index(stage), stage.steps
    torch.manual_seed(seed)
    held_out = Mixer(work, "validation", seed=1, style=stage.style)
    validation = [example(held_out, stage.cells) for _ in range(30000 // stage.cells)]
    mixer = Mixer(work, "train", seed=10 * seed, uses=16, style=stage.style)
    learner = Learner(len(mixer.library.names))
    if seed:
        learner.network.load_state_dict(torch.load(work / "network.pt"))
    learner.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    averaging = get_ema_multi_avg_fn(1 - 4 / (stage.averaged_over * steps))
    average = AveragedModel(learner, multi_avg_fn=averaging, use_buffers=True)
    optimiser, losses = Optimiser(learner), []
    hardest: deque[list[Example]] = deque()
    for step in range(1, steps + 1):
        examples = [example(mixer, stage.cells) for _ in range(stage.new)]
        examples += hardest.popleft() if len(hardest) == DELAY else []
        cells = mixer.random.choice([stage.cells, 25, 5], p=[0.94, 0.045, 0.015])
        label_logits, group_logits = learner(examples, cells)
        labels, groups = torch.cat([one.targets for one in examples]).T
        each = functional.cross_entropy(
            label_logits, labels, reduction="none", label_smoothing=0.01
        )
        group_loss = functional.cross_entropy(group_logits, groups[::4], ignore_index=-1)
        learner.zero_grad()
        (each.mean() + GROUP_WEIGHT * group_loss).backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step(stage.learning_rate * min(step / 50, 1, (1 - step / steps) / 0.8))
        if step % 4 == 0:
            average.update_parameters(learner)
        new = each.detach().view(-1, stage.cells)[: stage.new].mean(dim=1)
        hardest.append([examples[i] for i in new.topk(stage.repeated).indices.tolist()])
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
    for each_stage in STAGES:
        fit(Path(sys.argv[1]), each_stage)
