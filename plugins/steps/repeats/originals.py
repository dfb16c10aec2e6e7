"""Which of the clips that share sound are repeats, and of what. It sees only places."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from ..partition import Partition
from .fingerprint import WORD_RATE
from .library import Copy, Placed

SHARE, SECONDS = 1 / 8, 2.5  # a repeat has this share of itself from originals, or so many seconds
SLIGHT = 4  # words: a gain that only says that two copies were cut a little differently
BUCKET = 512  # places


class Sharer(NamedTuple):
    """A clip that shares sound. `run` numbers the run of the step that first heard it."""

    run: int
    worth: float
    place: Placed


class _Holdings:
    """The sounds of some clips, which can be looked up by place."""

    def __init__(self) -> None:
        self.buckets: dict[int, list[tuple[int, int, int]]] = defaultdict(list)

    def add(self, number: int, clip: Placed) -> None:
        for _, source, length in _sounds(clip):
            for bucket in _buckets(source, length):
                self.buckets[bucket].append((source, source + length, number))

    def shared(self, clip: Placed) -> dict[int, int]:
        """For each holder of some of the clip's sound, a number with a bit for each such word."""
        words: dict[int, int] = defaultdict(int)
        for at, source, length in _sounds(clip):
            for bucket in _buckets(source, length):
                for start, end, holder in self.buckets.get(bucket, ()):
                    start, end = max(start, source), min(end, source + length)
                    if start < end:
                        words[holder] |= ((1 << end - start) - 1) << at + start - source
        return words

    def repeated_by(self, clip: Placed) -> int | None:
        """The holder of the most of the clip's sound, if all together hold too much of it."""
        shared = self.shared(clip)
        if not _is_much(reduce(or_, shared.values(), 0), clip):
            return None
        return max(shared, key=lambda holder: shared[holder].bit_count())


def originals(clips: Sequence[Sharer]) -> list[int | None]:
    """For each clip, the one that it repeats, which is itself no repeat. Earlier runs go first."""
    kept, runs = _Holdings(), defaultdict(list)
    for number, clip in enumerate(clips):
        runs[clip.run].append(number)
    result: list[int | None] = [None] * len(clips)
    for _, numbers in sorted(runs.items()):
        free = [number for number in numbers if kept.repeated_by(clips[number].place) is None]
        for number in dict.fromkeys([*_best_first(clips, free), *numbers]):
            result[number] = kept.repeated_by(clips[number].place)
            if result[number] is None:
                kept.add(number, clips[number].place)
    return result


def _best_first(clips: Sequence[Sharer], numbers: list[int]) -> list[int]:
    """An order in which to keep clips, so that those kept hold the most sound.

    Keeping the first of each sound would lose the words that are cut together with its copies.
    This is Frank's algorithm for the heaviest set of intervals that do not overlap: from left to
    right, a clip is a candidate if it is worth more than the gains of those that it would oust.
    """

    def right_end(number: int) -> int:
        _, end, copies = clips[number].place
        return max((copy.source + copy.length for copy in copies), default=end)

    candidates, gains = _Holdings(), dict[int, float]()
    for number in sorted(numbers, key=right_end):
        _, worth, place = clips[number]
        worth += 0 if place.copies else 2 * SLIGHT  # among equals, the first hearing
        rivals = [n for n, words in candidates.shared(place).items() if _is_much(words, place)]
        if (gain := worth - sum(gains[rival] for rival in rivals)) > SLIGHT:
            gains[number] = gain
            candidates.add(number, place)
    return list(reversed(gains))


def groups(clips: Sequence[Placed]) -> list[int | None]:
    """For each clip, the first of all that share sound with it, directly or through others."""
    partition = Partition(len(clips))
    stretches = [(s.source, s.length, n) for n, clip in enumerate(clips) for s in _sounds(clip)]
    reached = last = 0
    for source, length, number in sorted(stretches):
        if source < reached:
            partition.join(last, number)
        reached, last = max(reached, source + length), number
    firsts = partition.firsts()
    sizes = Counter(firsts)
    return [first if sizes[first] > 1 else None for first in firsts]


def _is_much(words: int, clip: Placed) -> bool:
    return words.bit_count() > min(SHARE * (clip.end - clip.start), SECONDS * WORD_RATE)


def _sounds(clip: Placed) -> list[Copy]:
    return [Copy(0, clip.start, clip.end - clip.start), *clip.copies]


def _buckets(source: int, length: int) -> range:
    return range(source // BUCKET, (source + length - 1) // BUCKET + 1)
