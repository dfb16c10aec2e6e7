"""The 4 Hz modulation energy of Scheirer and Slaney (1997), as a feature for smd."""

from typing import Annotated

import numpy as np
from annotated_types import Gt, Lt

import smd_core as smd

FRAME_RATE = 50
BAND_EDGES = (100, 300, 600, 1000, 1600, 2500, 4000)  # Hz, about evenly spaced in mel


@smd.feature(version=1, shortest=1.0)
def modulation(
    window: smd.Window,
    *,
    rate: Annotated[float, Gt(0), Lt(FRAME_RATE / 2), "the modulation to measure, in Hz"] = 4.0,
) -> smd.Floats:
    """How much of the loudness pulses at the rate of syllables. High in speech."""
    size = window.sample_rate // FRAME_RATE
    frames = window.samples[: len(window.samples) // size * size].reshape(-1, size)
    power = np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2
    band = np.digitize(np.fft.rfftfreq(size, 1 / window.sample_rate), BAND_EDGES)
    envelopes = np.sqrt([power[:, band == i].sum(axis=1) for i in range(1, len(BAND_EDGES))])

    spectra = np.abs(np.fft.fft(envelopes)) ** 2
    hertz = np.abs(np.fft.fftfreq(len(frames), 1 / FRAME_RATE))
    band_pass = (hertz * rate) ** 2 / ((hertz**2 - rate**2) ** 2 + (hertz * rate) ** 2)
    shares = spectra @ band_pass / (spectra.sum(axis=1) + 1e-20)
    return np.array([shares.mean()])


@smd.hookimpl
def smd_features() -> dict[str, object]:
    return {"modulation": modulation}
