"""Measures of what a clip holds, from the classifier's probabilities."""

import numpy as np

import smd_core as smd

_SECOND = 100  # probabilities


def music(clip: smd.Clip, samples: smd.Floats, timeline: smd.Timeline) -> dict[str, float]:
    """The probability of music, alone or under speech, in the clip's likeliest second."""
    chances = _chances(timeline, "music")
    width = min(_SECOND, len(chances))
    totals = np.cumsum(np.r_[0, chances])
    return {"music": round(float((totals[width:] - totals[:-width]).max() / width), 4)}


def speech_ratio(clip: smd.Clip, samples: smd.Floats, timeline: smd.Timeline) -> dict[str, float]:
    """The share of the clip in which somebody speaks, over music or not."""
    return {"speech_ratio": round(float(np.mean(_chances(timeline, "speech") > 0.5)), 4)}


def _chances(timeline: smd.Timeline, label: str) -> smd.Floats:
    """For each 10 ms, the probability of `label` alone or with the other. Silence is neither."""
    assert timeline.probabilities is not None
    times = 0, len(timeline.levels) / _SECOND
    chances = sum(timeline.probabilities.of(name, *times) for name in (label, "speech+music"))
    chances = np.minimum(chances, 1)
    for span in timeline:
        if span.label == "silence":
            chances[round(span.start * _SECOND) : round(span.end * _SECOND)] = 0
    return np.asarray(chances)
