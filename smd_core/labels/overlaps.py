"""Turning a label file's spans, which may overlap, into one timeline."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any
from unicodedata import normalize

from smd_core.errors import InputError
from smd_core.spans import BOTH, MUSIC, NOISE, SILENCE, SPEECH, Span

SLIP = 0.02  # seconds; an overlap up to this long counts as an inexact boundary
CUE_SLIP = 0.5  # seconds; the same between two texts, which are timed more roughly


def usual_spelling(label: str) -> str:
    """`speech` for `Speech`, `speech+music` for `Music & Speech`; other labels are only trimmed."""
    word = normalize("NFKC", label).lower().strip().removesuffix(".")
    parts = [part.strip() for part in re.split(r"[+&]|\sand\s", word)]
    if sorted(parts) == [MUSIC, SPEECH]:
        return BOTH
    return word if word in (SPEECH, MUSIC, NOISE, SILENCE) else normalize("NFC", label).strip()


def without_text(columns: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in columns.items() if name != "text"}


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
            lasting.append(replace(span, label=usual_spelling(span.label)))
    return _flatten(_join_repeats(sorted(lasting)), path)


def _join_repeats(spans: list[Span]) -> list[Span]:
    """Join overlapping spans of one label. Those that only touch were cut on purpose."""
    joined: list[Span] = []
    latest: dict[str, int] = {}
    for span in spans:
        before = joined[latest[span.label]] if span.label in latest else None
        if before and _run_together(before, span):
            joined[latest[span.label]] = _joined(before, span)
            continue
        if before and before.text and before.end > span.start:
            joined[latest[span.label]] = replace(before, end=span.start)
        latest[span.label] = len(joined)
        joined.append(span)
    return joined


def _run_together(first: Span, second: Span) -> bool:
    slip = min(CUE_SLIP, first.duration / 2) if first.text and second.text else SLIP
    return first.end - second.start > slip or first.end >= second.end


def _joined(first: Span, second: Span) -> Span:
    """One span for two. It has the columns in which they agree, and both texts or none."""
    columns = {name: v for name, v in first.columns.items() if second.columns.get(name) == v}
    if first.text and second.text and (first, first.text) != (second, second.text):
        columns["text"] = f"{first.text} {second.text}"
    return replace(first, end=max(first.end, second.end), columns=columns)


def _flatten(spans: list[Span], path: Path) -> list[Span]:
    """Cut sorted spans at every start and end, and give each part one label.

    A part that is less than its span does not get the span's text.
    """
    waiting = spans[::-1]
    active: list[Span] = []
    flat: list[Span] = []
    sources: list[Span] = []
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
            sources.append(max(active, key=lambda span: (bool(span.text), span.label == SPEECH)))
            flat.append(Span(start, end, owner.label, owner.confidence, sources[-1].columns))
        previous = owner
    return [
        replace(part, columns=without_text(part.columns))
        if source.text and source.duration - part.duration > 2 * SLIP
        else part
        for part, source in zip(flat, sources, strict=True)
    ]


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
