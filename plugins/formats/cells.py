"""Checking the times and labels that people type, for every format that is read."""

import codecs
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import smd_core as smd

UNNAMED = "unnamed"  # the label of a region that was drawn in an editor but given no name
SPREADSHEET_ERROR = r"#+|#N/A|#[A-Z/0]+[!?]"

_CLOCK = r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)"
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
_TIMELIKE = r"[-+−]?([.,]?\d([\d.,:'’\s]*\d|\.)?(e[-+]?\d+)?\s?(m?s|secs?)?|nan|inf)"
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}"  # such as 1,234, where the mark may group thousands


class Row(NamedTuple):
    """One span as it was typed. `place` is such as "line 3"; `cells` are by column name.

    `others` are the columns that smd does not know, by their headings.
    """

    place: str
    cells: Mapping[str, str]
    others: Mapping[str, Any] = {}


def is_utf16(path: Path) -> bool:
    """Whether a file starts with UTF-16's byte-order mark, as Excel and Praat may write it."""
    with path.open("rb") as file:
        return file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)


def read_text(path: Path) -> str:
    text = path.read_text(encoding="utf-16" if is_utf16(path) else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise smd.InputError(f"{path}: this is not UTF-8 text; save it as UTF-8")
    return text


def is_time(text: str) -> bool:
    """Whether `text` is meant as a time, even a wrong one."""
    return bool(re.fullmatch(_TIMELIKE, normalize("NFKC", text).lower()))


def to_spans(rows: Iterable[Row], path: Path, *, decimal: str = "") -> list[smd.Span]:
    """Spans from cells named start, end or duration, label or text, confidence and recording.

    `decimal` is the decimal mark to assume where the numbers themselves do not show it.
    """
    rows = _of_one_recording(list(rows), path)
    marks = _decimal_marks(rows) or {decimal or "."}
    spans = []
    for row in rows:
        try:
            spans.append(_span(row, marks))
        except ValueError as error:
            raise smd.InputError(f"{path}, {row.place}: {error}") from None
    if spans and not any(span.duration for span in spans):
        raise smd.InputError(f"{path}: it marks only points; give each label a start and an end")
    if spans and not any(span.label or span.text for span in spans):
        raise smd.InputError(f"{path}: no row has a label or a text; fill them in")
    if _is_in_milliseconds(spans):
        spans = [replace(span, start=span.start / 1000, end=span.end / 1000) for span in spans]
    return [span for span in spans if span.label or span.text]


def _is_in_milliseconds(spans: list[smd.Span]) -> bool:
    """Whether a transcript's whole numbers are far too slow for seconds, as in Whisper's TSV."""
    if any(span.label or span.start % 1 or span.end % 1 for span in spans):
        return False
    texts = [span.text for span in spans]
    is_wordy = 2 * sum(" " in text for text in texts) > len(texts)
    return is_wordy and sum(span.duration for span in spans) > 20 * sum(map(len, texts))


def _of_one_recording(rows: list[Row], path: Path) -> list[Row]:
    """From a file of several recordings, the rows of the one that the file is named after."""
    names = sorted({row.cells.get("recording", "") for row in rows} - {""})
    if len(names) < 2:
        return rows
    own = [name for name in names if name == path.stem] or [
        name for name in names if Path(name).stem == path.stem
    ]
    if len(own) != 1 or not all(row.cells.get("recording") for row in rows):
        raise smd.InputError(
            f"{path}: it holds {len(names)} recordings, such as {names[0]!r} and {names[1]!r}; "
            "give each a label file with its own name"
        )
    return [row for row in rows if row.cells["recording"] == own[0]]


def _decimal_marks(rows: list[Row]) -> set[str]:
    """The decimal marks in the file's times, leaving out ambiguous times such as 1,234."""
    times = (row.cells.get(name, "") for row in rows for name in ("start", "end", "duration"))
    return {
        found[1]
        for text in times
        if not re.fullmatch(_EITHER, text) and (found := re.search(r"([.,])\d+$", text))
    }


def _span(row: Row, marks: set[str]) -> smd.Span:
    cells = row.cells
    start = _seconds(cells, "start", marks)
    if cells.get("end") or "duration" not in cells:
        end = _seconds(cells, "end", marks)
    else:
        end = round(start + _seconds(cells, "duration", marks), 9)
    if end < start:
        raise ValueError(
            f"the end {cells['end']!r} is before the start {cells['start']!r}; swap them"
        )
    label, text = cells.get("label", ""), " ".join(cells.get("text", "").split())
    if end > start and not (label.strip() or text) and ("label" in cells or "text" not in cells):
        raise ValueError("the label is missing; name the span or delete it")
    columns = {"text": text, **row.others} if text else row.others
    for value in (label, *columns.values()):
        if isinstance(value, str) and "\ufffd" in value:
            raise ValueError(f"{value[:60]!r} is not UTF-8 text; save the file as UTF-8")
    return smd.Span(start, end, label, _confidence(cells.get("confidence", "")), columns)


def _seconds(cells: Mapping[str, str], name: str, marks: set[str]) -> float:
    typed = cells.get(name, "")
    text = re.sub(r"(ms|secs?|s)$", "", normalize("NFKC", typed).lower()).strip().removeprefix("+")
    seconds = math.nan
    if re.fullmatch(_EITHER, text):
        if marks != {text[-4]}:
            raise ValueError(
                f"the {name} {typed!r} could be {text[:-4]}.{text[-3:]} or {text[:-4]}{text[-3:]}; "
                "write it with four decimals, and use one decimal mark throughout"
            )
    elif grouped := re.fullmatch(_GROUPED, text):
        text = text.replace(grouped[1], "")
    if re.fullmatch(_DECIMAL, text):
        seconds = float(text.replace(",", ".")) / (1000 if typed.lower().endswith("ms") else 1)
    elif clock := re.fullmatch(_CLOCK, text):
        hours, minutes, rest = (float(part.replace(",", ".")) for part in clock.groups("0"))
        seconds = round(hours * 3600 + minutes * 60 + rest, 9)
    if not math.isfinite(seconds):
        raise ValueError(
            f"the {name} {typed!r} is not a time from 0 up; write seconds (83.5) or 0:01:23.5"
        )
    return seconds


def _confidence(typed: str) -> float:
    text = typed.removesuffix("%").strip().lower() or "1"
    if re.fullmatch(_DECIMAL, text):
        confidence = float(text.replace(",", ".")) / (100 if typed.endswith("%") else 1)
        if confidence <= 1:
            return confidence
    raise ValueError(f"the confidence {typed!r} is not from 0 to 1; correct it or leave it empty")
