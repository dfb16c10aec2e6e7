"""Turn recorded speech into singing, rap, whispers, high or hoarse voices and other speech."""

import itertools

import numpy as np
import parselmouth
from numpy.random import Generator
from numpy.typing import NDArray
from parselmouth.praat import call
from scipy import ndimage, signal

from training import effects
from training.audio import BLOCK, RATE, Samples, gain, rms, tighten
from training.beats import BAR, SIXTEENTH

Doubles = NDArray[np.float64]

SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10])
TICK = BLOCK / RATE


class Unvoiced(Exception):
    """Too little of the speech has a pitch that could be changed."""


class Utterance:
    """Speech whose pitch and timing Praat can change. Pitches are in semitones above 1 Hz."""

    def __init__(self, samples: Samples) -> None:
        sound = parselmouth.Sound(samples, RATE)
        self.manipulation = call(sound, "To Manipulation", TICK, 70, 500)
        blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
        self.times = (np.arange(len(blocks)) + 0.5) * TICK
        pitch = sound.to_pitch(TICK, 70, 500)
        hertz = np.interp(self.times, pitch.xs(), pitch.selected_array["frequency"])
        self.voiced = ndimage.binary_erosion(hertz > 0)
        if self.voiced.mean() < 0.2:
            raise Unvoiced
        self.pitch = np.interp(
            self.times, self.times[self.voiced], 12 * np.log2(hertz[self.voiced])
        )
        self.usual = float(np.median(self.pitch[self.voiced]))
        self.level = ndimage.gaussian_filter1d(blocks.std(axis=1) * (0.2 + self.voiced), 2)
        dips = signal.find_peaks(-np.log(self.level + 1e-6), prominence=0.25, distance=11)[0]
        self.syllables = np.split(np.arange(len(blocks)), dips)

    def on_beats(self, lengths: Doubles) -> Doubles:
        """Each block's stretch, such that the syllables last `lengths`. Vowels stretch most."""
        stretch = np.ones(len(self.times))
        for blocks, seconds in zip(self.syllables, lengths, strict=True):
            spare = seconds / TICK - len(blocks)
            vowel = self.voiced[blocks] * self.level[blocks] ** 2
            if spare > 0 and vowel.any():
                stretch[blocks] += np.minimum(spare * vowel / vowel.sum(), 10)
            elif spare < 0:
                stretch[blocks] = max(0.5, seconds / TICK / len(blocks))
        return stretch

    def say(self, stretch: Doubles, times: Doubles, pitches: Doubles) -> Samples:
        """`times` and their `pitches` are on the clock of the original."""
        for name, xs, ys in (
            ("Duration", self.times[::2], stretch[::2]),
            ("Pitch", times, 2 ** (pitches / 12)),
        ):
            tier = call(f"Create {name}Tier", name, 0, self.times[-1])
            for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
                call(tier, "Add point", x, y)
            call([self.manipulation, tier], f"Replace {name.lower()} tier")
        sound = call(self.manipulation, "Get resynthesis (overlap-add)")
        samples: Samples = sound.values[0].astype(np.float32)
        return samples


