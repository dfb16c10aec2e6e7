"""Reading and writing a label file in the format that its name stands for."""

import os
from collections.abc import Iterable
from pathlib import Path

from smd_core.errors import InputError, UsageError
from smd_core.files import atomic
from smd_core.formats import LabelFormat, all_formats, find_format
from smd_core.labels.overlaps import tidy
from smd_core.labels.transcripts import is_transcript, with_labels
from smd_core.registry import Plugins, Registry, as_registry
from smd_core.spans import Span


class NotLabelsError(InputError):
    """The file is named like a label file but is something else, such as a plain transcript."""


def write_labels(
    spans: Iterable[Span], path: Path, recording: str, format: str | None, registry: Registry
) -> None:
    """Write `path` in `format`, or in the one that its ending stands for."""
    writer = find_format(LabelFormat, format, registry) if format else format_of(path, registry)
    if writer is None:
        raise UsageError(
            f"{path}: no label format has this ending; name a format, "
            f"or end the name in {', '.join(sorted(endings(registry)))}"
        )
    with (
        atomic(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.writelines(writer.write(spans, recording))


def read_labels(path: str | os.PathLike[str], *, plugins: Plugins = ()) -> list[Span]:
    """Read a label file, in the format that its suffix names.

    The spans are sorted and do not overlap, and labels such as `Speech` become `speech`.
    Subtitles and transcripts give `speech` with the column `text`, and a table's other columns are
    kept. A file that cannot be read raises `InputError`.
    """
    return tidy(with_labels(_read(Path(path), as_registry(plugins))), Path(path))


def read_own_labels(path: Path, registry: Registry) -> list[Span]:
    """Like `read_labels`, but a transcript, which names no labels, is a `NotLabelsError`."""
    spans = _read(path, registry)
    if is_transcript(spans):
        raise NotLabelsError(f"{path}: it holds only a transcript")
    return tidy(with_labels(spans), path)


def _read(path: Path, registry: Registry) -> list[Span]:
    format = format_of(path, registry)
    if format is None or format.read is None:
        readable = sorted(ending for ending, known in endings(registry).items() if known.read)
        raise InputError(f"{path}: smd reads label files whose names end in {', '.join(readable)}")
    try:
        return list(format.read(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def endings(registry: Registry) -> dict[str, LabelFormat]:
    """Formats by lower-case suffix. Audacity's .labels.txt also answers to plain .txt."""
    formats = all_formats(LabelFormat, registry).values()
    found = {format.suffix.lower(): format for format in formats}
    for suffix, format in list(found.items()):
        found.setdefault("." + suffix.rpartition(".")[2], format)
    return found


def format_of(path: Path, registry: Registry) -> LabelFormat | None:
    formats = endings(registry)
    matches = [ending for ending in formats if path.name.lower().endswith(ending)]
    return formats[max(matches, key=len)] if matches else None
