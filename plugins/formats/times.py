"""Fitting spans to what a format can hold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import smd_core as smd


def in_milliseconds(spans: Iterable[smd.Span]) -> Iterator[tuple[int, int, smd.Span]]:
    """Each span after its start and end. One that rounds to no length is left out."""
    for span in spans:
        start, end = round(span.start * 1000), round(span.end * 1000)
        if end > start:
            yield start, end, span


def gapless(spans: Iterable[smd.Span], filler: str) -> Iterator[smd.Span]:
    """The spans rounded to six decimals, with each gap from 0 on filled by a `filler` span."""
    reached = 0.0
    for span in spans:
        start, end = round(span.start, 6), round(span.end, 6)
        if start > reached:
            yield smd.Span(reached, start, filler)
        if end > start:
            yield replace(span, start=start, end=end)
        reached = end
