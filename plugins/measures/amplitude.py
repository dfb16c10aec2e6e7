"""Measures of how loud a clip is."""

import numpy as np

import smd_core as smd

_FLAT = 0.001  # a sample this near the peak, as a share of it, lies on the peak


def loudness(clip: smd.Clip, samples: smd.Floats, channels: smd.Floats) -> dict[str, float | None]:
    """Integrated loudness in LUFS (ITU-R BS.1770), over all of the clip's channels."""
    value = smd.loudness(channels, clip.sample_rate)
    return {"loudness": None if value is None else round(value, 2)}


def clipping(clip: smd.Clip, samples: smd.Floats) -> dict[str, float]:
    """The share of samples that lie flat on the clip's highest or lowest value."""
    flat = 0
    for side in (samples, -samples):
        top = side >= side.max() * (1 - _FLAT)
        flat += int(np.count_nonzero(top[1:] & top[:-1])) if side.max() > 0 else 0
    return {"clipping": round(flat / len(samples), 6)}
