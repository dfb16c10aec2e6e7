"""Choosing the reader for a source, and opening it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from smd_core.audio.blocks import Audio, Pipe, Samples
from smd_core.errors import InputError, UsageError
from smd_core.plugins.registry import Registry, Step


def as_source(source: object, sample_rate: int | None = None) -> object:
    """Turn what a caller passes into what readers take."""
    if isinstance(source, np.ndarray):
        if sample_rate is None:
            raise UsageError("an array of samples needs sample_rate=")
        return Samples(source, sample_rate)
    if isinstance(source, str | os.PathLike):
        return Path(source)
    return source


def source_name(source: object) -> str:
    """What to call a source in messages."""
    if isinstance(source, Path):
        return str(source)
    return "stdin" if isinstance(source, Pipe) else "audio"


def is_audio(path: Path, registry: Registry) -> bool:
    """Whether a file that is met in a folder counts as a recording."""
    readers = registry.all("reader").values()
    return any(path.suffix.lower() in reader.thing.suffixes for reader in readers)


@contextmanager
def open_audio(source: object, registry: Registry, reader: Step | None = None) -> Iterator[Audio]:
    """Open a source from `as_source`. Every `InputError` that comes out starts with its name."""
    try:
        if reader is None:
            ranked = sorted(registry.all("reader").values(), key=lambda p: -p.thing.priority)
            reader = Step(next(p.name for p in ranked if p.thing.accepts(source)), {})
        with registry.get("reader", reader.name).thing.read(source, **reader.options) as audio:
            yield audio
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from error