def sing(samples: Samples, random: Generator) -> Samples:
    speech = Utterance(samples)
    count = len(speech.syllables)
    beats = random.choice([1, 2, 3, 4, 6], count, p=random.dirichlet([8, 5, 1, 1.5, 0.7]))
    stretch = speech.on_beats(beats * random.uniform(0.16, 0.32))
    scale = SCALES[random.integers(len(SCALES))]
    walk = np.cumsum(random.choice([-3, -2, -1, -1, 0, 0, 0, 1, 1, 2, 3], count))
    degrees = np.abs(walk % 14 - 7)  # turns back at the ends of its range
    notes = np.take(scale, degrees % len(scale)) + 12 * (degrees // len(scale))
    key = np.clip(speech.usual + random.uniform(-2, 8), 80, 103)
    melody = key + np.repeat(notes, [len(blocks) for blocks in speech.syllables])
    spoken = random.triangular(0, 0.1, 0.7)  # how much of the speech's own lilt is left
    melody += spoken * (speech.pitch - ndimage.uniform_filter1d(speech.pitch, 25))
    clock = np.cumsum(stretch) * TICK
    sung_times = np.arange(0, clock[-1], 0.025)
    pitches = np.interp(sung_times, clock, melody)
    pitches = ndimage.gaussian_filter1d(pitches, random.uniform(0.6, 2))
    wobble = ndimage.gaussian_filter1d(random.normal(size=(2, len(pitches))), 4)
    depth = random.choice([0, 0.15, 0.3, 0.6, 1]) * np.clip(
        np.interp(sung_times, clock, stretch) / 3, 0, 1
    )
    pitches += depth * np.sin(2 * np.pi * random.uniform(4.8, 6.8) * sung_times + 3 * wobble[0])
    pitches += random.uniform(0.2, 1.1) * wobble[1]
    return speech.say(stretch, np.interp(sung_times, clock, speech.times), pitches)


def rap(samples: Samples, random: Generator) -> Samples:
    """Whole bars with a syllable on each sixteenth, spoken or half sung."""
    speech = Utterance(tighten(samples, below=14, pause=0.04))  # a rapper hardly pauses
    sizes = np.array([len(blocks) for blocks in speech.syllables])
    steps = np.maximum(1, np.round(sizes * TICK / random.uniform(0.17, 0.3))).astype(int)
    stretch = speech.on_beats(steps * SIXTEENTH / RATE)
    # Not every syllable could be stretched in full, and the rap would drift off the beat.
    for blocks, count in zip(speech.syllables, steps, strict=True):
        stretch[blocks] *= count * SIXTEENTH / BLOCK / stretch[blocks].sum()
    lilt = np.clip(speech.pitch - speech.usual, -6, 7) * random.uniform(0.25, 1)
    if random.random() < 0.5:
        notes = np.repeat(random.choice([0, 0, 0, 3, 5, -2], len(sizes)), random.integers(1, 5))
        lilt = random.uniform(0.2, 0.7) * lilt + np.repeat(notes[: len(sizes)], sizes)
    usual = np.clip(speech.usual + random.uniform(1, 8), 83, 99)
    said = speech.say(stretch, speech.times[::3], (usual + lilt)[::3])
    return in_bars(said, np.cumsum(steps) * SIXTEENTH, random)


def in_bars(samples: Samples, syllable_ends: NDArray[np.int_], random: Generator) -> Samples:
    """Lines that each fill most of a bar, and end with a syllable."""
    bars, start = [], 0
    while (wanted := start + BAR - SIXTEENTH * random.choice([0, 0, 0, 1, 2, 3])) < len(samples):
        end = max(syllable_ends[syllable_ends <= wanted].max(initial=0), start + SIXTEENTH)
        bars.append(np.pad(samples[start:end], (0, BAR - (end - start))))
        start = end
    if not bars:
        raise Unvoiced
    return np.roll(np.concatenate(bars), -3 * BLOCK)  # the vowel falls on the beat


def raise_voice(samples: Samples, random: Generator) -> Samples:
    """A child, or someone who is excited or shouts: high, lively, and at times drawn out."""
    speech = Utterance(samples)
    smaller = random.uniform(1, 1.35)  # by how much the formants rise
    lengths = np.array([len(blocks) for blocks in speech.syllables]) * TICK
    held = (random.random(len(lengths)) < 0.1) * random.uniform(0.05, 0.3, len(lengths))
    stretch = speech.on_beats((lengths * random.uniform(0.7, 1.6) + held) * smaller)
    lilt = np.clip((speech.pitch - speech.usual) * random.uniform(0.7, 1.6), -8, 9)
    usual = min(12 * np.log2(random.uniform(240, 850) / smaller), speech.usual + 20)
    pitches = usual + lilt + random.normal(0, random.uniform(0.1, 0.6), len(lilt))
    said = effects.at_speed(speech.say(stretch, speech.times[::2], pitches[::2]), smaller)
    pressed: Samples = signal.lfilter([1, -random.uniform(0, 0.9)], 1, said).astype(np.float32)
    return pressed


def respeak(samples: Samples, random: Generator) -> Samples:
    """Another pitch, liveliness and pace, and the level "uh"s of talk that is not read out.

    Without it, Praat's traces and any held vowel would give singing away.
    """
    speech = Utterance(samples)
    lengths = np.array([len(blocks) for blocks in speech.syllables]) * TICK
    held = random.random(len(lengths)) < random.choice([0, 0.07, 0.15])
    pace = random.uniform(0.6, 1.05)
    stretch = speech.on_beats(lengths * pace + held * random.uniform(0.15, 0.5, len(lengths)))
    lilt = np.clip((speech.pitch - speech.usual) * random.uniform(0.3, 1.5), -9, 12)
    for blocks in itertools.compress(speech.syllables, held):
        lilt[blocks] = np.linspace(0, -random.uniform(0, 2), len(blocks)) - random.uniform(0, 2)
    pitches = speech.usual + random.uniform(-5, 4) + lilt + random.normal(0, 0.12, len(lilt))
    return speech.say(stretch, speech.times[::2], pitches[::2])


def roughen(samples: Samples, random: Generator) -> Samples:
    """An old, hoarse or creaky voice, whose partials are too unsteady to show."""
    speech = Utterance(samples)
    jitter = random.normal(0, random.uniform(0.5, 3), len(speech.pitch))
    pitches = speech.pitch - random.uniform(0, 8) + jitter
    said = speech.say(np.ones(len(pitches)), speech.times, pitches.clip(69))
    breath = whisper(said, random)[: len(said)]
    return said + breath * (gain(random.uniform(-18, 0)) * rms(said) / rms(breath))


def whisper(samples: Samples, random: Generator) -> Samples:
    """Noise with the formants of the speech."""
    hertz, _, spectra = signal.stft(samples, RATE, nperseg=256, noverlap=192)
    formants = np.sqrt(ndimage.gaussian_filter1d(np.abs(spectra) ** 2, 2, axis=0))
    breath = signal.stft(random.normal(size=len(samples)), RATE, nperseg=256, noverlap=192)[2]
    thin = np.minimum(hertz / random.uniform(700, 1800), 1)[:, None] ** 2
    whispered: Samples = signal.istft(formants * thin * breath, nperseg=256, noverlap=192)[1]
    return whispered.astype(np.float32)
