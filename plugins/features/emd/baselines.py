"""The eight features that Kumar, Solanki and Chandra compare theirs with.

The paper gives each a sentence or two, so these are reconstructions.
"""

import numpy as np

import smd_core as smd

from .cepstra import FLOOR, FRAME, Array, across_imfs, dct, frame_means, log, mel_cepstra
from .modes import Imfs, Method, Modes, Sifts, normalised
from .proposed import Deltas

TREND = 0.01  # an IMF with under this share of the first one's zero crossings is trend


@smd.feature(shortest=FRAME)
def mfcc(window: smd.Window, *, deltas: Deltas = False) -> Array:
    """The mel cepstrum of the peak-normalised window: 39 columns."""
    return mel_cepstra(window.shared(normalised)[None], window.sample_rate, deltas)


@smd.feature(shortest=FRAME)
def emdcc(
    window: smd.Window, *, imfs: Imfs = 10, method: Method = "emd", sifts: Sifts = None
) -> Array:
    """A cepstrum of short frames, with the IMFs in place of mel bands: a column an IMF."""
    signals = Modes(window, imfs, method, sifts).signals()
    return across_imfs(log(frame_means(signals**2, window.sample_rate)))


@smd.feature(shortest=FRAME)
def imfcc(
    window: smd.Window, *, imfs: Imfs = 10, method: Method = "emd", sifts: Sifts = None
) -> Array:
    """A cepstrum of the whole window, with the IMFs in place of mel bands: a column an IMF."""
    return dct(log(np.mean(Modes(window, imfs, method, sifts).signals() ** 2, axis=1)))


@smd.feature(shortest=FRAME)
def emd_mfcc(
    window: smd.Window,
    *,
    imfs: Imfs = 10,
    method: Method = "ceemd",
    sifts: Sifts = None,
    deltas: Deltas = False,
) -> Array:
    """The mel cepstrum of each mode of an ensemble EMD: 39 columns a mode."""
    return mel_cepstra(Modes(window, imfs, method, sifts).signals(), window.sample_rate, deltas)


@smd.feature(shortest=FRAME)
def smfcc(
    window: smd.Window,
    *,
    imfs: Imfs = 10,
    method: Method = "emd",
    sifts: Sifts = None,
    deltas: Deltas = False,
) -> Array:
    """The mel cepstrum of the window less its residual and slowest IMFs: 39 columns."""
    signals = Modes(window, imfs, method, sifts).signals()
    crossings = np.count_nonzero(np.diff(signals > 0), axis=1)
    detrended = signals[crossings >= TREND * crossings[0]].sum(axis=0, keepdims=True)
    return mel_cepstra(detrended, window.sample_rate, deltas)


@smd.feature(shortest=FRAME)
def esa_ifcc(
    window: smd.Window, *, imfs: Imfs = 10, method: Method = "emd", sifts: Sifts = None
) -> Array:
    """Cosine coefficients of the IMFs' frequencies by Teager energy separation: a column an IMF."""
    signals = Modes(window, imfs, method, sifts).signals()
    energy, change = _teager(signals)[:, 1:], _teager(np.diff(signals))
    ratio = np.divide(change, 2 * energy, out=np.zeros_like(energy), where=energy > FLOOR)
    hertz = np.arccos(np.clip(1 - ratio, -1, 1)) * window.sample_rate / (2 * np.pi)
    return across_imfs(frame_means(np.pad(hertz, [(0, 0), (2, 1)], "edge"), window.sample_rate))


@smd.feature(shortest=FRAME)
def ht_iacc(
    window: smd.Window, *, imfs: Imfs = 10, method: Method = "emd", sifts: Sifts = None
) -> Array:
    """Cosine coefficients of the IMFs' log instantaneous amplitudes: a column an IMF."""
    amplitudes = Modes(window, imfs, method, sifts).amplitudes()
    return across_imfs(log(frame_means(amplitudes, window.sample_rate)))


@smd.feature(shortest=FRAME)
def ht_ifcc(
    window: smd.Window, *, imfs: Imfs = 10, method: Method = "emd", sifts: Sifts = None
) -> Array:
    """Cosine coefficients of the IMFs' instantaneous frequencies: a column an IMF."""
    frequencies = Modes(window, imfs, method, sifts).frequencies()
    return across_imfs(frame_means(frequencies, window.sample_rate))


def _teager(signals: Array) -> Array:
    energy: Array = signals[:, 1:-1] ** 2 - signals[:, :-2] * signals[:, 2:]
    return energy
