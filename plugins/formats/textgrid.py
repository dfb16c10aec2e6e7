"""Praat's TextGrid.

praatio is not used to read it: that drops minus signs, and the rest of a file that is cut short.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import smd_core as smd

from . import peers
from .cells import Row, read_text, to_spans
from .tiers import TEXT_TIER, TIER, label_rows
from .times import gapless

# Both the long and the short form are a sequence of quoted texts and numbers. The rest is skipped.
_TOKEN = r'"((?:[^"]|"")*+)"|!.*|\[[^]\n]*]|(?:=[ \t]*|(?<!\S)(?=[-+.\d]))([^\s"]+)|\n'


def write(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """A Praat TextGrid with an interval tier of labels, and one of texts if there are any."""
    intervals = list(gapless(spans, "")) or [smd.Span(0, 1, "")]  # a tier cannot be empty
    tiers = {TIER: [span.label for span in intervals]}
    if any(span.text for span in intervals):
        tiers[TEXT_TIER] = [span.text for span in intervals]
    end = f"{intervals[-1].end:.6f}"
    yield (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    )
    for item, (name, texts) in enumerate(tiers.items(), 1):
        yield (
            f"    item [{item}]:\n"
            '        class = "IntervalTier"\n'
            f'        name = "{name}"\n'
            "        xmin = 0\n"
            f"        xmax = {end}\n"
            f"        intervals: size = {len(intervals)}\n"
        )
        for number, (span, text) in enumerate(zip(intervals, texts, strict=True), 1):
            quoted = text.replace('"', '""')
            yield (
                f"        intervals [{number}]:\n"
                f"            xmin = {span.start:.6f}\n"
                f"            xmax = {span.end:.6f}\n"
                f'            text = "{quoted}"\n'
            )


def read(path: Path) -> list[smd.Span]:
    tiers = list(_interval_tiers(_Tokens(path)))
    spans = to_spans(label_rows(tiers), path)
    is_ina = any(name.lower() == "inaspeechsegmenter" for name, _ in tiers)
    return peers.from_ina(spans) if is_ina else spans


class _Tokens:
    def __init__(self, path: Path) -> None:
        self._matches = re.finditer(_TOKEN, read_text(path))
        self._path = path
        self.line = 1

    def text(self) -> str:
        return self._take(1, "a text in quotes").replace('""', '"').strip()

    def number(self) -> str:
        return self._take(2, "a number")

    def count(self) -> int:
        if not (number := self.number()).isdecimal():
            raise self.error(f"expected a count, not {number!r}")
        return int(number)

    def finish(self) -> None:
        if extra := self._next():
            raise self.error(f"{extra[0]!r} comes after the last interval that 'size' counts")

    def error(self, cause: str) -> smd.InputError:
        return smd.InputError(
            f"{self._path}, line {self.line}: {cause}; save it from Praat as a text file"
        )

    def _take(self, group: int, what: str) -> str:
        found = self._next()
        if not found or found[group] is None:
            raise self.error(f"expected {what}, not {repr(found[0]) if found else 'the end'}")
        return found[group]

    def _next(self) -> re.Match[str] | None:
        for found in self._matches:
            self.line += found[0].count("\n")
            if found.lastindex:
                return found
        return None


def _interval_tiers(tokens: _Tokens) -> Iterator[tuple[str, list[Row]]]:
    """Each tier's name, and its intervals that have a label."""
    if not tokens.text().startswith("ooTextFile") or tokens.text() != "TextGrid":
        raise tokens.error("this is no TextGrid")
    tokens.number(), tokens.number()
    for _ in range(tokens.count()):
        kind, name, _start, _end = tokens.text(), tokens.text(), tokens.number(), tokens.number()
        rows = []
        for _ in range(tokens.count()):
            start, place = tokens.number(), f"line {tokens.line}"
            end = tokens.number() if kind == "IntervalTier" else None
            if (label := tokens.text()) and end:
                rows.append(Row(place, {"start": start, "end": end, "label": label}))
        yield name, rows
    tokens.finish()
