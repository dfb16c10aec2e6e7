"""A text as numbered words, each with its letters and the kind of break before it."""

import math
import re
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from smd_core.alignment.anchors import Anchors
from smd_core.alignment.lattice import Numbers
from smd_core.alignment.spelling import ANY, Codes, Spelling
from smd_core.text import Sentence, clause_breaks, join_sentences

SENTENCE, CLAUSE, WORD = range(3)  # the kinds of break
_WORD_START = re.compile(r"(?<=\s)[^\w\s]{0,2}\w")


class Book:
    """Word `n` has `letters[bounds[n] : bounds[n + 1]]`, and follows a break of kind `breaks[n]`.

    Sentence `n` begins with word `firsts[n]`. All three have one more entry, for the end.
    """

    def __init__(self, sentences: Sequence[Sentence], alphabet: str) -> None:
        self.sentences, self._alphabet = sentences, alphabet
        spelling = Spelling(alphabet)
        letters, bounds, offsets, firsts = bytearray(), array("i"), array("i"), array("i")
        breaks = bytearray()
        for sentence in sentences:
            text = sentence.text
            kinds = dict.fromkeys((found.start() for found in _WORD_START.finditer(text)), WORD)
            kinds |= dict.fromkeys(clause_breaks(text), CLAUSE) | {0: SENTENCE}
            starts = sorted(kinds)
            firsts.append(len(offsets))
            offsets.extend(starts)
            breaks.extend(map(kinds.__getitem__, starts))
            for word in spelling.spell_words(
                [text[a:b] for a, b in pairwise([*starts, len(text)])]
            ):
                bounds.append(len(letters))
                letters += word or bytes([ANY])
        self.letters: Codes = np.frombuffer(letters, np.uint8)
        self.bounds = np.append(bounds, np.int32(len(letters)))
        self.firsts = np.append(firsts, np.int32(len(offsets)))
        self.breaks = np.append(breaks, np.uint8(SENTENCE))
        self._offsets = offsets

    def __len__(self) -> int:
        return len(self._offsets)

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors(self.letters, self._alphabet)

    def sentence_of(self, word: int) -> int:
        return int(self.firsts.searchsorted(np.int32(word), side="right")) - 1

    def words_between(self, first_letter: float, last_letter: float) -> Numbers:
        letters = np.clip([first_letter, last_letter + 1], 0, len(self.letters) + 1)
        first, last = self.bounds.searchsorted(letters.astype(np.int32))
        return np.arange(first, min(last, len(self)))

    def words_hinted(self, start: float, end: float) -> Numbers:
        """The words that subtitles put between two times. Other texts have none."""
        first, last = (bisect_left(self.sentences, time, key=_hint) for time in (start, end))
        return np.arange(self.firsts[max(0, first - 1)], self.firsts[last])

    def spelt(self, words: Numbers) -> tuple[Codes, Numbers]:
        """The letters of some words, and where each word's begin and the last one's end."""
        sizes = self.bounds[words + 1] - self.bounds[words]
        bounds = np.cumulative_sum(sizes, dtype=np.intp, include_initial=True)
        places = np.repeat(self.bounds[words] - bounds[:-1], sizes) + np.arange(bounds[-1])
        return self.letters[places], bounds

    def text(self, start: int, stop: int) -> str:
        """The book's own words, from word `start` to before word `stop`."""
        first, last = self.sentence_of(start), self.sentence_of(stop - 1)
        texts = [sentence.text for sentence in self.sentences[first : last + 1]]
        if self.breaks[stop] != SENTENCE:
            texts[-1] = texts[-1][: self._offsets[stop]]
        texts[0] = texts[0][self._offsets[start] :]
        return join_sentences(texts)


def _hint(sentence: Sentence) -> float:
    return math.inf if sentence.start is None else sentence.start
