"""Measures of a clip's levels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import smd_core as smd

_FRAME, _PAUSE_FRAMES = 0.02, 3  # seconds, and how many make the gap before a plosive
_QUIETEST = 3  # per cent of a clip that is taken to hold only noise
_NOISE_MARGIN = 1.5  # dB by which real noise is, on average, louder than at its quietest
_SNR_RANGE = (-20.0, 100.0)

_FLAT = 0.001  # the thickness of a flat top, as a share of its height
_FAINTEST_PEAK = 0.001  # below this, samples pile up merely because they are whole numbers


def snr(clip: smd.Clip, samples: smd.Floats) -> dict[str, float | None]:
    """The power of a clip's speech over that of the noise in its pauses, in dB."""
    size = round(_FRAME * clip.sample_rate)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    frames = frames - (frames @ np.full(size, 1 / size, np.float32))[:, None]
    powers = np.trim_zeros(np.vecdot(frames, frames).astype(float))  # editors add digital silence
    if len(powers) < 2 * _PAUSE_FRAMES:
        return {"snr": None}
    quietest = np.percentile(sliding_window_view(powers, _PAUSE_FRAMES).mean(axis=1), _QUIETEST)
    with np.errstate(divide="ignore"):
        ratio = 10 * np.log10(max(powers.mean() - quietest, 0) / quietest) - _NOISE_MARGIN
    return {"snr": round(float(np.clip(ratio, *_SNR_RANGE)), 1)}


def loudness(clip: smd.Clip, samples: smd.Floats, channels: smd.Floats) -> dict[str, float | None]:
    """Integrated loudness in LUFS (ITU-R BS.1770), over all of the clip's channels."""
    value = smd.loudness(channels, clip.sample_rate)
    return {"loudness": None if value is None else round(value, 2)}


def clipping(clip: smd.Clip, samples: smd.Floats, channels: smd.Floats) -> dict[str, float]:
    """The share of samples that were clipped, even if the level was lowered afterwards."""
    full_scale = 10 ** ((clip.get("gain") or 0) / 20)  # the source's, where --loudness moved it
    clipped = 0
    for channel in map(np.ascontiguousarray, channels.T):
        for peak, beyond in (channel.max(), np.greater), (channel.min(), np.less):
            if beyond(peak, 0) and abs(peak) >= _FAINTEST_PEAK * full_scale:
                top = peak.clip(-full_scale, full_scale)
                places = np.flatnonzero(beyond(channel, top * (1 - 4 * _FLAT)))
                clipped += _on_flat_top(places, np.abs(channel[places]) / full_scale)
    return {"clipping": round(clipped / channels.size, 6)}


def _on_flat_top(places: np.ndarray, heights: smd.Floats) -> int:
    """How many of the highest samples lie on a flat top. Those of rounded peaks are spread out."""
    top = min(1, heights.max())
    on = places[heights >= top * (1 - _FLAT)]
    under = len(places) - len(on)
    is_flat = top > 1 - _FLAT or np.any(on[2:] - on[:-2] == 2)
    return len(on) if is_flat and len(on) > 2 * under + 2 else 0
