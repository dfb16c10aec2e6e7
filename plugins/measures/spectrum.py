"""Measures of a clip's spectrum."""

import numpy as np

import smd_core as smd


def snr(clip: smd.Clip, samples: smd.Floats) -> dict[str, float | None]:
    """The power of the sound over that of the noise in its pauses, in dB."""
    size = clip.sample_rate // 50
    powers = samples[: len(samples) // size * size].reshape(-1, size).var(axis=1)
    if not powers.any():
        return {"snr": None}
    noise = max(np.percentile(powers, 10), 1e-10 * powers.mean())
    return {"snr": round(10 * float(np.log10(max(powers.mean() / noise - 1, 0.01))), 1)}


def bandwidth(clip: smd.Clip, samples: smd.Floats) -> dict[str, float | None]:
    """The highest frequency that the clip really holds, in Hz."""
    frames = samples[: len(samples) // 512 * 512].reshape(-1, 512)
    if not frames.any():
        return {"bandwidth": None}
    power = (np.abs(np.fft.rfft(frames * np.hanning(512))) ** 2).mean(axis=0)
    top = np.flatnonzero(power >= 1e-6 * power.max())[-1]
    return {"bandwidth": round(top * clip.sample_rate / 512)}
