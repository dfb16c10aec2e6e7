"""From a text's paragraphs to its sentences, each with its place."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import normalize

from smd_core.text.punctuation import join_sentences, sentence_breaks
from smd_core.text.unspoken import without_unspoken


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence of a book, a transcript or subtitles.

    text: its own words, capitals and punctuation on one line, without what is not spoken.
    place: where it begins, for reports, such as "line 12".
    paragraph: the number of its paragraph, from 0.
    start, end: the seconds that subtitles give for it, which are only hints.
    """

    text: str
    place: str
    paragraph: int
    start: float | None = None
    end: float | None = None


class Line(NamedTuple):
    """A line of a file, or a cue of subtitles. `text` holds no line break."""

    text: str
    place: str
    times: tuple[float, float] | None = None


Paragraph = list[Line]


def split_paragraphs(paragraphs: Iterable[Paragraph]) -> Iterator[Sentence]:
    """The sentences that have a letter or a digit."""
    number = 0
    for paragraph in paragraphs:
        if sentences := list(_split(paragraph, number)):
            yield from sentences
            number += 1


def _split(paragraph: Paragraph, number: int) -> Iterator[Sentence]:
    spoken = without_unspoken(normalize("NFC", "\n".join(line.text for line in paragraph)))
    lines = [" ".join(line.split()) for line in spoken.split("\n")]
    text = "\n".join(lines)
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def line_at(offset: int) -> int:
        return bisect_right(starts, offset) - 1

    def time_at(offset: int) -> float | None:
        index = line_at(offset)
        if (times := paragraph[index].times) is None:
            return None
        share = (offset - starts[index]) / len(lines[index])
        return round(times[0] + share * (times[1] - times[0]), 3)

    for start, end in pairwise([0, *sentence_breaks(text), len(text)]):
        words = text[start:end]
        if any(map(str.isalnum, words)):
            first, last = end - len(words.lstrip()), start + len(words.rstrip())
            place = paragraph[line_at(first)].place
            joined = join_sentences(words.split("\n"))
            yield Sentence(joined, place, number, time_at(first), time_at(last))
