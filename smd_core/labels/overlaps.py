"""Turning a label file's spans, which may overlap, into one timeline."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

from smd_core.errors import InputError
from smd_core.spans import BOTH, MUSIC, NOISE, SILENCE, SPEECH, Span

SLIP = 0.02  # seconds; an overlap up to this long counts as an inexact boundary


def usual_spelling(label: str) -> str:
    """`speech` for `Speech`, `speech+music` for `Music & Speech`; other labels are only trimmed."""
    word = normalize("NFKC", label).lower().strip().removesuffix(".")
    parts = [part.strip() for part in re.split(r"[+&]|\sand\s", word)]
    if sorted(parts) == [MUSIC, SPEECH]:
        return BOTH
    return word if word in (SPEECH, MUSIC, NOISE, SILENCE) else normalize("NFC", label).strip()


def tidy(spans: Iterable[Span], path: Path) -> list[Span]:
    """Sort the spans of the file `path`, drop those of no length, and resolve overlaps."""
    lasting = []
    for span in spans:
        if not 0 <= span.start <= span.end < math.inf:
            raise InputError(
                f"{path}: {span.label!r} runs from {span.start} to {span.end} s; "
                "start at 0 or later, and end after that"
            )
        if span.duration:
            lasting.append(Span(span.start, span.end, usual_spelling(span.label), span.confidence))
    return _flatten(_join_repeats(sorted(lasting)), path)


def _join_repeats(spans: list[Span]) -> list[Span]:
    """Join overlapping spans of one label. Those that only touch were cut on purpose."""
    joined: list[Span] = []
    latest: dict[str, int] = {}
    for span in spans:
        before = joined[latest[span.label]] if span.label in latest else None
        if before and (before.end - span.start > SLIP or before.end >= span.end):
            joined[latest[span.label]] = replace(before, end=max(before.end, span.end))
        else:
            latest[span.label] = len(joined)
            joined.append(span)
    return joined


def _flatten(spans: list[Span], path: Path) -> list[Span]:
    """Cut sorted spans at every start and end, and give each part one label."""
    waiting = spans[::-1]
    active: list[Span] = []
    flat: list[Span] = []
    previous = None
    for start, end in pairwise(sorted({time for span in spans for time in (span.start, span.end)})):
        active = [span for span in active if span.end > start]
        while waiting and waiting[-1].start == start:
            # A span that is about to end gives way to the new one, so few are ever active.
            active = [span for span in active if span.end - start > SLIP]
            active.append(waiting.pop())
        if not active:
            continue
        owner = _owner(active, path)
        if owner == previous:
            flat[-1] = replace(flat[-1], end=end)
        else:
            flat.append(Span(start, end, owner.label, owner.confidence))
        previous = owner
    return flat


def _owner(active: list[Span], path: Path) -> Span:
    """The span whose label applies where all of `active`, sorted by start, overlap."""
    owner = active[0]
    for span in active[1:]:
        end = min(owner.end, span.end)
        if end - span.start <= SLIP:
            owner = span
        elif {owner.label, span.label} <= {SPEECH, MUSIC, BOTH}:
            owner = Span(span.start, end, BOTH, min(owner.confidence, span.confidence))
        else:
            raise InputError(
                f"{path}: {owner.label!r} and {span.label!r} overlap from {span.start:.3f} to "
                f"{end:.3f} s; shorten one, as only speech and music may overlap"
            )
    return owner
