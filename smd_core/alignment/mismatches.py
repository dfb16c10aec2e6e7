"""Where a recording and its text differ, or are not sure to agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smd_core.alignment.aligned import Aligned
from smd_core.alignment.edges import edges
from smd_core.alignment.quiet import Quiet
from smd_core.alignment.window import runs
from smd_core.audio.blocks import Floats
from smd_core.spans import Span
from smd_core.timeline import Timeline

NOT_IN_TEXT, UNSURE, NOT_SPOKEN, TRIMMED = "not in the text", "unsure text", "not spoken", "trimmed"
LEAST_SOUND = 0.3  # seconds; less is a breath or a click
QUOTED = 30  # the most words that are quoted


class Mismatch(NamedTuple):
    """Seconds of the recording, and a place in the text with the words that begin there.

    It concerns the words from `first` to before `stop`. `side` is "before" or "after" if those are
    all that the text has on one side of the recording's.
    """

    start: float
    end: float
    reason: str
    place: str
    text: str
    first: int
    stop: int
    side: str = ""


def left_over(
    aligned: Aligned, pieces: Sequence[Span], clips: Sequence[Span]
) -> list[tuple[Span, str]]:
    """The parts of `pieces` that are in no clip, in order, each with the reason."""
    _, found, quiet = aligned
    heard = []
    for run in runs(found):
        opening, closing = edges(run[[0, -1]] if len(run) > 1 else run, quiet)
        heard.append((opening[0].time, closing[-1].time))
    rest = Timeline(tuple(sorted(pieces))).without((clip.start, clip.end) for clip in clips)
    unknown = rest.without(heard)
    unsure = rest.without((span.start, span.end) for span in unknown)
    parts = sorted(
        [*((span, NOT_IN_TEXT) for span in unknown), *((span, UNSURE) for span in unsure)]
    )
    return [
        (span, reason if after - before >= LEAST_SOUND else TRIMMED)
        for (span, reason), (before, after) in zip(parts, _sounds(quiet, parts), strict=True)
    ]


def mismatches(aligned: Aligned, parts: Sequence[tuple[Span, str]]) -> list[Mismatch]:
    """The `parts` that were left over, with their places, and the text that is not spoken."""
    _, found, quiet = aligned
    joined: list[tuple[Span, str]] = []
    reached = 0.0
    for (span, reason), (before, after) in zip(parts, _sounds(quiet, parts), strict=True):
        if reason == TRIMMED:
            continue
        if joined and joined[-1][1] == reason and before - reached < LEAST_SOUND:
            span = replace(span, start=joined.pop()[0].start)
        joined.append((span, reason))
        reached = after

    rows = []
    middles = (found["start"] + found["end"]) / 2
    for span, reason in joined:
        first, stop = middles.searchsorted([span.start, span.end])
        word = found["word"][min(first, len(found) - 1)] if len(found) else 0
        count = stop - first if reason == UNSURE else 0
        rows.append(_row(aligned, span.start, span.end, reason, word, word + count))
    return sorted([*rows, *_unspoken(aligned)])


def _sounds(quiet: Quiet, parts: Sequence[tuple[Span, str]]) -> Floats:
    """The seconds of sound before each part's start, and before its end."""
    return quiet.sound_until(np.reshape([(span.start, span.end) for span, _ in parts], (-1, 2)))


def _unspoken(aligned: Aligned) -> Iterator[Mismatch]:
    book, found, _ = aligned
    ends = np.r_[0, found["end"]]
    order = found["word"].argsort(kind="stable")
    words = np.r_[-1, found["word"][order], len(book)]
    for index in np.flatnonzero(np.diff(words) > 1):
        time = ends[order[index - 1] + 1 if index else 0]
        row = _row(aligned, time, time, NOT_SPOKEN, words[index] + 1, words[index + 1])
        yield row._replace(side="before" if not index else "after" if index == len(found) else "")


def _row(
    aligned: Aligned, start: float, end: float, reason: str, first: int, stop: int
) -> Mismatch:
    book, stop = aligned.book, min(stop, len(aligned.book))
    places = (
        book.sentences[book.sentence_of(word)].place for word in (first, max(first, stop - 1))
    )
    text = book.text(first, min(stop, first + QUOTED)) if first < stop else ""
    text += " …" if stop > first + QUOTED else ""
    place = " to ".join(dict.fromkeys(places))
    return Mismatch(
        round(float(start), 2), round(float(end), 2), reason, place, text, int(first), int(stop)
    )
