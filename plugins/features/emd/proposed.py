"""The four features that Kumar, Solanki and Chandra propose."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

import smd_core as smd

from .cepstra import FRAME, Array, dct, frames, log, mel_cepstra
from .modes import Imfs, Method, Modes, Sifts

LOW_FRAME = 0.5  # seconds
LOW_COEFFICIENTS = 10
FAST_IMFS = 4  # these are left out of the low-frequency features
SPECTRAL_SIFTS = 50

Deltas = Annotated[bool, "13 coefficients with their deltas and double deltas, in place of 39"]
LowImfs = Annotated[Imfs, Ge(FAST_IMFS + 1)]
Recipe = Annotated[
    Literal["literal", "spectral"],
    "literal: the paper's wording, a DCT along the frames' log means; spectral: log magnitudes of "
    f"a DCT inside each frame, after {SPECTRAL_SIFTS} sifts unless `sifts` is set",
]


@smd.feature(shortest=FRAME)
def htia_mfcc(
    window: smd.Window,
    *,
    imfs: Imfs = 10,
    method: Method = "emd",
    sifts: Sifts = None,
    deltas: Deltas = False,
) -> Array:
    """The mel cepstrum of each IMF's instantaneous amplitude: 39 columns an IMF."""
    return mel_cepstra(Modes(window, imfs, method, sifts).amplitudes(), window.sample_rate, deltas)


@smd.feature(shortest=FRAME)
def htif_mfcc(
    window: smd.Window,
    *,
    imfs: Imfs = 10,
    method: Method = "emd",
    sifts: Sifts = None,
    deltas: Deltas = False,
) -> Array:
    """The mel cepstrum of each IMF's instantaneous frequency: 39 columns an IMF."""
    return mel_cepstra(Modes(window, imfs, method, sifts).frequencies(), window.sample_rate, deltas)


@smd.feature(shortest=LOW_FRAME)
def lf_mia(
    window: smd.Window,
    *,
    recipe: Recipe = "spectral",
    imfs: LowImfs = 10,
    method: Method = "emd",
    sifts: Sifts = None,
) -> Array:
    """Low-frequency mean instantaneous amplitude: 10 columns for each IMF from the fifth on."""
    modes = Modes(window, imfs, method, _sifts_for(recipe, sifts))
    return _low_cepstra(modes.amplitudes(), window.sample_rate, recipe)


@smd.feature(shortest=LOW_FRAME)
def lf_mif(
    window: smd.Window,
    *,
    recipe: Recipe = "spectral",
    imfs: LowImfs = 10,
    method: Method = "emd",
    sifts: Sifts = None,
) -> Array:
    """Low-frequency mean instantaneous frequency: 10 columns for each IMF from the fifth on."""
    modes = Modes(window, imfs, method, _sifts_for(recipe, sifts))
    return _low_cepstra(modes.frequencies(), window.sample_rate, recipe)


def _sifts_for(recipe: Recipe, sifts: int | None) -> int | None:
    return sifts or (SPECTRAL_SIFTS if recipe == "spectral" else None)


def _low_cepstra(tracks: Array, sample_rate: int, recipe: Recipe) -> Array:
    size = int(LOW_FRAME * sample_rate)
    framed = frames(tracks[FAST_IMFS:].astype(np.float64), size, size)
    if recipe == "literal":
        return dct(log(framed.mean(axis=-1)), LOW_COEFFICIENTS).ravel()
    return np.ravel(log(np.abs(dct(framed, LOW_COEFFICIENTS))).mean(axis=1))
