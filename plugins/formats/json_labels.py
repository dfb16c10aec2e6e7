"""JSON, for scripts."""

import functools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import smd_core as smd

from . import label_studio
from .cells import read_text, to_spans
from .tables import find_columns, has_times, other_columns, to_row


class _Number(str):
    """A number as it was written, so that times are checked like those in a table."""


def write(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """JSON: the recording's name, and its spans with start, end, label, confidence and columns."""
    yield f'{{"recording": {json.dumps(recording)}, "spans": [\n'
    lead = " "
    for span in spans:
        fields = {
            "start": round(float(span.start), 6),
            "end": round(float(span.end), 6),
            "label": span.label,
            "confidence": round(float(span.confidence), 4),
        }
        fields |= {name: value for name, value in span.columns.items() if name not in fields}
        yield f"{lead} {json.dumps(fields)}\n"
        lead = ","  # with commas in front, a line can be written before the next span is known
    yield "]}\n"


def read(path: Path) -> list[smd.Span]:
    try:
        document = json.loads(
            read_text(path), parse_float=_Number, parse_int=_Number, parse_constant=str
        )
    except json.JSONDecodeError as error:
        raise smd.InputError(
            f"{path}, line {error.lineno}: this is not JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise smd.InputError(f"{path}: this JSON is nested too deeply to be read") from None
    if (exported := label_studio.read(document, path)) is not None:
        return exported
    if isinstance(document, dict):
        lists = (v for key in ("label", "text") for v in document.values() if _holds(v, key))
        document = document.get("spans", next(lists, None))
    if document != [] and not (_holds(document, "label") or _holds(document, "text")):
        raise smd.NotLabelsError(f"{path}: found no list of objects with start, end and label")
    columns = functools.cache(lambda *keys: find_columns(list(keys)))
    rows = []
    for number, item in enumerate(document, 1):
        if not isinstance(item, dict):
            raise smd.InputError(f"{path}, span {number}: {item!r} needs a start, end and label")
        values = list(item.values())
        for name, column in columns(*item).items():
            if isinstance(values[column.position], list | dict):
                raise smd.InputError(f"{path}, span {number}: the {name} must be a single value")
        cells = ["" if value is None else str(value).strip() for value in values]
        others = {
            name: _single(name, values[at])
            for name, at in other_columns(list(item), columns(*item)).items()
            if cells[at] and not isinstance(values[at], list | dict)
        }
        rows.append(to_row(f"span {number}", cells, columns(*item))._replace(others=others))
    return to_spans(rows, path)


def _single(name: str, value: object) -> object:
    if not isinstance(value, _Number):
        return value
    return json.loads(value) if name != "speaker" and len(value) < 100 else str(value)


def _holds(value: object, key: str) -> bool:
    """Whether `value` is a list of objects with times and `key`."""
    objects = (item for item in value if isinstance(item, dict)) if isinstance(value, list) else ()
    return any(has_times(found) and key in found for found in map(find_columns, map(list, objects)))
