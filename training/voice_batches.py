"""Examples for the voice network. Effects work on power spectra, which is quick."""

import functools
from pathlib import Path

import numpy as np
import soundfile
import torch
from scipy import fft
from torch import Tensor
from torch.nn import functional

from smd_plugins.diarizers.voiceprints import RATE, power_spectra
from training.effects import steady_noise
from training.voice_network import BANDS, HERTZ, band_weights

# A speaker whose frequencies are all scaled by one of these counts as another speaker.
SIZES = (0.82, 0.91, 1.0, 1.1, 1.2)
# The same speaker may raise or lower the pitch alone, by these many semitones.
MOODS = (-3, -2, -1, -1, 0, 0, 0, 0, 1, 1, 2, 3, 5)
GROUPS, GROUP = 16, 8  # the examples of a group share a size and a mood
BAND_WEIGHTS = band_weights()
CENTRES = torch.tensor(HERTZ, dtype=torch.float32) @ BAND_WEIGHTS


def read_spectra(path: Path) -> Tensor:
    samples = soundfile.read(path, dtype="float32")[0]
    return torch.from_numpy(power_spectra(samples / samples.std()))


@functools.cache
def warp(size: float, mood: int) -> Tensor:
    """A matrix for log spectra that scales the formants by `size`, and the pitch further."""

    def scaled(factor: float) -> np.ndarray:
        return np.stack([np.interp(HERTZ / factor, HERTZ, row) for row in np.eye(len(HERTZ))])

    cosines = fft.dct(np.eye(len(HERTZ)), norm="ortho")
    envelope = cosines * np.interp(range(len(HERTZ)), [22, 38], [1, 0]) @ cosines.T
    partials = np.eye(len(HERTZ)) - envelope
    matrix = envelope @ scaled(size) + partials @ scaled(size * 2 ** (mood / 12))
    return torch.tensor(matrix, dtype=torch.float32)


def uniform(low: float, high: float, count: int) -> Tensor:
    return low + (high - low) * torch.rand(count, 1, 1)


def sometimes(share: float, count: int) -> Tensor:
    return (torch.rand(count, 1, 1) < share).float()


def at_level(power: Tensor, decibels: Tensor | float) -> Tensor:
    return power * (10 ** (decibels / 10) / (power.mean((1, 2), keepdim=True) + 1e-12))


def colour(decibels: float, count: int) -> Tensor:
    """Smooth responses: a tilt, and bumps of about `decibels`."""
    bumps = functional.interpolate(torch.randn(count, 1, 8), BANDS, mode="linear")
    tilt = torch.randn(count, 1, 1) * torch.linspace(-1.5, 1.5, BANDS)
    return 10 ** ((bumps + tilt) * decibels / 10)


def reverberate(power: Tensor) -> Tensor:
    count, frames, _ = power.shape
    lag = torch.arange(frames)[:, None] - torch.arange(frames)
    decay = uniform(0.15, 0.65, count)
    tail = torch.exp(lag.clamp(min=1) * decay.log()) * (lag > 0) * (1 - decay) / decay
    wet = sometimes(0.4, count) * 10 ** uniform(-1.8, 0, count)
    return power + tail @ power * wet * torch.exp(0.5 * torch.randn_like(power))


def band_limit(count: int) -> Tensor:
    """Now and then a telephone line, a low sample rate or a thin microphone."""
    phone = sometimes(0.12, count)
    high = torch.where(sometimes(0.12, count) > 0, uniform(3800, 7500, count), 2e4)
    high = torch.where(phone > 0, uniform(3300, 3900, count), high)
    low = torch.where(phone > 0, uniform(100, 350, count), uniform(10, 110, count))
    return 1 / (1 + (CENTRES / high) ** 40) / (1 + (low / CENTRES) ** 6)


class Batches:
    def __init__(self, work: Path) -> None:
        self.random = np.random.default_rng(0)
        paths = sorted((work / "voices" / "train").glob("*/*.wav"))
        self.speakers = [torch.log(read_spectra(path) + 1e-8) for path in paths]
        shares = np.array([len(speaker) for speaker in self.speakers]) ** 0.3
        self.shares = shares / shares.sum()
        self.classes = len(paths) * len(SIZES)
        sounds = [read_spectra(path) for path in sorted((work / "backgrounds").glob("*.wav"))]
        hums = [steady_noise(4 * RATE, self.random) for _ in range(400)]
        self.sounds = torch.cat(sounds) @ BAND_WEIGHTS
        self.hums = torch.from_numpy(power_spectra(np.concatenate(hums))) @ BAND_WEIGHTS

    def draw(self, cells: int) -> tuple[Tensor, Tensor, Tensor]:
        """Bands by frames, the speakers' classes, and the cells in which another voice is heard."""
        power, classes = self._voices(4 * cells)
        count = len(power)
        power, overlap = self._interrupt(at_level(power * colour(1.5, count), 0.0))
        power = reverberate(power)
        for bank, share, low, high in ((self.hums, 0.7, -45, -8), (self.sounds, 0.25, -28, -6)):
            noise = torch.stack([self._crop(bank, 4 * cells) for _ in range(count)])
            power += at_level(noise, uniform(low, high, count)) * sometimes(share, count)
        power *= colour(2, count) * band_limit(count)
        level = power.mean(2, keepdim=True) + 1e-3
        power *= level ** (uniform(-0.5, 0, count) * sometimes(0.3, count))  # a compressor
        return power.transpose(1, 2).contiguous(), classes, overlap

    def _voices(self, frames: int) -> tuple[Tensor, Tensor]:
        groups, classes = [], []
        for _ in range(GROUPS):
            size = self.random.choice(len(SIZES), p=[0.15, 0.22, 0.3, 0.2, 0.13])
            who = self.random.choice(len(self.speakers), GROUP, replace=False, p=self.shares)
            logs = torch.stack([self._crop(self.speakers[i], frames) for i in who])
            groups.append((logs @ warp(SIZES[size], self.random.choice(MOODS))).exp_())
            classes += list(who * len(SIZES) + size)
        return torch.cat(groups) @ BAND_WEIGHTS, torch.tensor(classes)

    def _interrupt(self, power: Tensor) -> tuple[Tensor, Tensor]:
        """Let the next example's speaker talk over the start or the end of some examples."""
        count, frames, _ = power.shape
        place = torch.linspace(0, 1, frames)[:, None] - uniform(-0.5, 0.7, count)
        other = power.roll(1, 0) * ((place > 0) & (place < 0.6)) * sometimes(0.2, count)
        heard = [
            functional.max_pool1d(voice.mean(2)[:, None], 8, 4, 2)[:, 0] > 0.05
            for voice in (power, other)
        ]
        return power + other * 10 ** uniform(-1, 0, count), (heard[0] & heard[1]).float()

    def _crop(self, rows: Tensor, frames: int) -> Tensor:
        start = self.random.integers(len(rows) - frames)
        return rows[start : start + frames]
