"""How likely a sentence is to end at each pause, by its length and by the voice around it."""

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.audio.tape import Tape
from smd_core.corpus.phrases import Integers, Phrases, without_spikes
from smd_core.corpus.pitch import pitches

# A logistic regression on `cues`, from `python -m training.pause_weights`.
WEIGHTS = {
    "bias": -1.28,
    "length": 1.24,
    "talk_before": 0.31,
    "talk_after": 0.24,
    "fading": 0.38,
    "pitch_before": -0.24,
    "pitch_after": 0.21,
    "voiceless_end": 0.32,
    "lesser_part": -1.09,
}

BREAK = 15  # frames of a pause that is surely between words
_HOP = 3  # frames between pitches
_DEPTH = 25  # dB under the peaks down to which the voice is followed


def sentence_ends(phrases: Phrases, tape: Tape | None) -> Floats:
    """A probability for each pause between `phrases`. Without a `tape`, pitch does not count."""
    odds = sum(WEIGHTS[name] * values for name, values in cues(phrases, tape).items())
    return np.asarray(1 / (1 + np.exp(-odds)))


def cues(phrases: Phrases, tape: Tape | None) -> dict[str, Floats]:
    """What is known of each pause, each kind scaled to vary by about 1."""
    first, pauses = phrases.starts[0], phrases.pauses
    if not len(pauses):
        return {"bias": np.zeros(0)}
    ends, starts = phrases.ends[:-1], phrases.starts[1:]
    breaks = pauses >= BREAK
    passed = np.cumsum(breaks)
    talk_before = ends - np.r_[first, starts[breaks]][passed - breaks]
    talk_after = np.r_[ends[breaks], phrases.ends[-1]][passed] - starts

    loud = first + np.flatnonzero(phrases.depths < _DEPTH)
    depths, at = phrases.depths[loud - first], np.searchsorted(loud, ends)
    found = {
        "bias": np.ones(len(pauses)),
        "length": np.log(pauses.clip(0, 150) / 50),
        "talk_before": np.log(talk_before.clip(10, 300) / 100),
        "talk_after": np.log(talk_after.clip(10, 300) / 100),
        "fading": (_mean(depths, at, -10, 0) - _mean(depths, at, -300, 300)) / 5,
    }
    return found | _pitch_cues(phrases, tape, loud[loud % _HOP == 0]) if tape else found


def _pitch_cues(phrases: Phrases, tape: Tape, frames: Integers) -> dict[str, Floats]:
    pitch = pitches(tape, frames)
    voiced = frames[np.isfinite(pitch)]
    if not len(voiced):
        return {}
    pitch = without_spikes(pitch[np.isfinite(pitch)])
    ends, pauses = phrases.ends[:-1], phrases.pauses
    at = np.searchsorted(voiced, ends)
    usual = _mean(pitch, at, -100, 0)
    spread = 1 + np.sqrt(np.maximum(_mean(pitch**2, at, -100, 0) - usual**2, 0))
    # A breath or a click divides one pause in two, with no voice between them.
    _, firsts, group = np.unique(at, return_index=True, return_inverse=True)
    return {
        "pitch_before": ((_mean(pitch, at, -4, 0) - usual) / spread).clip(-2, 2),
        "pitch_after": ((_mean(pitch, at, 0, 16) - usual) / spread).clip(-2, 2),
        "voiceless_end": (ends - np.r_[0, voiced][at]).clip(0, 40) / 20,
        "lesser_part": (pauses < np.maximum.reduceat(pauses, firsts)[group]).astype(float),
    }


def _mean(values: Floats, at: Integers, first: int, last: int) -> Floats:
    """The mean of `values` from `first` to `last` places after each of `at`; at least of one."""
    totals = np.r_[0, np.cumsum(values, dtype=float)]
    low = (at + first).clip(0, len(values) - 1)
    high = np.clip(at + last, low + 1, len(values))
    return np.asarray((totals[high] - totals[low]) / (high - low))
