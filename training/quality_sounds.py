"""Speech in rooms, and noises, as spectra that are ready to be mixed."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from smd_plugins.measures.spectra import BINS, complex_spectra
from training import effects, letter_audio, quality_rooms
from training.audio import RATE, Samples, rms
from training.library import Library

FRAMES = 240  # 6 s
SIZE = FRAMES * 400 + 112
STRETCH = 20 * RATE  # speech is screened in pieces of this length
CLEANEST = 31  # the SNR in dB that a piece needs
# The most reverberation that a piece may have of its own, in dB, by how quickly its sounds fall.
OWN_ROOMS = (-12, -18, -28, -28)
LIVELY = {"raised": 2.5, "emodb": 3, "hedgewars": 3}  # drawn more, or they would pass for noise
NOISE_KINDS = {"noise": 8, "crowds": 1.5, "vocal": 1.3, "music": 0.6}

SPECTRA = np.dtype((np.complex64, (FRAMES, BINS)))
# `floor` is the power of the recording's own noise, and `room` the least and most reverberation.
SPEECH = np.dtype([("spectra", SPECTRA), ("floor", np.float32, BINS), ("room", np.float32, 2)])
NOISE = np.dtype([("spectra", SPECTRA)])


class Stretch(NamedTuple):
    samples: np.ndarray
    own_room: float
    chance: float  # of being drawn, so that no source or speaker dominates


def spectra_of(samples: Samples) -> np.ndarray:
    return complex_spectra(samples.astype(np.float32, copy=False), RATE)[:, :BINS]


def speakers(work: Path, letters: Path, split: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each speaker's source and samples."""
    for kind in "speech", "raised":
        for path in sorted((work / "audio" / split / kind).glob("*/*.wav")):
            if path.parent.name not in letter_audio.SOURCES:
                yield path.parent.name, soundfile.read(path, 20 * STRETCH, dtype="int16")[0]
    for name, source in letter_audio.SOURCES.items():
        said = defaultdict(list)
        for utterance in letter_audio.utterances(name, letters):
            said[utterance.speaker].append(utterance.samples)
        for speaker, pieces in said.items():
            left_out = source.get("validation") or zlib.crc32(f"{name}{speaker}".encode()) % 8 == 0
            if bool(left_out) == (split == "validation"):
                yield name, np.concatenate(pieces[:300])


