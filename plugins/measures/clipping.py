"""How much of a clip was cut off by an overload.

Clipped samples pile up at one height. Resampling and codecs turn their flat tops into ripples, so
the pile is looked for at several thicknesses.
"""

import numpy as np

import smd_core as smd

from .low_cut import without_low_cut

_FAINTEST_PEAK = 0.001  # below this, samples pile up merely because they are whole numbers
_BLOCK, _CLICKS = 0.02, 2  # seconds, and how many blocks may hold clicks that stand over the pile
_LOWEST = 0.25  # of the peak: what is lower is not looked at
_STEPS = 500  # of height, up to the peak
_THICKNESSES = np.array([1, 2, 4, 8, 14, 22, 34, 50, 72, 100])[:, None]  # in steps
_BOTTOMS = np.arange(_STEPS * 45 // 100, _STEPS + 1)  # where a pile may begin
_PILED = 1.1  # how many times more samples a pile has than the layer of equal thickness under it
_EVIDENCE = 5.0  # standard errors by which it has more
# That ratio within the peaks that reach the pile. A tone's round peaks have at most 2.41, and
# nothing over them. A codec lowers the ratio of flat tops, but throws some samples over the pile.
_FLAT, _RIPPLED, _THROWN = 2.5, 1.9, 0.02


@smd.edition(3)
def clipping(clip: smd.Clip, samples: smd.Floats, channels: smd.Floats) -> dict[str, float]:
    """The share of samples that were clipped, even before resampling, a low cut or a codec."""
    faintest, rate = _FAINTEST_PEAK * 10 ** ((clip.get("gain") or 0) / 20), clip.sample_rate
    clipped = 0.0
    for channel in channels.T:
        versions = channel, without_low_cut(channel, rate)
        clipped += max(_clipped(one, rate, faintest) for one in versions if one is not None)
    return {"clipping": round(clipped / channels.size, 6)}


def _clipped(channel: smd.Floats, rate: int, faintest: float) -> float:
    """How many samples are piled at the top and at the bottom."""
    starts = np.arange(0, len(channel), round(_BLOCK * rate))
    side, clipped = channel - channel.mean(), 0.0  # under an offset, the pauses would be a pile
    for _ in "up", "down":
        peaks = np.sort(np.maximum.reduceat(side, starts))
        peak = min(peaks[-1], 1.1 * peaks[-1 - _CLICKS :][0])
        if peak >= faintest:
            clipped += _piled(side, peak)
        np.negative(side, out=side)
    return clipped


def _piled(side: smd.Floats, peak: float) -> float:
    """How many samples lie in a pile of flat tops."""
    places = np.flatnonzero(side > _LOWEST * peak)
    heights = (side[places] * (_STEPS / peak) + 0.5).astype(np.intp)
    counts = np.bincount(heights[heights <= _STEPS], minlength=2 * _STEPS)
    at_least = counts[::-1].cumsum()[::-1]
    over = at_least[_BOTTOMS + _THICKNESSES]
    on, under = at_least[_BOTTOMS] - over, at_least[_BOTTOMS - _THICKNESSES] - at_least[_BOTTOMS]
    evidence = (on - _PILED * under) / np.sqrt(on + under + 1) * (over <= on / 4)
    row, column = np.unravel_index(evidence.argmax(), evidence.shape)
    bottom, thickness = _BOTTOMS[column], _THICKNESSES[row, 0]
    if evidence[row, column] < _EVIDENCE:
        return 0
    near = (heights >= bottom - thickness) & (heights <= _STEPS)
    humps = np.cumsum(np.diff(places[near], prepend=0) > 1)
    reaching = places[near][np.isin(humps, humps[heights[near] >= bottom])]
    levels = (np.array([bottom, bottom - thickness]) - 0.5) * peak / _STEPS
    on_top, with_flanks = _time_over(side, reaching, levels)
    is_rippled = over[row, column] > _THROWN * on[row, column]
    if on_top < (_RIPPLED if is_rippled else _FLAT) * (with_flanks - on_top):
        return 0
    return float(at_least[bottom] - under[row, column] / 4)  # some are there by chance


def _time_over(side: smd.Floats, places: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each level, how long the straight lines to and from these samples stay above it."""
    firsts = np.r_[places, places[np.diff(places, prepend=-2) > 1] - 1]
    ends = side.take([firsts, firsts + 1], mode="clip")
    shares = (ends.max(axis=0) - levels[:, None]) / (np.abs(ends[0] - ends[1]) + 1e-12)
    return np.asarray(shares.clip(0, 1).sum(axis=1))
