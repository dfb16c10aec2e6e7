"""The places where a span could be cut, each with its cost. Times are milliseconds."""

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.audio.tape import Tape
from smd_core.cutting.division import Pauses
from smd_core.cutting.phrases import CLEAR_DEPTH, Integers, Phrases
from smd_core.cutting.prosody import sentence_ends
from smd_core.engine.levels import FRAME_RATE

FRAME = 1000 // FRAME_RATE

# A cut in a pause costs from -1, where a sentence surely ends, to 1.
CLOSURE, CLOSURE_FRAMES = 0.5, 10  # the extra cost of a gap that may lie inside a word
DIP = 1.5  # the cost of a cut outside any pause; a loud place adds up to 1
DIP_FRAMES = 50  # one such cut is offered in each stretch of this length

# The window that smooths loudness. Its middle 60 ms have half of its weight.
_REACH = 30
_WEIGHTS = np.bartlett(2 * _REACH) / np.bartlett(2 * _REACH).sum() / 2
_WEIGHTS[_REACH - 3 : _REACH + 3] += 1 / 12


def gaps(phrases: Phrases) -> tuple[Integers, Integers]:
    """Where the sound stops before each pause, and where it resumes."""
    return phrases.offsets[:-1] * FRAME, phrases.onsets[1:] * FRAME


def find_pauses(phrases: Phrases, tape: Tape | None, longest: float) -> Pauses:
    """Every pause, and dips in level between them for clips of up to `longest` ms.

    Without a `tape`, the costs do not use the voice's pitch.
    """
    stops, resumes = gaps(phrases)
    costs = _costs(phrases, tape, longest) if len(stops) else np.zeros(0)
    dips, loudness = _dips(phrases, int(np.clip(longest / FRAME / 4, 1, DIP_FRAMES)))
    stops, resumes = np.r_[stops, dips * FRAME], np.r_[resumes, dips * FRAME]
    order = np.argsort(stops, kind="stable")
    # Rounding keeps the last bits of a float from settling a tie.
    return Pauses(stops[order], resumes[order], np.r_[costs, DIP + loudness][order].round(3))


def _costs(phrases: Phrases, tape: Tape | None, longest: float) -> Floats:
    """The cost of a cut in each pause, relative to the span's other pauses.

    Speakers pause for different lengths, so no fixed length marks a sentence's end. If the span
    needs N cuts to fit clips of `longest` ms, its N likeliest sentence ends get a negative cost.
    """
    odds = sentence_ends(phrases, tape)
    needed = len(phrases.depths) * FRAME / longest - 1
    bar = np.interp(needed - 0.5, range(len(odds)), np.sort(odds)[::-1])
    closures = CLOSURE * np.exp(-phrases.pauses / CLOSURE_FRAMES)
    return np.asarray(np.tanh((bar - odds) / 2) + closures)


def _dips(phrases: Phrases, step: int) -> tuple[Integers, Floats]:
    """The quietest frame in each `step` of the longer phrases, and its loudness from 0 to 1."""
    loudness = 1 - np.pad(phrases.depths, _REACH, mode="edge").clip(0, CLEAR_DEPTH) / CLEAR_DEPTH
    smooth = np.correlate(loudness, _WEIGHTS).round(3)
    firsts = [
        first
        for start, end in zip(phrases.starts.tolist(), phrases.ends.tolist(), strict=True)
        for first in range(start + step // 2 + 1, end - step - step // 2 + 1, step)
    ]
    frames = np.array(firsts, np.int64)[:, None] + np.arange(step)
    quietest = smooth[frames - phrases.starts[0]].argmin(axis=1)
    dips = frames[np.arange(len(frames)), quietest]
    return dips, smooth[dips - phrases.starts[0]]
