"""Finding, reading and writing label files."""

from collections.abc import Iterable
from pathlib import Path

from smd_core.files import atomic
from smd_core.formats import LabelFormat, find_format
from smd_core.plugins.registry import Plugins, Registry
from smd_core.spans import Span


def write_labels(
    spans: Iterable[Span], path: Path, recording: str, format: str | None, registry: Registry
) -> None:
    writer = find_format(LabelFormat, format or "audacity", registry)
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(writer.write(spans, recording))


def find_labels(base: Path, registry: Registry) -> Path | None:
    """The label file for a recording at `base`, such as show.labels.txt for show.mp3."""
    raise NotImplementedError


def read_labels(path: str | Path, *, plugins: Plugins = ()) -> list[Span]:
    """A label file's spans: sorted, without overlap, and with labels in their usual spelling."""
    raise NotImplementedError
