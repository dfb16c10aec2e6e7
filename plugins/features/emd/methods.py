"""The ways to split a signal into intrinsic mode functions (IMFs)."""

import functools
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Name = Literal["emd", "ceemd", "pyemd_emd", "pyemd_eemd", "pyemd_ceemdan"]

TRIALS = 20  # of an ensemble
NOISE = 0.2  # CEEMD's noise, as a share of the residual's deviation
SEED = 0


def decompose(signal: Doubles, method: Name, imfs: int, sifts: int | None) -> Doubles:
    """`imfs` rows, from the fastest mode to the slowest, then zeros. The residual is left out."""
    if not signal.any():
        return np.zeros((imfs, len(signal)))
    if method == "emd":
        from .sift import emd

        return emd(signal, imfs, sifts)[0]
    if method == "ceemd":
        return ceemd(signal, imfs, sifts)
    found = _pyemd(signal, method, imfs, sifts)[:imfs]
    return np.pad(found, [(0, imfs - len(found)), (0, 0)])


def ceemd(signal: Doubles, imfs: int, sifts: int | None = None) -> Doubles:
    """Complete ensemble EMD (Torres et al., 2011), with each noise used in both signs."""
    from .sift import NEGLIGIBLE, emd

    modes = np.zeros((imfs, len(signal)))
    residual = signal.copy()
    for mode, noises in zip(modes, _noises(len(signal), imfs, sifts), strict=True):
        spent = residual @ residual < NEGLIGIBLE * (signal @ signal)
        if spent or not emd(residual, 1, 1)[2].any():
            break
        for noise in NOISE * residual.std() * noises:
            mode += emd(residual + noise, 1, sifts)[0][0] + emd(residual - noise, 1, sifts)[0][0]
        mode /= TRIALS
        residual -= mode
    return modes


@functools.lru_cache(maxsize=1)  # a recording's windows all have one length
def _noises(length: int, imfs: int, sifts: int | None) -> Doubles:
    """Modes by noises by samples: white noise, then its IMFs, each with a deviation of 1."""
    from .sift import emd

    whites = np.random.default_rng(SEED).standard_normal((TRIALS // 2, length))
    noises = np.stack([np.vstack([white, emd(white, imfs - 1, sifts)[0]]) for white in whites], 1)
    deviations = noises.std(axis=2, keepdims=True)
    np.divide(noises, deviations, out=noises, where=deviations > 0)
    return noises


def _pyemd(signal: Doubles, method: Name, imfs: int, sifts: int | None) -> Doubles:
    from PyEMD import CEEMDAN, EEMD, EMD

    plain = EMD(FIXE=sifts or 0)
    found: Doubles
    if method == "pyemd_emd":
        plain.emd(signal, max_imf=imfs)
        found = plain.get_imfs_and_residue()[0]
        return found
    options = {"trials": TRIALS, "ext_EMD": plain, "parallel": False}
    ensemble = (
        EEMD(**options, separate_trends=True) if method == "pyemd_eemd" else CEEMDAN(**options)
    )
    ensemble.noise_seed(SEED)
    found = ensemble(signal, max_imf=imfs)
    return found[:-1]  # both end with the residual
