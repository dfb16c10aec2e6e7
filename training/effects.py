"""What rooms, studios, lines and codecs do to a sound. Every class of sound goes through them."""

import io

import av
import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, ndimage, signal

from training.audio import BLOCK, RATE, Samples, decode, gain, rms

HERTZ = np.linspace(0, RATE / 2, 1024)  # where responses are given
OCTAVES = np.log2(np.maximum(HERTZ, 20) / 1000)
CODECS = (  # container, encoder, sample rate, bit rates
    ("mp3", "libmp3lame", 16000, (16000, 24000, 32000)),
    ("mp3", "libmp3lame", 16000, (16000, 24000, 32000)),
    ("wav", "g726", 8000, (16000, 24000)),
    ("ogg", "libopus", 16000, (6000, 9000, 12000, 16000)),
    ("adts", "aac", 16000, (12000, 20000)),
)


def filtered(samples: Samples, response: np.ndarray) -> Samples:
    size = fft.next_fast_len(len(samples), real=True)
    spectrum = fft.rfft(samples, size)
    spectrum *= np.repeat(response.astype(np.float32), size // 2 // len(HERTZ) + 1)[: len(spectrum)]
    result: Samples = fft.irfft(spectrum, size)[: len(samples)]
    return result


def colour(random: Generator, decibels: float) -> np.ndarray:
    """A smooth response: a tilt, and bumps of about `decibels`."""
    bumps = np.interp(OCTAVES, np.linspace(-4.5, 3, 10), random.normal(0, decibels, 10))
    response: np.ndarray = 10 ** ((bumps + random.normal(0, decibels / 2.5) * OCTAVES) / 20)
    return response


def low_cut(hertz: float, order: int) -> np.ndarray:
    response: np.ndarray = 1 / np.sqrt(1 + (hertz / np.maximum(HERTZ, 1)) ** order)
    return response


def band(random: Generator) -> np.ndarray:
    """A telephone line, AM radio, a small loudspeaker or a low sample rate."""
    if random.random() < 0.55:
        low, high = random.uniform(180, 380), random.uniform(3100, 3900)
    else:
        low, high = random.choice([20, 80, 150, 400]), random.uniform(2800, 7500)
    order = random.choice([4, 8, 16, 40])
    response: np.ndarray = low_cut(low, order) / np.sqrt(1 + (HERTZ / high) ** (3 * order))
    return response


def at_speed(samples: Samples, speed: float) -> Samples:
    resampled: Samples = soxr.resample(samples, round(speed * 50), 50, "LQ")
    return resampled


def reverberate(samples: Samples, random: Generator, longest: float, wet: float = 0) -> Samples:
    """`wet` raises the room's share of the sound by so many dB."""
    seconds = random.uniform(0.15, longest)
    times = np.arange(int(seconds * RATE), dtype=np.float32) / RATE
    tail = filtered(random.standard_normal(len(times), np.float32), colour(random, 3))
    dull = filtered(tail, 1 / (1 + (HERTZ / 1500) ** 2))
    impulse = dull * 1e-3 ** (times / seconds) + tail * 1e-5 ** (times / seconds)
    impulse[: random.integers(16, 500)] = 0
    impulse *= gain(random.uniform(-18, 4) + wet) / np.linalg.norm(impulse)
    impulse[0] = 1
    result: Samples = signal.oaconvolve(samples, impulse.astype(np.float32))[: len(samples)]
    return result


def compress(samples: Samples, random: Generator) -> Samples:
    """A broadcast compressor, which lifts breaths and the room between words."""
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
    levels = np.sqrt(np.einsum("ij,ij->i", blocks, blocks) / BLOCK) / rms(samples)
    levels = ndimage.maximum_filter1d(levels, random.integers(2, 25))
    levels = ndimage.uniform_filter1d(levels, random.integers(2, 10))
    gains = np.maximum(levels, gain(random.uniform(-28, -6))) ** -random.uniform(0.4, 0.9)
    ramp = np.linspace(0, 1, BLOCK, endpoint=False, dtype=np.float32)
    result: Samples = blocks * (gains[:, None] + np.diff(gains, append=gains[-1])[:, None] * ramp)
    return result.ravel()


def broadcast(samples: Samples, random: Generator) -> Samples:
    """Radio's processing: low, middle and high are compressed apart, and end up nearly as loud."""
    upper = filtered(samples, low_cut(random.uniform(150, 500), 4))
    high = filtered(upper, low_cut(random.uniform(1200, 3500), 4))
    low, middle, high = (compress(part, random) for part in (samples - upper, upper - high, high))
    result: Samples = (
        low * (gain(random.uniform(-10, 2)) / rms(low))
        + middle / rms(middle)
        + high * (gain(random.uniform(-14, -2)) / rms(high))
    )
    return result


def distort(samples: Samples, random: Generator) -> Samples:
    limit = rms(samples) * gain(random.uniform(-3, 10))
    result: Samples = (
        np.clip(samples, -limit, limit) if random.random() < 0.6 else np.tanh(samples / limit)
    )
    return result


def denoise(samples: Samples, random: Generator) -> Samples:
    """Noise, and then a call's or an editor's noise reduction, which leaves chirps of it."""
    noise = steady_noise(len(samples), random)
    noisy = samples / rms(samples) + noise * (gain(-random.uniform(8, 30)) / rms(noise))
    frame = random.choice([256, 512, 1024])
    spectra = signal.stft(noisy, nperseg=frame)[2]
    power = np.abs(spectra) ** 2 + 1e-20
    floor = np.quantile(power[:, ::8], 0.2, axis=1, keepdims=True) * random.uniform(5, 20)
    gains = np.maximum(1 - floor / power, gain(-random.uniform(12, 40))).astype(np.float32)
    result: Samples = signal.istft(spectra * gains)[1][: len(samples)]
    return result


def ring(samples: Samples, random: Generator) -> Samples:
    """A small bare room, or a loudspeaker near feedback: a few pitches that sound on."""
    times = np.arange(RATE // 2) / RATE
    impulse = np.zeros(len(times))
    for hertz in np.exp(random.uniform(4.7, 7.8, random.integers(1, 7))):
        decay = np.exp(-times / random.uniform(0.02, 0.12))
        impulse += np.sin(2 * np.pi * hertz * times) * decay / decay.sum() * random.uniform(2, 8)
    impulse[0] = 1
    impulse[random.integers(20, 400, 3)] += random.uniform(-0.6, 0.6, 3)
    result: Samples = signal.oaconvolve(samples, impulse.astype(np.float32))[: len(samples)]
    return result


def through_codec(samples: Samples, random: Generator) -> Samples:
    form, codec, rate, bit_rates = CODECS[random.integers(len(CODECS))]
    frame = av.AudioFrame.from_ndarray(samples[None] * (0.5 / np.abs(samples).max()), "flt", "mono")
    frame.sample_rate = RATE
    file = io.BytesIO()
    with av.open(file, "w", form) as container:
        options = {"compression_level": "7" if form == "mp3" else "0", "aac_coder": "fast"}
        stream = container.add_stream(codec, rate, options, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = int(random.choice(bit_rates))
        container.mux(stream.encode(frame) + stream.encode(None))
    file.seek(0)
    return decode(file, len(samples) / RATE)


def steady_noise(size: int, random: Generator) -> Samples:
    """Hiss, rumble or room tone, at times with mains hum, buzz or a machine's whine."""
    decibels = random.choice([0, -1.5, -3, -3, -4.5, -6]) * np.maximum(OCTAVES, -4.3)
    if random.random() < 0.4:  # the resonances of a room or a fan
        modes = ndimage.gaussian_filter1d(random.normal(size=len(HERTZ)), random.uniform(0.5, 4))
        decibels += modes / modes.std() * random.uniform(1, 6)
    response = 10 ** (decibels / 20) * colour(random, random.uniform(0, 5))
    noise = filtered(random.standard_normal(size, np.float32), response)
    noise /= rms(noise)
    for _ in range(random.choice(3, p=[0.45, 0.4, 0.15])):
        second = np.zeros(RATE // 2 + 1, np.complex64)  # one second's spectrum, in whole hertz
        base = random.choice([50, 60, 100, 120, int(random.integers(20, 260))])
        tones = np.arange(base, np.exp(random.uniform(5.7, 8.9)), base).astype(int)
        if random.random() < 0.3:
            tones = np.exp(random.uniform(4, 8.9, random.integers(1, 8))).astype(int)
        decibels = random.normal(0, 6, len(tones)) - random.uniform(0, 7) * np.log2(tones)
        second[tones] = 10 ** (decibels / 20) * np.exp(2j * np.pi * random.random(len(tones)))
        hum = np.resize(fft.irfft(second), size)
        noise += hum * (gain(random.uniform(-15, 12)) / rms(hum))
    return noise
