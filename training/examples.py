"""What the network learns from: pictures of mixed programmes, and what each part of them holds."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from smd_core.engine.heap import keep_freed_memory
from smd_plugins.features.embedding import CELL, FRAME, power_spectra
from training.audio import Samples
from training.mixer import LABELS, NOISE, Mixer
from training.network import PATCHES, mel, pictures

CELLS = 300  # in an example
REPEATED_AFTER = 500  # examples
KEPT_MEMORY = 1 << 30  # bytes; getting pages back from the system would double a step's time


class Example(NamedTuple):
    picture: Tensor
    labels: Tensor  # of each cell
    groups: Tensor
    shares: Tensor  # (layers, cells, PATCHES)


class Examples(IterableDataset[Example]):
    """Endless, and different in each worker process. Each comes three times, as mixing is slow."""

    def __init__(self, work: Path, seed: int) -> None:
        self.work, self.seed = work, seed

    def __iter__(self) -> Iterator[Example]:
        keep_freed_memory(KEPT_MEMORY)
        worker = get_worker_info()
        seed = self.seed + 10 + (worker.id if worker else 0)
        mixer = Mixer(self.work, "train", seed=seed)
        recent: deque[Example] = deque()
        while True:
            recent.append(example(mixer))
            yield recent[-1]
            if len(recent) > REPEATED_AFTER:
                yield recent[-REPEATED_AFTER]
            if len(recent) > 2 * REPEATED_AFTER:
                yield recent.popleft()


def example(mixer: Mixer) -> Example:
    samples, layers, pieces = mixer.programme(CELLS * CELL)
    ends = np.cumsum([len(piece) for piece in pieces])
    table = np.array([(LABELS.index(piece.label), piece.group) for piece in pieces])
    labels, groups = torch.tensor(table[ends.searchsorted(np.arange(0.5, CELLS) * CELL)].T)
    picture = pictures(torch.from_numpy(power_spectra(samples))[None])[0]
    return Example(picture, labels, groups, shares(layers))


def shares(layers: Samples) -> Tensor:
    """Each layer's share of the amplitude, in each cell and range of bands. Silence is noise."""
    frames = torch.from_numpy(layers).view(len(layers), -1, CELL)
    frames = frames.narrow(2, (CELL - FRAME) // 2, FRAME) * torch.hann_window(FRAME)
    spectra = torch.fft.rfft(frames)
    bands = mel(spectra.real.square() + spectra.imag.square())
    amplitudes = bands.unflatten(2, (PATCHES, -1)).sqrt().sum(dim=3)
    amplitudes[NOISE] += 1e-6
    return amplitudes / amplitudes.sum(dim=0)
