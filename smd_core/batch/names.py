"""Giving each recording a name for its outputs that no other has, in this run or an earlier one."""

import itertools
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath

from smd_core.batch.inputs import Recording
from smd_core.batch.ledger import Origin, folded, short_hash

LONGEST_NAME = 230  # bytes; file systems allow 255, and a suffix follows
LONGEST_SLUG = 48
TAILS = (2, 1, 0)  # of files with the same content, the one whose path ends most alike is meant

# A recording and the names it had before give the names it could have, the best first.
Choices = Callable[[Recording, Sequence[str]], Iterator[str]]


def paths(recording: Recording, earlier: Sequence[str]) -> Iterator[str]:
    """The path below its folder without the suffix, then with more and more of its name."""
    below = PurePath(recording.below)
    stem = _stem(recording)
    if len(os.fsencode(below.stem)) <= LONGEST_NAME:
        yield stem
    if len(os.fsencode(below.name)) <= LONGEST_NAME:
        yield recording.below
        above = ""
        for folder in reversed(PurePath(recording.source).parts[1 : -len(below.parts)]):
            above = f"{folder}/{above}"
            yield above + stem
    for name in itertools.islice(_unique_ids(recording), len(earlier) + 8):
        yield (below.parent / name).as_posix()


def ids(recording: Recording, earlier: Sequence[str]) -> Iterator[str]:
    """A name within [A-Za-z0-9_] that depends on the source alone, and stays when that moves."""
    return itertools.chain(earlier, _unique_ids(recording))


def tail(source: str, depth: int) -> tuple[str, ...]:
    """The last `depth` parts of a path, backwards."""
    return tuple(source.split(os.sep)[::-1][:depth])  # noqa: PTH206


def without_split_words(name: str) -> str:
    """Hugging Face takes these words in a path for the name of a split, in lower case only."""
    words = "train|training|test|testing|eval|evaluation|dev|val|valid|validation"
    return re.sub(rf"(?<![A-Za-z])({words})(?![A-Za-z])", lambda word: word[0].title(), name)


def assign_names(
    recordings: Sequence[Recording], choices: Choices, origins: Iterable[Origin] = ()
) -> list[str]:
    """Each recording's first choice that nobody else wants or has.

    A recording keeps a name from `origins`, but still contests its better choices, so that the
    others get the same names whether or not it was done before them.
    """
    origins = list(origins)
    taken = {folded(origin.name) for origin in origins}
    earlier = _earlier_names(recordings, origins)
    kept = {
        index: next((name for name in choices(recordings[index], names) if name in names), None)
        for index, names in earlier.items()
    }
    # A suffix tells a recording apart only from one that has another.
    qualified = {name for index, name in kept.items() if name != _stem(recordings[index])}
    namesakes = {
        folded(origin.name + PurePath(origin.source).suffix)
        for origin in origins
        if origin.name not in qualified
    }
    names = [""] * len(recordings)
    open_ = {index: choices(one, earlier.get(index, ())) for index, one in enumerate(recordings)}
    while open_:
        wishes = {index: next(remaining) for index, remaining in open_.items()}
        demand = Counter(map(folded, wishes.values()))
        for index, name in wishes.items():
            is_free = demand[folded(name)] == 1 and folded(name) not in taken
            if name == recordings[index].below and folded(name) in namesakes:
                is_free = False
            if name == kept.get(index) or (is_free and not kept.get(index)):
                names[index] = name
                taken.add(folded(name))
                del open_[index]
    return names


def _stem(recording: Recording) -> str:
    return recording.below.removesuffix(PurePath(recording.below).suffix)


def _unique_ids(recording: Recording) -> Iterator[str]:
    stem = "stdin" if recording.below == "stdin" else PurePath(recording.source).stem
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    slug = "_".join(re.findall("[A-Za-z0-9]+", plain))[:LONGEST_SLUG].rstrip("_") or "audio"
    for attempt in itertools.count():
        yield f"{without_split_words(slug)}_{short_hash(f'{attempt} {recording.source}')}"


def _earlier_names(
    recordings: Sequence[Recording], origins: Sequence[Origin]
) -> dict[int, list[str]]:
    """The names that recordings had, by index. One whose file has moved is known by its content."""
    by_source: dict[str, list[Origin]] = defaultdict(list)
    for origin in origins:
        by_source[origin.source].append(origin)
    earlier = {
        index: [origin.name for origin in by_source.pop(recording.source)]
        for index, recording in enumerate(recordings)
        if recording.source in by_source
    }
    if len(earlier) == len(recordings):
        return earlier

    gone = [
        origin
        for source, (origin, *_) in sorted(by_source.items(), reverse=True)
        if os.path.isabs(source) and not os.path.lexists(source)  # noqa: PTH117
    ]
    sizes = {origin.size for origin in gone}
    contents = {
        index: (recording.size, recording.excerpt())
        for index, recording in enumerate(recordings)
        if index not in earlier and recording.size in sizes and os.access(recording.path, os.R_OK)
    }
    for depth in TAILS:
        alike = defaultdict(list)
        for origin in gone:
            if origin.source in by_source:
                alike[origin.size, origin.excerpt, tail(origin.source, depth)].append(origin.source)
        for index, content in contents.items():
            sources = alike.get((*content, tail(recordings[index].source, depth)))
            if sources and index not in earlier:
                earlier[index] = [origin.name for origin in by_source.pop(sources.pop())]
    return earlier
