"""A noise gate for sound that is held as spectra.

It acts on the samples. Gains for whole frames would leave out the splatter of a gate that snaps
shut, and a network that learnt from those hears too little noise behind a real one.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import ndimage

from smd_plugins.measures.spectra import STEP, frame_size, frame_window
from training.audio import RATE, gain
from training.noises import between

FRAME, HOP = frame_size(RATE), round(STEP * RATE)  # samples
EDGE = (FRAME - HOP) // 2
TICK = RATE // 1000  # the gate is set once a millisecond


def gated(spectra: np.ndarray, noise_share: float, random: Generator) -> np.ndarray:
    """Frames by bins, behind a gate that is set against a noise with this share of their power."""
    frames = np.fft.irfft(spectra, FRAME, norm="ortho")
    ticks = (frames / frame_window(FRAME).clip(1e-3))[:, EDGE:-EDGE].reshape(-1, TICK)
    powers = np.vecdot(ticks, ticks)
    threshold = powers.mean() * min(noise_share * gain(2 * random.uniform(4, 16)), 1.5)
    powers = ndimage.uniform_filter1d(powers, int(between(random, 1, 15))).clip(1e-20)
    fall = np.arange(len(powers)) * between(random, 0.05, 0.6)  # of the detector, in dB
    over = np.maximum.accumulate(10 * np.log10(powers / threshold) + fall) - fall
    gains = 10 ** ((over * between(random, 3, 60)).clip(random.uniform(-90, -12), 0) / 20)
    if random.random() < 0.4:  # it holds
        gains = ndimage.maximum_filter1d(gains, int(between(random, 10, 200)))
    if random.random() < 0.4:  # it fades
        gains = ndimage.uniform_filter1d(gains, int(between(random, 3, 60)))
    curve = np.pad(gains.astype(np.float32).repeat(TICK), EDGE, "edge")
    frames *= sliding_window_view(curve, FRAME)[::HOP]
    return np.fft.rfft(frames, norm="ortho")[:, : spectra.shape[1]]
