"""Train the labelling network, and write WORK/network.pt and its classifier WORK/label.pt.

The state is saved to WORK/learner.pt every few minutes, and a second run goes on from there.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, default_collate

from smd_core.batch.cores import all_cores
from smd_core.engine.heap import keep_freed_memory
from smd_plugins.features.embedding_network import NAMES, SHIPPED, SUFFIX
from training import command
from training.checkpoint import Checkpoint
from training.examples import CELLS, KEPT_MEMORY, Example, Examples, example
from training.library import Library
from training.mixer import LABELS, LAYERS, Mixer
from training.network import CHANNELS, COLUMNS, Network
from training.optimiser import Optimiser
from training.precision import quick_precision
from training.shipped_weights import load_shipped

START, STEPS, SAVE_EVERY = "v4-3b6dda75", 9500, 500
BATCH = 8
LEARNING_RATE, WARM_UP = 6e-4, 200
HEAD_RATE, HEAD_STEPS = 0.02, 300
AVERAGED_OVER = 0.5  # the last share of the steps whose weights are averaged
LENGTHS = {CELLS: 0.8, 100: 0.14, 25: 0.045, 5: 0.015}  # cells in a recording, and how often
DROPOUT = 0.1  # of the columns, so that no label rests on a single one
GROUP_WEIGHT = 0.05  # telling sources apart keeps the rows useful for labels that users add
SHARE_WEIGHT = 2.0  # telling what fills each patch makes the local half learn sooner
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
MIXERS = 12 if DEVICE.type == "cuda" else 2  # processes that keep the learner busy


class Learner(nn.Module):
    """The network with its classifier, and two heads that only training needs."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.network = Network()
        self.label = nn.Linear(COLUMNS, len(LABELS))
        self.group = nn.Linear(COLUMNS, groups)
        self.share = nn.Linear(CHANNELS, len(LAYERS))
        for head in (self.label, self.group, self.share):  # random heads would unsettle the network
            nn.init.zeros_(head.weight)

    def forward(self, batch: Example, cells: int) -> tuple[Tensor, Tensor]:
        """The loss, and the % of cells that are wrong. Examples are cut to this many `cells`."""
        pictures, labels, groups, shares = (part.to(DEVICE) for part in batch)
        with quick_precision():
            patches = self.network.patches(pictures)
            described = self.network.pool(patches).flatten(0, 1).unflatten(0, (-1, cells))
            rows = self.network.widen(described)
            layers = self.share(patches.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        rows, labels, groups = rows.flatten(0, 1).float(), labels.flatten(), groups.flatten()
        rows = functional.dropout(rows, DROPOUT, self.training)
        logits = self.label(rows)
        label_loss = functional.cross_entropy(logits, labels, label_smoothing=0.01)
        share_loss = functional.cross_entropy(layers.float().contiguous(), shares)
        group_loss = functional.cross_entropy(self.group(rows[::4]), groups[::4], ignore_index=-1)
        loss = label_loss + SHARE_WEIGHT * share_loss + GROUP_WEIGHT * group_loss
        return loss, 100 * (logits.argmax(dim=1) != labels).float().mean()


@torch.no_grad()
def error(learner: nn.Module, batches: list[Example]) -> float:
    learner.eval()
    return float(np.mean([learner(batch, CELLS)[1].item() for batch in batches]))


def mixed(work: Path, split: str, count: int) -> list[Example]:
    mixer = Mixer(work, split, seed=1)
    return [default_collate([example(mixer) for _ in range(BATCH)]) for _ in range(count)]


def fit_heads(learner: Learner, batches: Iterator[Example]) -> None:
    """A shipped network comes without heads, and unfitted ones would make it forget."""
    learner.network.requires_grad_(False)
    adam = torch.optim.Adam([weight for weight in learner.parameters() if weight.requires_grad])
    for rate, batch in zip(np.linspace(HEAD_RATE, 0, HEAD_STEPS), batches, strict=False):
        adam.param_groups[0]["lr"] = rate
        adam.zero_grad()
        learner(batch, CELLS)[0].backward()
        adam.step()
    learner.network.requires_grad_(True)


def fit(work: Path, start: str, steps: int) -> None:
    torch.manual_seed(0)
    random, saved = np.random.default_rng(0), work / "learner.pt"
    learner = Learner(len(Library(work, "train", random).names))
    if start != "nothing" and not saved.exists():
        pictures = torch.cat([batch.picture for batch in mixed(work, "train", 4)])
        load_shipped(learner.network, SHIPPED / f"{start}{SUFFIX}", pictures)
    learner.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    averaging = get_ema_multi_avg_fn(1 - 4 / max(8, AVERAGED_OVER * steps))
    average = AveragedModel(learner, multi_avg_fn=averaging, use_buffers=True)
    optimiser = Optimiser(learner)
    checkpoint = Checkpoint(saved, learner, average, optimiser.adam)
    done = checkpoint.resume()
    loader = DataLoader(
        Examples(work, seed=done),
        BATCH,
        num_workers=min(MIXERS, all_cores()),
        prefetch_factor=16,
        multiprocessing_context="spawn",  # a forked copy of PyAV's threads hangs
    )
    batches = iter(loader)
    if start != "nothing" and not done:
        fit_heads(learner, batches)
    held_out, errors, started = mixed(work, "validation", 40), [], time.monotonic()
    for step, batch in zip(range(done + 1, steps + 1), batches, strict=False):
        loss, wrong = learner(batch, random.choice(list(LENGTHS), p=list(LENGTHS.values())))
        learner.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 1.0)
        optimiser.step(LEARNING_RATE * min(step / WARM_UP, 1, (1 - step / steps) / 0.8))
        if step % 4 == 0:
            average.update_parameters(learner)
        errors.append(wrong.item())
        if step % SAVE_EVERY == 0 or step == steps:
            print(
                f"step {step}, {time.monotonic() - started:.0f} s: cells wrong are",
                f"{np.mean(errors[-SAVE_EVERY:]):.2f}% in training,",
                f"{error(average, held_out):.2f}% in validation",
                file=sys.stderr,
            )
            checkpoint.save(step)
    for part in "network", "label":
        torch.save(average.get_submodule(f"module.{part}").state_dict(), work / f"{part}.pt")


if __name__ == "__main__":
    parser = command.parser(__doc__)
    parser.add_argument(
        "--start",
        choices=["nothing", *NAMES[1:]],  # the first has another shape
        default=START,
        help="the shipped network whose weights training starts from",
    )
    parser.add_argument("--steps", type=int, default=STEPS, help="the length of the whole training")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    keep_freed_memory(KEPT_MEMORY)
    fit(**vars(parser.parse_args()))