def clean_speech(work: Path, letters: Path, split: str) -> list[Stretch]:
    """The stretches with little noise of their own."""
    found = []
    for source, samples in speakers(work, letters, split):
        stretches = np.array_split(samples, len(samples) // STRETCH + 1)[:20]
        for stretch in stretches if len(samples) > 2 * SIZE // 3 else []:
            power = np.abs(spectra_of(stretch)) ** 2
            levels, middle = (10 * np.log10(p.sum(1) + 1) for p in (power, power[:, 10:100]))
            if 10 * np.log10(power.sum(1).mean()) - np.percentile(levels, 4) > CLEANEST:
                fall = np.percentile(middle[:-3] - middle[3:], 98)  # a room slows every fall
                found.append((fall, source, len(stretches) ** -0.5, stretch.copy()))
    found.sort(key=lambda one: one[0])
    totals: dict[str, float] = defaultdict(float)
    for _, source, weight, _ in found:
        totals[source] += weight
    shares = {source: LIVELY.get(source, 1) / total**0.5 for source, total in totals.items()}
    return [
        Stretch(samples, OWN_ROOMS[len(OWN_ROOMS) * n // len(found)], weight * shares[source])
        for n, (_, source, weight, samples) in enumerate(found)
    ]


class Sounds:
    """Making a sound takes far longer than mixing it, so each is made once and kept in WORK."""

    def __init__(self, work: Path, letters: Path, split: str, count: int) -> None:
        self.work, self.letters, self.split = work, letters, split
        self.random = np.random.default_rng(count)
        self.voices = self.kept("voices", SPEECH, self.speech, count)
        self.noises = self.kept("noises", NOISE, self.noise, count * 5 // 6)

    def kept(self, name: str, row: np.dtype, make: Callable[[], object], count: int) -> np.ndarray:
        path = self.work / f"quality-{self.split}-{name}.npy"
        if not path.exists():
            rows = np.lib.format.open_memmap(path.with_suffix(".partial"), "w+", row, (count,))
            for index in range(count):
                rows[index] = make()
            path.with_suffix(".partial").rename(path)
        return np.asarray(np.load(path, mmap_mode="r"))

    @cached_property
    def clean(self) -> list[Stretch]:
        return clean_speech(self.work, self.letters, self.split)

    @cached_property
    def library(self) -> Library:
        return Library(self.work, self.split, self.random)

    def excerpt(self, samples: np.ndarray, size: int) -> Samples:
        start = self.random.integers(max(1, len(samples) - size))
        return np.resize(samples[start : start + size], size).astype(np.float32)

    def stretch(self) -> Stretch:
        return self.clean[self.library.pick([stretch.chance for stretch in self.clean])]

    def speech(self) -> tuple[np.ndarray, Samples, tuple[float, float]]:
        random, stretch, amount = self.random, self.stretch(), quality_rooms.DRIEST
        speed = random.integers(40, 62 if random.random() < 0.8 else 85) / 50
        samples = effects.at_speed(self.excerpt(stretch.samples, int((SIZE + 8400) * speed)), speed)
        # Rumble that counted as speech would teach the network to miss it behind a gate.
        samples = effects.filtered(samples, effects.low_cut(random.uniform(35, 80), 8))
        own = np.abs(spectra_of(samples[-SIZE:])) ** 2
        floor = own[np.argsort(own.sum(1))[3:15]].mean(0) / own.mean()
        if random.random() < 0.5:
            response = quality_rooms.room(random)
            amount = quality_rooms.reverberation(response)
            samples = signal.fftconvolve(samples, response)[: len(samples)]
        samples = samples[-SIZE - 400 :]
        for chance, effect in (0.12, effects.compress), (0.04, effects.distort):
            samples = effect(samples, random) if random.random() < chance else samples
        if random.random() < 0.04:
            samples = effects.through_codec(samples, random)
        spectra, colour = spectra_of(np.resize(samples[-SIZE:], SIZE)), self.colour(3)
        spectra = spectra * (colour / np.sqrt(np.mean(np.abs(spectra) ** 2)))
        level = np.mean(np.abs(spectra) ** 2)
        most = 10 * np.log10(10 ** (amount / 10) + 10 ** (stretch.own_room / 10))
        return spectra / np.sqrt(level), floor * colour**2 / level, (amount, most)

    def noise(self) -> tuple[np.ndarray]:
        random, choice = self.random, self.random.random()
        if choice < 0.14:
            samples = effects.steady_noise(SIZE, random)
        elif choice < 0.17:  # babble
            voices = (
                self.excerpt(self.stretch().samples, SIZE) for _ in range(random.integers(4, 12))
            )
            samples = np.sum([voice / rms(voice) for voice in voices], axis=0)
        else:
            kinds = [kind for kind in NOISE_KINDS if kind in self.library.groups]
            kind = kinds[self.library.pick([NOISE_KINDS[kind] for kind in kinds])]
            speed = random.integers(30, 75) / 50
            samples = effects.at_speed(self.library.draw(kind, int(SIZE * speed))[0], speed)
        if choice > 0.14 and random.random() < 0.25:
            samples = signal.fftconvolve(samples, quality_rooms.room(random))
        return (spectra_of(np.resize(samples - samples.mean(), SIZE)) * self.colour(3),)

    def colour(self, decibels: float) -> Samples:
        response = effects.colour(self.random, self.random.uniform(0, decibels))
        return response[::4].astype(np.float32)
