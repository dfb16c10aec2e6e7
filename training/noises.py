"""Made-up noises that have a pitch or a pulse, and so are easily taken for music."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage, signal

from training import effects
from training.audio import RATE, Samples, rms

Doubles = NDArray[np.float64]

SIZE = 10 * RATE
TIMES = np.arange(SIZE) / RATE


def between(random: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def wander(random: Generator, seconds: float, size: int = SIZE) -> Doubles:
    """A smooth random curve of unit spread that turns about every `seconds`."""
    knots = ndimage.gaussian_filter1d(random.normal(size=int(8 * size / RATE / seconds) + 2), 4)
    curve: Doubles = np.interp(np.linspace(0, len(knots) - 1, size), range(len(knots)), knots)
    return 3.8 * curve


def phase(hertz: Doubles) -> Doubles:
    return 2 * np.pi * np.cumsum(hertz) / RATE


def hiss(random: Generator, size: int = SIZE, bumps: float = 7) -> Samples:
    white = random.standard_normal(size, np.float32)
    noise = effects.filtered(white, effects.colour(random, bumps))
    return noise / rms(noise)


def breath(random: Generator, size: int) -> Samples:
    """A pause with a breath somewhere in it, at about unit RMS."""
    length = int(size * random.uniform(0.3, 0.9))
    air = hiss(random, length, bumps=6)
    air *= signal.windows.tukey(length, random.uniform(0.3, 1))
    start = random.integers(size - length)
    return np.pad(air, (start, size - length - start))


def strike(random: Generator, seconds: Doubles, sound: Doubles) -> Doubles:
    hits = np.zeros(SIZE)
    at = (seconds[(seconds >= 0) & (seconds < SIZE / RATE)] * RATE).astype(int)
    hits[at] = random.uniform(0.6, 1, len(at))
    struck: Doubles = signal.oaconvolve(hits, sound)[:SIZE]
    return struck


def knock(random: Generator, decay: float) -> Doubles:
    size = max(2048, int(6 * decay * RATE))
    return np.exp(-TIMES[:size] / decay) * hiss(random, size)


def applause(random: Generator) -> Doubles:
    hands = (
        strike(
            random,
            np.cumsum(random.normal(1, 0.08, 70)) * between(random, 0.17, 0.35) - random.random(),
            knock(random, between(random, 0.002, 0.008)) * between(random, 0.2, 1),
        )
        for _ in range(int(between(random, 2, 40)))
    )
    return sum(hands, np.zeros(SIZE)) * np.exp(0.3 * wander(random, 3))


def engine(random: Generator) -> Doubles:
    revs = between(random, 0.02, 0.4) * wander(random, between(random, 0.5, 4))
    hertz = between(random, 15, 220) * np.exp(revs + 0.006 * wander(random, 0.03))
    firing = np.exp(between(random, 5, 300) * (np.cos(phase(hertz)) - 1))
    tone = signal.oaconvolve(firing - firing.mean(), knock(random, 0.002))[:SIZE]
    rough: Doubles = tone / tone.std() + hiss(random) * (0.4 + firing) * between(random, 0.1, 1.5)
    return rough * np.exp(revs)


def fan(random: Generator) -> Doubles:
    """Or a fridge or a pump: air, the tones of a shaft that wobbles, and a rattle at each turn."""
    wobble = between(random, 0.0003, 0.01) * wander(random, between(random, 0.1, 3))
    turn = phase(between(random, 2, 50) * np.exp(wobble))
    blades = int(random.integers(2, 12))
    orders = {*(blades * np.arange(1, random.integers(2, 9))), *random.integers(1, 120, 6)}
    tones = sum(np.sin(n * turn + 7 * random.random()) * between(random, 0.05, 1) for n in orders)
    air = effects.steady_noise(SIZE, random)
    swish = 1 + random.uniform(0, 0.5) * np.sin(turn * random.choice([1, blades]))
    rattle = hiss(random) * np.exp(20 * (np.cos(turn) - 1)) * between(random, 0.01, 1)
    whine = tones * np.exp(random.uniform(0, 0.3) * wander(random, between(random, 0.1, 2)))
    return np.asarray((air / rms(air) + whine * between(random, 0.1, 1.5)) * swish + rattle)


def weather(random: Generator) -> Doubles:
    """Gusts that whistle, or waves, and drops or crackles."""
    gusts = wander(random, between(random, 0.7, 5))
    sound = effects.steady_noise(SIZE, random) * np.exp(random.uniform(0.1, 0.7) * gusts)
    for _ in range(random.integers(3)):
        hertz = between(random, 200, 1500) * np.exp(random.uniform(0.05, 0.3) * gusts)
        flutter = wander(random, between(random, 0.004, 0.05)) * between(random, 0.1, 1)
        sound = sound + np.sin(phase(hertz)) * flutter * np.exp(0.7 * gusts)
    for _ in range(random.integers(5)):
        times = random.uniform(0, 10, int(between(random, 3, 300)))
        drop = knock(random, between(random, 0.001, 0.01))
        if random.random() < 0.5:  # a bubble
            rising = between(random, 400, 3000) * (1 + 8 * TIMES[:2048])
            drop = np.sin(phase(rising)) * np.exp(-TIMES[:2048] / between(random, 0.004, 0.03))
        sound = sound + strike(random, times, drop) * between(random, 1, 12)
    return np.asarray(sound, float)


def insects(random: Generator) -> Doubles:
    """Or frogs: trills that repeat."""
    night = np.asarray(hiss(random) * between(random, 0.02, 0.5), float)
    for _ in range(random.integers(1, 6)):
        trill, call = (
            np.sin(phase(between(random, *hertz) * np.exp(0.05 * wander(random, 1))))
            for hertz in ((12, 90), (0.4, 4))
        )
        tone = np.sin(phase(between(random, 700, 7000) * np.exp(0.02 * wander(random, 0.01))))
        night += tone * np.maximum(trill, 0) * np.maximum(call, 0) * between(random, 0.1, 1)
    return night


def ticking(random: Generator) -> Doubles:
    period = between(random, 0.35, 2)
    beats = (np.arange(30) + random.random()) * period
    tick, tock = (knock(random, between(random, 0.002, 0.02)) for _ in range(2))
    both = strike(random, beats, tick) + strike(random, beats - period / 2, tock)
    return both / float(both.std()) + hiss(random) * between(random, 0.02, 0.5)


def birds(random: Generator) -> Doubles:
    song = hiss(random) * between(random, 0.003, 0.1)
    for _ in range(random.integers(1, 5)):
        size = int(between(random, 0.04, 0.5) * RATE)
        glide = between(random, 0.03, 0.25) * wander(random, between(random, 0.02, 0.3), size)
        hertz = np.minimum(between(random, 1200, 6000) * np.exp(glide), 7800)
        gaps = size / RATE * random.uniform(1.1, 2) + random.exponential(2, 99) * (
            random.random(99) < 0.25
        )
        call = np.sin(phase(hertz)) * np.hanning(size) * between(random, 0.1, 1)
        song = song + strike(random, np.cumsum(gaps), call)
    return np.asarray(song, float)


def bell(random: Generator) -> Doubles:
    """One bell that tolls. Several, in tune, would be music."""
    ratios = np.array([0.5, 1, 1.2, 1.5, 2, 2.5, 2.67, 3, 4, 5.3]) * random.normal(1, 0.03, 10)
    hertz, decay = between(random, 200, 1300) * ratios[:, None], between(random, 0.3, 2)
    partials = np.sin(2 * np.pi * hertz * TIMES) * np.exp(-TIMES * ratios[:, None] ** 0.6 / decay)
    times = np.cumsum(random.normal(1, 0.06, 30)) * between(random, 0.5, 3) - 0.5
    tolls = strike(random, times, random.random(10) @ partials)
    return tolls / float(tolls.std()) + hiss(random) * between(random, 0.02, 0.3)


def laughter(random: Generator) -> Doubles:
    """An audience: bursts of breathy vowels that fall in pitch."""
    room = np.asarray(hiss(random) * 1e-4, float)  # no excerpt may be all zeros
    swell = wander(random, 2)
    for _ in range(int(between(random, 2, 25))):
        beat = phase(random.uniform(4, 6) * np.exp(0.1 * wander(random, 0.5)))
        effort = np.clip(0.5 + 0.5 * swell + 0.6 * wander(random, 1), 0, 1.5)
        tune = 0.35 * effort + 0.1 * np.sin(beat + 1) + 0.06 * wander(random, 0.1)
        buzz = signal.sawtooth(phase(between(random, 130, 380) * np.exp(tune)))
        voice = buzz * np.maximum(np.sin(beat), 0) ** 2 + random.normal(0, 0.06, SIZE)
        formants = (
            random.uniform(600, 950),
            random.uniform(1100, 1700),
            random.uniform(2400, 3200),
        )
        for formant in formants:
            room += signal.lfilter(*signal.iirpeak(formant, 6, RATE), voice * effort)
    return room


def cheering(random: Generator) -> Doubles:
    """A crowd: a roar that swells, long yells that glide, whistles and clapping."""
    swell = np.exp(random.uniform(0.1, 0.6) * wander(random, 3))
    yells = random.normal(0, between(random, 0.05, 3), SIZE) * swell
    lowest = between(random, 150, 800)  # from men who roar to children who shriek
    for _ in range(int(between(random, 6, 200))):
        size = int(between(random, 0.4, 3) * RATE)
        arch = np.abs(np.sin(np.pi * np.linspace(0, 1, size) ** between(random, 0.4, 1.2))) ** 0.5
        tune = between(random, 0.05, 0.5) * arch + 0.015 * wander(random, 0.1, size)
        yell = signal.sawtooth(phase(between(random, lowest, 1300) * np.exp(tune))) * arch
        yell = signal.lfilter(*signal.iirpeak(between(random, 450, 1800), 1.5, RATE), yell)
        at = random.integers(SIZE)
        yells[at : at + size] += yell[: SIZE - at] * between(random, 0.3, 4) * swell[at]
    hump = signal.iirpeak(between(random, 600, 1600), random.uniform(0.4, 1.5), RATE)
    crowd: Doubles = signal.lfilter(*hump, yells)
    crowd /= crowd.std()
    for _ in range(random.integers(5)):
        size = int(between(random, 0.3, 1.5) * RATE)
        hertz = between(random, 1500, 3200) * np.exp(0.1 * wander(random, 0.4, size))
        whistle = np.sin(phase(hertz)) * np.hanning(size) ** 0.5 * between(random, 0.3, 2)
        crowd += strike(random, random.uniform(0, 10, 1), whistle)
    claps = applause(random)
    return crowd + claps / claps.std() * between(random, 0.05, 1)


NOISES = (engine, fan, weather, insects, ticking, birds, bell)
CROWDS = (cheering, applause, laughter)
