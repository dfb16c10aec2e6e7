"""Where in a long book a stretch of speech may be, by runs of letters that the two share."""

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from smd_core.alignment.hearing import Chances
from smd_core.alignment.spelling import Codes

Integers = NDArray[np.int64]

# Letters that are easily taken for each other count as one, and the others are left out.
VOWELS, CONSONANTS = ("a", "eiyj", "ouw"), ("bpfv", "dt", "cgkq", "mn", "lr", "sxz")
SORTS = 1 + len(VOWELS) + len(CONSONANTS)
VOWELS_WRITTEN = 0.3  # a script with a smaller share of vowels, such as Arabic, leaves them out
RUN = 6  # letters
GUESSES, SHARP = 40, 2.0  # how often the letters are drawn, and the power of their chances
PACES = (0.75, 0.9, 1.05, 1.25)
COMMON = 300  # a run that comes once in so many letters has little weight
DRIFT = 24  # letters by which hearing and text may slip apart and still vote together
PLACE_BITS = 32
MOST_VOTES = 60_000  # the rarest runs vote first


class Anchors:
    """A sorted list of every run in a book."""

    def __init__(self, letters: Codes, alphabet: str) -> None:
        plain = [anyascii(letter).lower()[:1] or "-" for letter in alphabet]
        counts = np.bincount(letters[:: 1 + len(letters) // 100_000], minlength=256)[1:]
        vowels = sum(
            count for count, letter in zip(counts, plain, strict=False) if letter in "aeiou"
        )
        groups = CONSONANTS + VOWELS * bool(vowels >= VOWELS_WRITTEN * counts.sum())
        self._sorts = np.zeros(256, np.uint8)
        for sort, group in enumerate(groups, 1):
            self._sorts[1 + np.flatnonzero([letter in group for letter in plain])] = sort
        self._runs = _runs(self._sorts[letters])
        self._runs.sort()

    def find(self, chances: Chances, count: int) -> list[tuple[int, int]]:
        """The likeliest stretches of the book's letters, the best first."""
        keys, places = self._guesses(chances)
        firsts = self._runs.searchsorted(keys << PLACE_BITS)
        sizes = self._runs.searchsorted((keys + 1) << PLACE_BITS) - firsts
        voters = sizes.argsort(kind="stable")
        voters = voters[(sizes[voters] > 0) & (sizes[voters].cumsum() <= MOST_VOTES)]
        if not len(voters):
            return []
        sizes, length = sizes[voters], places.max() + RUN
        entries = np.repeat(firsts[voters] - sizes.cumsum() + sizes, sizes)
        matches = self._runs[entries + np.arange(len(entries))] % (1 << PLACE_BITS)
        weights = np.repeat(np.log1p(len(self._runs) / sizes / COMMON), sizes)
        # Each match says where the middle is, if `pace` letters are written for each one heard.
        ahead = np.repeat(length / 2 - places[voters], sizes)
        middles = [((matches + pace * ahead).clip(0) // DRIFT).astype(np.intp) for pace in PACES]
        size = max(map(np.max, middles)) + 1
        votes = np.max(
            [np.convolve(np.bincount(m, weights, size), [1, 1]) for m in middles], axis=0
        )
        reach, stretches = 0.6 * max(PACES) * length + DRIFT, []
        for _ in range(count):
            if votes[best := int(votes.argmax())]:
                votes[max(0, best - 5) : best + 6] = 0
                stretches.append((round(best * DRIFT - reach), round(best * DRIFT + reach)))
        return stretches

    def _guesses(self, chances: Chances) -> tuple[Integers, Integers]:
        """The runs that may have been said, each with the number of letters heard before it."""
        rows = chances[chances[:, 0] < 0.9].astype(np.float32)
        heard = np.cumsum(1 - rows[:, 0]).astype(np.int64)
        odds = ((rows @ np.eye(SORTS)[self._sorts[: rows.shape[1]]]) ** SHARP).cumsum(axis=1)
        draws = np.random.default_rng(0).random((GUESSES, len(rows))) * odds[:, -1]
        sorts = sum(draws > bound for bound in odds.T[:-1])
        keys, frames = np.divmod(_runs(np.ravel(sorts).astype(np.uint8)), 1 << PLACE_BITS)
        places = heard[frames % max(1, len(rows))]
        # A run votes once for each place, however often it was drawn.
        _, firsts = np.unique(keys << PLACE_BITS | places // DRIFT, return_index=True)
        return keys[firsts], places[firsts]


def _runs(sorts: Codes) -> Integers:
    """Each run as one number: its letters in the high bits, and its place in the low ones."""
    places = np.arange(len(sorts), dtype=np.uint32)[sorts > 0]
    places = places[np.diff(sorts[sorts > 0], prepend=np.uint8(0)) != 0]
    sorts = sorts[places]
    runs = np.zeros(max(0, len(places) - RUN + 1), np.int64)
    for offset in range(RUN):
        runs *= SORTS
        runs += sorts[offset : offset + len(runs)]
    runs <<= PLACE_BITS
    runs |= places[: len(runs)]
    return runs
