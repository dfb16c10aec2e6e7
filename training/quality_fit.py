"""Train and ship the network behind the measures `snr` and `reverberation`.

A training that was stopped goes on from WORK/quality.pt.
"""

import time
from collections import deque
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from smd_core.engine.heap import keep_freed_memory
from smd_plugins.measures.quality import WEIGHTS
from training import command
from training.checkpoint import Checkpoint
from training.examples import KEPT_MEMORY
from training.optimiser import Optimiser
from training.precision import quick_precision
from training.quality_batches import Batch, Batches, Endless
from training.quality_network import QualityNetwork
from training.quality_sounds import FRAMES, Sounds
from training.rounding import round_layers

STEPS, RATE = 24000, 3e-3
REUSE = 2  # steps for each new batch
CLEAN = 45  # dB of SNR, above which the training speech's own noise is not known


def decibels(power: Tensor) -> Tensor:
    return 10 * torch.log10(power + 1e-9)


def errors(network: QualityNetwork, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Each example's errors of SNR and reverberation in dB, and the loss of its single frames."""
    with quick_precision(network.training):
        shares, opening, room = network(batch.features)
    power, true = batch.power, batch.noise
    noise, weights = power * shares.sigmoid(), opening.sigmoid()
    under_words = (noise.sum(2) * weights).sum(1) / weights.sum(1)
    snr = decibels((power - noise).sum(2).mean(1)) - decibels(under_words)
    # Noise that is far under the clip's own average of it hardly matters.
    slight = (0.1 * true + 10 ** (-CLEAN / 10) * power).sum(2).mean(1, keepdim=True)
    frames = decibels(noise.sum(2) + slight) - decibels(true.sum(2) + slight)
    slight = slight[:, :, None] / 30
    patches = decibels(noise + slight) - decibels(true + slight)
    gate = functional.binary_cross_entropy_with_logits(opening, batch.is_open)
    # A bark fills few frames, so they also count by their share of the noise, true or supposed.
    loud = torch.maximum(true.sum(2), noise.detach().sum(2))
    weighed = frames.abs() * (1 + 1.5 * loud / loud.mean(1, keepdim=True))
    detail = 0.35 * weighed.mean() + 0.7 * patches.abs().mean() + 2 * gate
    snr_error = torch.where(batch.snr < CLEAN, snr - batch.snr, (snr - CLEAN).clamp(max=0))
    least, most = batch.reverberation.T
    return snr_error, room - 0.85 * room.clamp(least, most) - 0.15 * least, detail


@torch.no_grad()
def report(network: QualityNetwork, batch: Batch) -> str:
    snr, room, _ = errors(network.eval(), batch)
    network.train()
    usual, gated = (batch.snr > 5) & (batch.snr < 25), batch.is_open.mean(1) < 1
    within = [(snr[usual & some].abs() < 4).float().mean() for some in (~gated, gated)]
    return (
        f"SNR within 4 dB: {within[0]:.1%}, gated {within[1]:.1%}; "
        f"reverberation off by {room[batch.snr > 15].abs().mean():.2f} dB"
    )


def fit(work: Path, letters: Path, steps: int, check: Batch) -> QualityNetwork:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.set_num_threads(1)
    keep_freed_memory(KEPT_MEMORY)
    network = QualityNetwork()
    checkpoint = Checkpoint(work / "quality.pt", network)
    done = checkpoint.resume()
    if done >= steps:
        return network.eval()
    optimiser = Optimiser(network)
    random = np.random.default_rng(done)
    endless = Endless(work, letters, seed=done)
    batches = iter(DataLoader(endless, None, num_workers=1, multiprocessing_context="spawn"))
    recent: deque[Batch] = deque(maxlen=300)
    for step in range(done + 1, steps + 1):
        if step % REUSE == 0 or len(recent) < 50:
            recent.append(Batch(*map(torch.clone, next(batches))))
        batch = recent[random.integers(len(recent))]
        snr, room, detail = errors(network, batch)
        audible = (batch.snr / 20).clamp(0.2, 1)  # noise hides a room
        both = torch.stack([snr, 0.7 * audible * room])
        loss = 2 * functional.smooth_l1_loss(both, torch.zeros_like(both), beta=2) + detail
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step(RATE * min(step / 100, 1, 1.3 * (1 - step / steps)))
        if step % 2000 == 0 or step == steps:
            print(f"{step} {time.process_time():.0f} s", report(network, check), flush=True)
            checkpoint.save(step)
    return network.eval()


def export(network: QualityNetwork, examples: Tensor) -> None:
    torch.onnx.export(
        network,
        (examples[:1],),
        WEIGHTS,
        dynamo=False,
        input_names=["features"],
        output_names=["noise", "open", "reverberation"],
        dynamic_axes={name: {1: "frames"} for name in ("features", "noise", "open")},
    )
    round_layers(WEIGHTS, ["cells", "blocks"], examples)


def main() -> None:
    parser = command.parser(__doc__)
    parser.add_argument("--letters", type=Path, help="the folder of letter_audio, if another")
    parser.add_argument("--steps", type=int, default=STEPS, help="batches to learn from")
    arguments = parser.parse_args()
    work, letters = arguments.work, arguments.letters or arguments.work
    left_out = Batches(Sounds(work, letters, "validation", 450), np.random.default_rng(0))
    check = left_out.draw(800, FRAMES)
    export(fit(work, letters, arguments.steps, check), check.features[:100])


if __name__ == "__main__":
    main()
