"""Train the letter network on what letter_audio.py gathered, and install it.

The state is saved to WORK/letters.pt every few minutes, and a second run goes on from there.
"""

import io
import time
from pathlib import Path

import numba
import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from smd_core.alignment.spelling import Codes
from smd_plugins.aligners.auto import BANDS, WEIGHTS, band_power, relative_levels
from training import command
from training.audio import Samples
from training.checkpoint import Checkpoint
from training.letter_audio import SOURCES, Utterance, utterances
from training.letter_batches import SPELLING, Batches, is_usable
from training.letter_network import LetterNetwork
from training.optimiser import Optimiser
from training.precision import quick_precision

STEPS, SAVE_EVERY = 7000, 250
RATE, WARM_UP, COOL_DOWN = 3e-3, 150, 0.85  # the last is a share of all steps


@numba.njit(fastmath=True)
def connect(chances: Samples, letters: Codes) -> tuple[float, NDArray[np.float32]]:
    """The CTC loss, and each column's share of each frame over all the ways to say `letters`.

    PyTorch's own works with logarithms, which would take a third of the training's time.
    """
    frames, states = len(chances), 2 * len(letters) + 1
    columns = np.zeros(states, np.intp)
    columns[1::2] = letters
    forward = np.zeros((frames + 1, states + 2))
    forward[0, 2], loss = 1, 0.0
    for t in range(frames):
        before, now = forward[t], forward[t + 1]
        for s in range(max(0, states - 2 * (frames - t)), states):
            reach = before[s + 2] + before[s + 1] + (s & 1) * before[s]
            now[s + 2] = reach * (chances[t, columns[s]] + 1e-9)
        total = now.sum() + 1e-300
        now /= total
        loss -= np.log(total)
    shares, backward = np.zeros(chances.shape), np.zeros(states + 2)
    backward[states - 2 : states] = 1
    for t in range(frames - 1, -1, -1):
        for s in range(states):
            shares[t, columns[s]] += forward[t + 1, s + 2] * backward[s]
            backward[s] *= chances[t, columns[s]] + 1e-9
        for s in range(states):
            backward[s] += backward[s + 1] + (s & 1) * backward[s + 2]
        backward /= backward.sum() + 1e-300
        shares[t] /= shares[t].sum() + 1e-300
    return loss, shares.astype(np.float32)


@torch.no_grad()
def loss_per_letter(network: LetterNetwork, spoken: list[Utterance]) -> float:
    loss = count = 0.0
    for utterance in spoken:
        levels = relative_levels(band_power(utterance.samples / np.float32(32768)))
        letters = SPELLING.spell(utterance.text)
        loss += connect(network(torch.from_numpy(levels)[None])[0].exp().numpy(), letters)[0]
        count += len(letters)
    return loss / count


def learn(network: LetterNetwork, batches: Batches) -> float:
    """Set the gradients from one batch. Returns its loss per letter."""
    rows = batches.draw()
    with quick_precision():
        heard = network(torch.from_numpy(np.stack([row.frames for row in rows])))
    chances = zip(heard.detach().exp().numpy(), rows, strict=True)
    utterances = [part for own, row in chances for part in np.split(own, row.partings // 2)]
    texts = [text for row in rows for text in row.texts]
    losses, shares = zip(*map(connect, utterances, texts), strict=True)
    network.zero_grad()
    heard.backward(
        torch.from_numpy(np.concatenate(shares)).view(heard.shape) / -heard[..., 0].numel()
    )
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
    return float(sum(losses) / sum(map(len, texts)))


def fit(work: Path, steps: int, stop: int) -> LetterNetwork:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = LetterNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network)
    checkpoint = Checkpoint(work / "letters.pt", network, optimiser.adam)
    done = checkpoint.resume()
    if done >= stop:
        return network
    batches, losses = Batches(work, np.random.default_rng(done)), []
    held_out = {
        name: list(filter(is_usable, utterances(name, work)))[:30]
        for name, source in SOURCES.items()
        if source.get("validation")
    }
    for step in range(done + 1, stop + 1):
        losses.append(learn(network, batches))
        with quick_precision():
            optimiser.step(RATE * min(1, step / WARM_UP, (1 - step / steps) / COOL_DOWN + 0.01))
        if step % SAVE_EVERY == 0 or step == stop:
            network.eval()
            checks = [
                f"{name} {loss_per_letter(network, own):.2f}" for name, own in held_out.items()
            ]
            network.train()
            print(
                f"{step} {time.process_time():.0f} s {np.mean(losses[-200:]):.3f}",
                *checks,
                flush=True,
            )
            checkpoint.save(step)
    return network


def export(network: LetterNetwork) -> None:
    """Write the network with its weights in half precision, which are widened on loading."""
    file = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (torch.ones(1, 400, BANDS),),
        file,  # type: ignore[arg-type]
        dynamo=False,
        input_names=["levels"],
        output_names=["letters"],
        dynamic_axes={"levels": {1: "frames"}, "letters": {1: "rows"}},
    )
    model = onnx.load_from_string(file.getvalue())
    for weight in model.graph.initializer:
        name, values = weight.name, onnx.numpy_helper.to_array(weight)
        if values.ndim > 1:
            weight.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, WEIGHTS)


def main() -> None:
    parser = command.parser(__doc__)
    parser.add_argument("--steps", type=int, default=STEPS, help="the length of the whole training")
    parser.add_argument("--stop", type=int, help="install the network after this step, and stop")
    arguments = parser.parse_args()
    stop = arguments.steps if arguments.stop is None else arguments.stop
    export(fit(arguments.work, arguments.steps, stop))


if __name__ == "__main__":
    main()
