"""A made-up language in which each letter is a tone, so that every word's times are known.

This file is also the plugin with the aligner `tones`, which hears that language.
"""

import string
from dataclasses import dataclass, field

import numpy as np
import soundfile

import smd_core as smd

RATE, FRAME = 16000, 400
LETTERS = string.ascii_lowercase
BINS = 10 + 4 * np.arange(len(LETTERS))


class Tones:
    """Hears each tone as its letter."""

    alphabet, sample_rate, step = LETTERS, RATE, FRAME / RATE

    def hear(self, samples):
        frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
        power = np.abs(np.fft.rfft(frames))[:, BINS] ** 2
        heard = np.where(power.max(axis=1) > 10, power.argmax(axis=1) + 1, 0)
        heard[1:] *= heard[1:] != heard[:-1]
        return np.log(np.eye(1 + len(LETTERS))[heard] * 0.973 + 0.001)


@smd.hookimpl
def smd_aligners():
    return {"tones": Tones}


def clause(random, words=(4, 8)):
    sizes = random.integers(2, 8, random.integers(*words))
    return " ".join("".join(random.choice([*LETTERS], size)) for size in sizes)


def sentences(seed, count, words=(4, 8)):
    random = np.random.default_rng(seed)
    return [clause(random, words).capitalize() + "." for _ in range(count)]


@dataclass
class Reading:
    """`said` holds each text that was spoken, with its start and end."""

    pieces: list = field(default_factory=lambda: [np.zeros(RATE // 2)])
    said: list = field(default_factory=list)

    @property
    def seconds(self):
        return sum(map(len, self.pieces)) / RATE

    def say(self, *texts, pause=0.5):
        """A comma is a pause of 0.3 s."""
        for text in texts:
            start, time = self.seconds, np.arange(3 * FRAME) / FRAME
            for letter in text.lower():
                if letter in LETTERS:
                    self.pieces.append(0.2 * np.sin(2 * np.pi * BINS[LETTERS.index(letter)] * time))
                elif letter == ",":
                    self.pieces.append(np.zeros(12 * FRAME))
            self.said.append((text, start, self.seconds))
            self.pieces = [np.concatenate([*self.pieces, np.zeros(round(pause * 40) * FRAME)])]
        return self

    @property
    def samples(self):
        samples = np.concatenate(self.pieces)
        return (samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))).astype(np.float32)

    def save(self, path):
        soundfile.write(path, self.samples, RATE)
        return path
