"""Choosing the reader for a source, and opening it."""

import os
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from threading import Lock

import numpy as np

from smd_core.audio.blocks import Audio, Block, Damage, Pipe, Reader, Samples
from smd_core.audio.checks import checked
from smd_core.errors import InputError, UsageError
from smd_core.files import digest_of
from smd_core.registry import Registry, Step
from smd_core.remote.url import Url, is_url


def as_source(source: object, sample_rate: int | None = None) -> object:
    """Turn a caller's source into a reader's: a name into a `Path` or `Url`, and so on.

    An array becomes `Samples` at `sample_rate` Hz. Anything else is returned as it is.
    """
    if isinstance(source, np.ndarray):
        if sample_rate is None:
            raise UsageError("an array of samples needs sample_rate=")
        return Samples(source, round(sample_rate))
    if isinstance(source, str | os.PathLike):
        return as_location(source)
    return source


def as_location(text: str | os.PathLike[str]) -> Path | Url:
    return Url(str(text)) if is_url(text) else Path(text)


def source_name(source: object) -> str:
    """What to call a source in messages."""
    if isinstance(source, Path | Url):
        return str(source)
    if isinstance(source, Audio):
        return source.name
    return "stdin" if isinstance(source, Pipe) else "audio"


def is_live(source: object) -> bool:
    """Whether a source arrives over time: a `Pipe`, or a path such as /dev/stdin."""
    if isinstance(source, Path):
        return source.is_fifo() or source.is_char_device()
    return isinstance(source, Pipe)


def is_audio(path: Path, registry: Registry) -> bool:
    """Whether a file that is met in a folder counts as a recording."""
    readers = registry.all("reader").values()
    return any(path.suffix.lower() in reader.thing.suffixes for reader in readers)


def sound_digest(path: Path, registry: Registry) -> str:
    """What identifies a file's sound, whatever its tags and container."""
    reader: Reader = registry.get("reader", _choose(path, registry, None).name).thing
    return (reader.sound_digest and reader.sound_digest(path)) or digest_of(path)


@contextmanager
def open_audio(
    source: object, registry: Registry, reader: Step | None = None, track: int | None = None
) -> Iterator[Audio]:
    """Open a source from `as_source`. Every `InputError` from reading it starts with its name.

    `reader` is used for every file, and for any other source that it accepts. `track` picks an
    audio stream, counted from 0. An `Audio` is open already, and is passed through. A `Url` is
    downloaded first.
    """
    if track is not None and track < 0:
        raise UsageError(f"there is no track {track}: tracks are counted from 0")
    if isinstance(source, Audio):
        yield source
        return
    name = source_name(source)
    with ExitStack() as stack:
        if isinstance(source, Url):
            from smd_core.remote.download import local_copy

            source = stack.enter_context(local_copy(source))
        with _naming(name):
            if isinstance(source, Path) and is_live(source):
                source = Pipe(stack.enter_context(source.open("rb", buffering=0)))
            step = _choose(source, registry, reader)
            audio = stack.enter_context(_read(source, registry, step, track))

        def blocks() -> Generator[Block | Damage, None, None]:
            with _naming(name):
                yield from checked(audio.blocks)

        items = stack.enter_context(_stopped_on_exit(blocks()))
        first = next(items)  # so that what holds no usable audio is refused at once
        yield replace(
            audio, blocks=chain([first], items), name=name, track_picked=track is not None
        )


def _read(
    source: object, registry: Registry, step: Step, track: int | None
) -> AbstractContextManager[Audio]:
    reader: Reader = registry.get("reader", step.name).thing
    if track is not None and reader.read_track:
        return reader.read_track(source, track, **step.options)
    if track:
        raise InputError(f"there is no track {track}: the {step.name} reader gives only track 0")
    return reader.read(source, **step.options)


def _choose(source: object, registry: Registry, wanted: Step | None) -> Step:
    if wanted:
        accepts = registry.get("reader", wanted.name).thing.accepts
        if isinstance(source, Path) or accepts(source):
            return wanted
    for plugin in sorted(registry.all("reader").values(), key=lambda p: -p.thing.priority):
        if plugin.thing.accepts(source):
            return Step(plugin.name, {})
    raise UsageError(
        f"no reader takes a source of type {type(source).__name__}; "
        "pass a path, a NumPy array, an AudioSegment or a Pipe"
    )


@contextmanager
def _stopped_on_exit(
    items: Generator[Block | Damage, None, None],
) -> Iterator[Iterator[Block | Damage]]:
    """End `items` on leaving, so that no thread still decodes when the reader closes its file."""
    lock = Lock()

    def take() -> Block | Damage | None:
        with lock:
            return next(items, None)

    try:
        yield iter(take, None)
    finally:
        with lock:
            items.close()


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
