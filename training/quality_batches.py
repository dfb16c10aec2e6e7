"""Mixtures of speech and noise whose SNR and reverberation are known."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor
from torch.utils.data import IterableDataset

from smd_plugins.measures.quality import PATCH_WEIGHTS, features
from smd_plugins.measures.spectra import BINS
from training import effects
from training.audio import gain
from training.noises import between
from training.quality_gate import gated
from training.quality_sounds import FRAMES, Sounds

EXAMPLES, LENGTHS = 32, (50, 100, 120, 160, FRAMES)  # in a batch, and the frames of each
VOICES = 8000  # that are made for training
CLEAN_SHARE = 0.3  # of the examples; with fewer, a loud syllable passes for a bark


class Batch(NamedTuple):
    features: Tensor
    power: Tensor  # examples by frames by patches
    noise: Tensor  # the part of that power which is noise
    is_open: Tensor  # for each frame, whether no gate has turned it down
    snr: Tensor  # before any gate
    reverberation: Tensor  # the least and the most that it can be


class Batches:
    def __init__(self, sounds: Sounds, random: Generator) -> None:
        self.voices, self.noises, self.random = sounds.voices, sounds.noises["spectra"], random
        self.levels = np.array([np.vecdot(noise, noise).real for noise in self.noises])
        # Barks, coughs and ticks are the hard noises, but gates are set against steady ones.
        unevenness = self.levels.mean(axis=1) / (np.median(self.levels, axis=1) + 1e-10)
        weights = np.sqrt(unevenness.clip(1, 16))
        self.chances = {"uneven": np.cumsum(weights), "steady": np.cumsum(weights**-2)}

    def some_noise(self, frames: int, snr: float, kind: str) -> np.ndarray:
        random = self.random
        start = random.integers(FRAMES - frames + 1)
        chances = self.chances["steady" if kind == "gated" else "uneven"]
        index = chances.searchsorted(random.random() * chances[-1])
        noise = self.noises[index][start : start + frames]
        if kind != "passing" and random.random() < 0.2:  # as through a wall, or of an engine
            noise = noise / (1 + np.arange(BINS, dtype=np.float32) / between(random, 2, 20))
        if kind == "passing":
            there = np.zeros(frames, np.float32)
            loudest = self.levels[index, start : start + frames].argmax()
            for number in range(random.integers(1, 3)):
                length = int(between(random, 6, 0.7 * frames))
                first = random.integers(frames - length)
                if not number and random.random() < 0.6:  # or it would seldom hold a bark
                    first = max(0, loudest - random.integers(length // 2))
                there[first : first + length] = 1
            shape = ndimage.uniform_filter1d(there, int(between(random, 1, 20)))[:, None]
            noise = np.roll(noise * shape, random.integers(frames), axis=0)
        scale = gain(-snr) / np.sqrt(np.vdot(noise, noise).real / noise.size + 1e-10)
        return np.asarray(noise * np.float32(scale))

    def example(self, frames: int) -> tuple[np.ndarray | float, ...]:
        random = self.random
        voice = self.voices[random.integers(len(self.voices))]
        speech = voice["spectra"][random.integers(FRAMES - frames + 1) :][:frames]
        snr = random.uniform(29, 65) if random.random() < CLEAN_SHARE else random.uniform(0, 29)
        kind = random.choice(["lasting", "passing", "gated"], p=[0.33, 0.4, 0.27])
        noise = self.some_noise(frames, snr, kind)
        if random.random() < 0.35:
            noise += self.some_noise(frames, snr + random.uniform(0, 30), "lasting")
        response = effects.colour(random, 1.5)  # so that no voice comes twice alike
        if random.random() < 0.15:
            response *= effects.band(random)
        line = response[::4].astype(np.float32)
        mixture, squares = (speech + noise) * line, line**2
        noise = (np.abs(noise) ** 2 + voice["floor"]) @ (squares[:, None] * PATCH_WEIGHTS)
        snr = 10 * np.log10(np.mean(np.abs(speech) ** 2 @ squares) / noise.sum(1).mean() + 1e-3)
        power, is_open = np.abs(mixture) ** 2, np.ones(frames, bool)
        if kind == "gated":
            before, share = power, np.median(noise.sum(1)) / power.sum(1).mean()
            power = np.abs(gated(mixture, share, random)) ** 2
            noise *= (power @ PATCH_WEIGHTS) / (before @ PATCH_WEIGHTS + 1e-12)
            is_open = power.sum(1) > 0.6 * before.sum(1)
        if random.random() < 0.15:  # a codec leaves holes where the sound is weak
            masked = ndimage.uniform_filter1d(power, 15) * random.uniform(0.02, 0.3)
            power *= 1 - np.float32(0.97) * (power < masked)
        return features(power), power @ PATCH_WEIGHTS, noise, is_open, snr, voice["room"]

    def draw(self, count: int, frames: int) -> Batch:
        columns = zip(*(self.example(frames) for _ in range(count)), strict=True)
        return Batch(*(torch.from_numpy(np.array(column, np.float32)) for column in columns))


class Endless(IterableDataset[Batch]):
    """Training batches, for a process of their own."""

    def __init__(self, work: Path, letters: Path, seed: int) -> None:
        self.work, self.letters, self.seed = work, letters, seed

    def __iter__(self) -> Iterator[Batch]:
        random = np.random.default_rng(self.seed)
        batches = Batches(Sounds(self.work, self.letters, "train", VOICES), random)
        while True:
            yield batches.draw(EXAMPLES, random.choice(LENGTHS))
