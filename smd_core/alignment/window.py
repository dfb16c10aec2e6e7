"""Aligning some frames with some words."""

import numpy as np
from numpy.typing import NDArray

from smd_core.alignment.accent import Accent
from smd_core.alignment.book import WORD, Book
from smd_core.alignment.hearing import Chances
from smd_core.alignment.lattice import Doubles, Lattice, Numbers, score, sum_paths
from smd_core.alignment.quiet import Quiet

# A word that was found, from the start of its first letter to that of its last.
FOUND = np.dtype([
    ("word", np.intp),
    ("start", float),  # seconds
    ("end", float),
    ("gain", np.float32),  # the log of how much likelier it makes the sound
    ("start_sure", np.float32),  # the chance that it is spoken, and starts about then
    ("end_sure", np.float32),  # the chance that it ends about then, if it is spoken
    ("follows", np.float32),  # the chance that it comes straight after the word before, likewise
])  # fmt: skip
Found = NDArray[np.void]

TOLLS = (0.05, 0.01, 3e-4)  # for leaving the text, or coming back, in a pause at each kind of break
FULL_PAUSE = 0.25  # seconds; a shorter pause is only part of an opening to do so
MID_SPEECH = 1.5  # the openings in a second of sound
IN_WORD, BETWEEN_WORDS = 10.0, 3.0  # the logs of how unlikely a second of pause is there
CLOSURE, HESITATION = 0.12, 0.7  # seconds of a pause that are free, and after which more are
NEAR = 0.25  # seconds of sound within which two paths agree


class Window:
    """Some frames, ready to be aligned with any words."""

    def __init__(
        self,
        chances: Chances,
        first: int,
        step: float,
        quiet: Quiet,
        accent: Accent,
        trust: float,
        looseness: float,
    ) -> None:
        """`trust` is what a heard letter gains by being in the text; `looseness` scales TOLLS."""
        self.accent, self.step, self.tolls = accent, step, looseness * np.array(TOLLS)
        self.times = (first + np.arange(len(chances))) * step
        lasted, length = quiet.at(self.times)
        self.sound = np.cumsum(length == 0) * step  # a clock that stands still in pauses
        pauses = np.minimum(1, length / FULL_PAUSE) / np.maximum(length, step)
        self.openings = step * np.maximum(pauses, MID_SPEECH * (length == 0))
        self.openings[0] = 1
        entry, stay = accent.weights(chances)
        bonus = np.exp(trust * (1 - stay[:, :1]))
        entry[:, :-1] *= bonus  # not the last, which would explain any speech as a number
        stay[:, :-1] *= bonus
        # A letter's sort also says whether it ends a clause, ends a word, or lies inside one.
        hush = step * (lasted > CLOSURE)[:, None]
        between = np.exp(-BETWEEN_WORDS * hush * (lasted < HESITATION)[:, None])
        self.entry = np.tile(entry, 3)
        self.stay = np.hstack([stay, stay * between, stay * np.exp(-IN_WORD * hush)])

    def sound_in(self, start: float, end: float) -> float:
        """The seconds between two times that are not in a pause."""
        before, after = np.interp([start, end], self.times, self.sound)
        return float(after - before)

    def _lattice(self, book: Book, words: Numbers) -> Lattice:
        codes, bounds = book.spelt(words)
        kinds = book.breaks[np.r_[words, words[-1] + 1]]
        roles = np.full(len(codes) + 1, 2)
        roles[bounds] = kinds == WORD
        sorts = self.accent.sorts(codes) + roles * (self.entry.shape[1] // 3)
        return Lattice(self.entry, self.stay, sorts, bounds, self.tolls[kinds], self.openings)

    def score(self, book: Book, words: Numbers) -> float:
        return score(self._lattice(book, words))

    def align(self, book: Book, words: Numbers) -> tuple[Found, float]:
        """The words that are likely to be spoken, and the score."""
        if not len(words):
            return np.zeros(0, FOUND), 0
        lattice = self._lattice(book, words)
        paths, bounds = sum_paths(lattice), lattice.breaks
        begun = paths.entries.sum(axis=0)
        chances = begun[bounds[1:]]
        spoken = np.flatnonzero(chances > 0.5)
        found = np.zeros(len(spoken), FOUND)
        found["word"] = words[spoken]
        follows = begun[bounds[spoken] + 1] - paths.returns[spoken]
        found["follows"] = (follows / np.r_[1, chances][spoken].clip(0.5)).clip(0, 1)
        first, found["start_sure"] = self._when(paths.entries[:, bounds[spoken] + 1])
        last, ending = self._when(paths.entries[:, bounds[spoken + 1]])
        found["end_sure"] = ending / chances[spoken]
        first = np.maximum.accumulate(first)
        last = np.maximum(first, last)
        found["start"], found["end"] = self.times[first], self.times[last] + self.step
        gains = np.cumulative_sum(paths.gains, include_initial=True)
        since = np.where(found["follows"] > 0.5, np.r_[first[:1], last[:-1] + 1], first)
        found["gain"] = gains[last + 1] - gains[since]
        return found, float(gains[-1])

    def _when(self, entries: NDArray[np.float32]) -> tuple[Numbers, Doubles]:
        """For each column, the median frame, and the chance of the frames near it."""
        sums = np.cumulative_sum(entries, axis=0, include_initial=True)
        frames = (sums[1:] < sums[-1] / 2).sum(axis=0)
        first, last = (self.sound.searchsorted(self.sound[frames] + side) for side in (-NEAR, NEAR))
        columns = np.arange(len(frames))
        return frames, sums[last, columns] - sums[first, columns]


def runs(found: Found) -> list[Found]:
    """The stretches in which one word follows another, in the book as in the recording."""
    apart = (np.diff(found["word"]) != 1) | (found["follows"][1:] < 0.5)
    return np.split(found, np.flatnonzero(apart) + 1) if len(found) else []
