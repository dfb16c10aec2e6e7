"""Measures of noise and of the room, from a small network."""

import weakref
from pathlib import Path
from typing import NamedTuple

import numpy as np

import smd_core as smd

from ..networks import session
from .spectra import BINS, power_spectra

WEIGHTS = Path(__file__).with_name("quality.onnx")
_EDITION = 3  # goes up with new weights
BANDS, PATCHES = 40, 16
FEATURES = 2 * BANDS + 2 * PATCHES
_SHORTEST = 0.12  # seconds
_SNR_RANGE = (-20.0, 100.0)
_DEPTH = 1e-8  # what lies further under the clip's mean power is not heard


class _Heard(NamedTuple):
    snr: float | None = None
    reverberation: float | None = None


_heard: dict[int, _Heard] = {}  # by the id of samples that still exist


@smd.edition(_EDITION)
def snr(clip: smd.Clip, samples: smd.Floats) -> dict[str, float | None]:
    """The power of a clip's speech over that of its noise, in dB.

    Noise under the words counts, whether it is steady or passes, and a gate does not hide it.
    """
    return {"snr": _heard_once(samples, clip.sample_rate).snr}


@smd.edition(_EDITION)
def reverberation(clip: smd.Clip, samples: smd.Floats) -> dict[str, float | None]:
    """The sound that a room returns after 50 ms, in dB over the earlier sound: C50, negated.

    A studio gives about -30, a living room -12, and a hall 0.
    """
    return {"reverberation": _heard_once(samples, clip.sample_rate).reverberation}


def _heard_once(samples: smd.Floats, rate: int) -> _Heard:
    """Both measures get the same read-only array, so one pass of the network serves them."""
    if id(samples) not in _heard:
        weakref.finalize(samples, _heard.pop, id(samples), None)
        _heard[id(samples)] = _listen(samples, rate)
    return _heard[id(samples)]


def _listen(samples: smd.Floats, rate: int) -> _Heard:
    if len(samples) and not (samples[0] and samples[-1]):  # editors add digital silence
        sounds = samples != 0
        samples = samples[sounds.argmax() : len(samples) - sounds[::-1].argmax()]
    if len(samples) < _SHORTEST * rate:
        return _Heard()
    power, above = power_spectra(samples, rate)
    patches = power @ PATCH_WEIGHTS
    if not patches.any():
        return _Heard()
    patches[:, -1] += above
    shares, opening, room = session(WEIGHTS).run(None, {"features": features(power)[None]})
    noise = np.vecdot(patches, _sigmoid(shares[0]))
    speech = max(patches.sum() / len(noise) - noise.mean(), 0)
    with np.errstate(divide="ignore"):
        ratio = 10 * np.log10(speech / np.average(noise, weights=_sigmoid(opening[0])))
    return _Heard(round(float(np.clip(ratio, *_SNR_RANGE)), 1), round(float(room[0]), 1))


def _sigmoid(logits: smd.Floats) -> smd.Floats:
    result: smd.Floats = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    return result


def _triangles(count: int) -> smd.Floats:
    """Bins by bands, spaced like mels. Each bin's weights add up to one."""
    centres = np.geomspace(30, BINS + 29, count) - 30
    return np.stack([np.interp(range(BINS), centres, b) for b in np.eye(count)], 1, dtype="f")


PATCH_WEIGHTS = _triangles(PATCHES)
_BAND_WEIGHTS = _triangles(BANDS)
_BAND_WEIGHTS /= _BAND_WEIGHTS.sum(axis=0)


def features(power: smd.Floats) -> smd.Floats:
    """Frames by `FEATURES`.

    They are each band's mean; its geometric mean, which hears between a voice's harmonics; and each
    patch's height over its floor, both in the whole clip and under the words.
    """
    power = power * (1 / power.mean())
    power += _DEPTH
    patches = power @ PATCH_WEIGHTS
    means, valleys = np.log(power @ _BAND_WEIGHTS), np.log(power, out=power) @ _BAND_WEIGHTS
    totals, levels = patches.sum(axis=1), np.log(patches)
    words = levels[totals >= np.sort(totals)[len(totals) // 2]]
    floors = (np.sort(some, axis=0)[len(some) // 16] for some in (levels, words))
    heights = [(levels - floor).clip(-2, 12) / 3 for floor in floors]
    return np.concatenate([means / 4 + 1, (means - valleys) * 1.5 - 1, *heights], axis=1)
