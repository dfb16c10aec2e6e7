"""Which label file belongs to a recording."""

import functools
import os
import time
from contextlib import suppress
from pathlib import Path

from smd_core.errors import InputError
from smd_core.labels.label_file import NotLabelsError, endings, read_labels, write_labels
from smd_core.registry import Registry
from smd_core.spans import Span

ROUNDING = 0.0011  # seconds; some formats keep only milliseconds
CLOCK_TICK = 0.05  # a folder changed this recently may change again and keep its time stamp


def find_labels(base: Path, registry: Registry) -> Path | None:
    """The label file for a recording at `base`, such as show.labels.txt for show.mp3.

    show.mp3.labels.txt comes first, since the other may then be that of show.wav.
    """
    return labels_named(base, registry) or labels_named(base.parent / base.stem, registry)


def labels_named(base: Path, registry: Registry) -> Path | None:
    """The label file whose path is `base` and a format's ending.

    Transcripts and the like are passed over. Of several label files, the one that holds all that
    the others do is chosen; if they disagree, `InputError` says where.
    """
    readable = tuple(ending for ending, format in endings(registry).items() if format.read)
    names = _names_by_stem(base.parent, readable)
    found: dict[Path, list[Span]] = {}
    for name in sorted(set(names.get(base.name, ()))):
        with suppress(NotLabelsError):
            found[base.parent / name] = read_labels(base.parent / name, plugins=registry)
    if len(found) < 2:
        return next(iter(found), None)

    def has_no_confidences(path: Path) -> bool:
        return all(span.confidence == 1 for span in found[path])

    for path in sorted(found, key=has_no_confidences):
        if all(_is_copy(other, found[other], found[path], registry) for other in found):
            return path
    newest = max(found, key=lambda path: path.stat().st_mtime_ns)
    others = [path.name for path in found if not _same(found[path], found[newest])]
    raise InputError(
        f"{newest} disagrees with {', '.join(others)}, and was changed last; "
        f"keep the right label file for {base.name} and move the rest away"
    )


def _is_copy(path: Path, spans: list[Span], original: list[Span], registry: Registry) -> bool:
    """Whether `spans`, read from `path`, are as much of `original` as that format can hold."""
    from tempfile import TemporaryDirectory

    if _same(spans, original):
        return True
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        write_labels(original, copy, "audio", None, registry)
        return _same(spans, read_labels(copy, plugins=registry))


def _same(these: list[Span], those: list[Span]) -> bool:
    return len(these) == len(those) and all(
        a.label == b.label and max(abs(a.start - b.start), abs(a.end - b.end)) < ROUNDING
        for a, b in zip(these, those, strict=True)
    )


def _names_by_stem(folder: Path, endings: tuple[str, ...]) -> dict[str, list[str]]:
    if not folder.is_dir():
        return {}
    changed = folder.stat().st_mtime
    settled = abs(time.time() - changed) > CLOCK_TICK
    return (_listing if settled else _listing.__wrapped__)(folder.absolute(), endings, changed)


@functools.lru_cache(maxsize=16)
def _listing(folder: Path, endings: tuple[str, ...], changed: float) -> dict[str, list[str]]:
    """Listed once for each state of the folder, since its recordings ask one after another."""
    names: dict[str, list[str]] = {}
    for entry in os.scandir(folder):
        for ending in endings:
            if entry.name.lower().endswith(ending) and not entry.is_dir():
                names.setdefault(entry.name[: -len(ending)], []).append(entry.name)
    return names
