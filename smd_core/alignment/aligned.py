"""A recording and its text, aligned: `smd.align`, and what `--text` cuts by."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from smd_core.alignment.book import SENTENCE, WORD, Book
from smd_core.alignment.edges import edges
from smd_core.alignment.hearing import Ear
from smd_core.alignment.quiet import Quiet, find_quiet
from smd_core.alignment.search import search
from smd_core.alignment.window import Found, runs
from smd_core.api import Reading, taped
from smd_core.audio.tape import Tape
from smd_core.errors import InputError
from smd_core.files import digest_of
from smd_core.pipeline.clip_options import Choice, as_step
from smd_core.pipeline.loader import load
from smd_core.registry import Plugins
from smd_core.spans import SPEECH, Span
from smd_core.text import read_text
from smd_core.timeline import Timeline


class Aligned(NamedTuple):
    book: Book
    found: Found
    quiet: Quiet


class _Part(NamedTuple):
    """The words from `first` to before `stop`, of which so many `letters` were found."""

    first: int
    stop: int
    letters: int
    start: float
    end: float


def align(
    source: object,
    text: str | os.PathLike[str],
    *,
    aligner: Choice = "auto",
    plugins: Plugins = (),
    **reading: Unpack[Reading],
) -> Timeline:
    """When each sentence of the file `text` is spoken in a recording.

    Each span is a sentence, with its words in `columns["text"]` and where it stands in the file in
    `columns["place"]`. Its `confidence` is the share of its letters that were found. A sentence
    or clause that is not spoken is left out.

    aligner: a plugin's name, or {name: options}.

    Raises `InputError` if the text is not that of the recording.
    """
    model = load("default", plugins=plugins)
    ear = Ear(as_step(aligner), model.registry)
    book = open_book(Path(text), ear)  # a bad text fails before any decoding
    with taped(source, model, **reading) as (timeline, tape):
        aligned = find_book(book, ear, tape, timeline)
    if not (spans := sentence_spans(aligned)):
        raise wrong_text(Path(text))
    return replace(timeline, spans=tuple(spans))


def open_book(path: Path, ear: Ear) -> Book:
    """The last book is remembered, since it may serve a folder of chapters."""
    return _book(path, digest_of(path) if path.is_file() else "", ear.alphabet)


@lru_cache(1)
def _book(path: Path, digest: str, alphabet: str) -> Book:
    return Book(read_text(path), alphabet)


def find_book(book: Book, ear: Ear, tape: Tape, timeline: Timeline) -> Aligned:
    with ear.hear(tape) as heard:
        quiet = find_quiet(timeline, heard)
        return Aligned(book, search(book, heard, quiet), quiet)


def wrong_text(path: Path) -> InputError:
    return InputError(
        f"{path} does not seem to be this recording's text: none of its sentences was heard"
    )


def sentence_spans(aligned: Aligned) -> list[Span]:
    """The sentences, without the clauses of which half or less was found."""
    book, found, quiet = aligned
    times = [pair for run in runs(found) for pair in zip(*edges(run, quiet), strict=True)]
    breaks = np.flatnonzero(book.breaks != WORD)
    clauses = breaks.searchsorted(found["word"], side="right") - 1
    is_new = (np.diff(clauses) != 0) | (np.diff(found["word"]) <= 0)
    parts: list[_Part] = []
    for own in np.split(np.arange(len(found)), np.flatnonzero(is_new) + 1) if times else ():
        first, stop = breaks[clauses[own[0]] :][:2]
        letters = len(book.spelt(found["word"][own])[0])
        if 2 * letters > book.bounds[stop] - book.bounds[first]:
            part = _Part(first, stop, letters, times[own[0]][0].time, times[own[-1]][1].time)
            if parts and parts[-1].stop == first and book.breaks[first] != SENTENCE:
                earlier = parts.pop()
                part = earlier._replace(stop=stop, letters=earlier.letters + letters, end=part.end)
            parts.append(part)

    spans: list[Span] = []
    for first, stop, letters, start, end in parts:
        start = max(start, spans[-1].end if spans else 0)
        place = book.sentences[book.sentence_of(first)].place
        share = letters / (book.bounds[stop] - book.bounds[first])
        start, end, share = (round(float(number), 3) for number in (start, end, share))
        if start < end:
            columns = {"text": book.text(first, stop), "place": place}
            spans.append(Span(start, end, SPEECH, share, columns))
    return spans
