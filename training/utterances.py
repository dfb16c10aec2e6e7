"""Coughs, laughs, moans, screams and breaths, made from a recorded speaker's vowel."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from training.audio import BLOCK, RATE, Samples, rms
from training.noises import Doubles, between, hiss, knock, wander
from training.voices import TICK, Utterance, whisper

VOWEL_BLOCKS = 8


def vowel(speech: Samples, semitones: Doubles, random: Generator, breath: float) -> Doubles:
    """The loudest vowel, held at a level RMS while its pitch moves by `semitones`, one a sample."""
    middle = int(np.clip(np.abs(speech).argmax(), RATE // 4, len(speech) - RATE // 4))
    said = Utterance(speech[middle - RATE // 4 : middle + RATE // 4])
    first = int(np.clip(said.level.argmax() - VOWEL_BLOCKS // 2, 2, 40))
    stretch = np.ones(len(said.times))
    stretch[first : first + VOWEL_BLOCKS] = 1.2 * len(semitones) / BLOCK / VOWEL_BLOCKS
    pitches = np.clip(said.usual + semitones[::BLOCK], 70, 124)
    times = (first + np.linspace(0, VOWEL_BLOCKS / 1.2, len(pitches))) * TICK
    held = np.resize(said.say(stretch, times, pitches)[first * BLOCK :], len(semitones))
    voice = held / (np.sqrt(np.abs(ndimage.uniform_filter1d(held**2, 800))) + 0.05 * rms(held))
    air = whisper(voice, random)[: len(voice)]
    return np.asarray((1 - breath) * voice + breath * air / rms(air), float)


def arch(size: int, random: Generator) -> Doubles:
    """Rises from 0 to 1 and falls again."""
    return np.abs(np.sin(np.pi * np.linspace(0, 1, size) ** between(random, 0.3, 1.3)))


def moan(speech: Samples, random: Generator) -> Doubles:
    """A groan, a yawn or a sigh, by how much breath it has."""
    size = int(between(random, 0.6, 2.5) * RATE)
    tune = arch(size, random) * random.uniform(0, 10) - np.linspace(0, random.uniform(0, 7), size)
    tune += wander(random, 0.3, size) + between(random, 0.1, 1.2) * wander(random, 0.015, size)
    held = vowel(speech, tune + random.uniform(-3, 6), random, random.uniform(0.1, 1))
    return held * arch(size, random) * np.exp(0.3 * wander(random, 0.2, size))


def scream(speech: Samples, random: Generator) -> Doubles:
    size = int(between(random, 0.4, 2) * RATE)
    tune = random.uniform(6, 20) + arch(size, random) ** 0.4 * random.uniform(3, 9)
    tune += 0.5 * wander(random, 0.1, size) + between(random, 0.1, 1) * wander(random, 0.01, size)
    held = vowel(speech, tune, random, random.uniform(0, 0.4))
    bright = signal.lfilter([1, -0.9], 1, np.tanh(held * between(random, 0.5, 4)))
    return np.asarray(bright * arch(size, random) ** 0.3)


def laugh(speech: Samples, random: Generator) -> Doubles:
    """Or a sob: short bursts that fall in pitch, with breath between them."""
    size = int(between(random, 0.7, 3) * RATE)
    pace = random.uniform(3, 6.5) * np.exp(0.12 * wander(random, 0.4, size))
    beat = np.sin(2 * np.pi * np.cumsum(pace) / RATE)
    tune = np.linspace(random.uniform(3, 16), random.uniform(-2, 6), size)
    tune += random.uniform(0.5, 3) * beat + wander(random, 0.08, size)
    held = vowel(speech, tune, random, random.uniform(0.1, 0.8))
    air = whisper(held.astype(np.float32), random)[:size]
    bursts = held * np.maximum(beat, 0) ** between(random, 0.5, 3)
    bursts += air / rms(air) * between(random, 0.04, 0.4) * (1.3 + np.roll(beat, -600)) / 2
    return np.asarray(bursts * arch(size, random) ** 0.6 * np.exp(0.4 * wander(random, 0.3, size)))


def cough(speech: Samples, random: Generator) -> Doubles:
    """Or a cleared throat: a few explosions of air, each with a rough voiced end."""
    parts = []
    colour, decay = hiss(random, RATE), between(random, 0.04, 0.15)
    for _ in range(random.integers(1, 5)):
        size = int(random.uniform(0.2, 0.45) * RATE)
        times = np.arange(size) / RATE
        tune = random.uniform(0, 10) - 15 * times + 1.5 * wander(random, 0.01, size)
        rough = vowel(speech, tune, random, random.uniform(0.2, 0.9))
        burst = (rough + colour[:size] * random.uniform(0.2, 1.2)) * np.exp(-times / decay)
        tail = rough * np.hanning(size) ** 4 * between(random, 0.03, 0.7)
        whole = (burst + np.roll(tail, random.integers(size // 4))) * np.minimum(times / 0.008, 1)
        parts += [whole * random.uniform(0.5, 1), np.zeros(random.integers(RATE // 6))]
    return np.concatenate(parts)


def pant(speech: Samples, random: Generator) -> Doubles:
    """Or sniffs, or a blown nose."""
    parts, seconds = [], between(random, 0.15, 0.8)
    for _ in range(random.integers(1, 7)):
        size = int(seconds * random.uniform(0.8, 1.3) * RATE)
        air = vowel(speech, wander(random, 0.05, size), random, random.uniform(0.75, 1))
        air += hiss(random, RATE * 2)[:size] * between(random, 0.05, 2)
        parts += [air * arch(size, random) * random.uniform(0.3, 1), np.zeros(size // 5)]
    return np.concatenate(parts)


def smack(_: Samples, random: Generator) -> Doubles:
    """Lips, tongue or teeth: pops with one resonance."""
    hits = np.zeros(3 * RATE)
    gaps = between(random, 0.08, 0.7) * random.uniform(0.7, 1.3, random.integers(1, 14))
    at = (np.cumsum(gaps) * RATE).astype(int)
    hits[at[at < len(hits)]] = random.uniform(0.3, 1, (at < len(hits)).sum())
    pops = signal.oaconvolve(hits, knock(random, between(random, 0.001, 0.02)))
    ring = signal.iirpeak(between(random, 300, 3500), between(random, 1, 15), RATE)
    return np.asarray(signal.lfilter(*ring, pops) + 0.05 * pops)


UTTERANCES = (moan, scream, laugh, cough, pant, smack)
