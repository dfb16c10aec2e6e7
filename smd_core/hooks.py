"""The hooks, with the types that they return. docs/hooks.md has an example of each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, Protocol, TypeAlias

import pluggy

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from smd_core.audio.blocks import Floats, Reader
    from smd_core.audio.tape import Tape
    from smd_core.corpus.clip import Clip
    from smd_core.engine.chunks import Chunk, Window
    from smd_core.engine.span_maker import Timing
    from smd_core.formats import AudioFormat, LabelFormat, ManifestFormat
    from smd_core.spans import Span
    from smd_core.timeline import Timeline

    # In each, `...` stands for the plugin's options, which are keywords.
    WindowFeature: TypeAlias = Callable[Concatenate[Window, ...], ArrayLike]
    ChunkFeature: TypeAlias = Callable[Concatenate[Chunk, ...], ArrayLike]
    Smoother: TypeAlias = Callable[Concatenate[Iterable[Floats], Timing, ...], Iterator[ArrayLike]]
    Measure: TypeAlias = Callable[Concatenate[Clip, Floats, ...], Mapping[str, float | str | None]]
    Diarizer: TypeAlias = Callable[Concatenate[Tape, Timeline, ...], Iterable[Span]]

hookspec = pluggy.HookspecMarker("smd")
hookimpl = pluggy.HookimplMarker("smd")

KINDS = ("reader", "feature", "selector", "classifier", "smoother", "writer", "measure", "diarizer")


class Selector(Protocol):
    def fit(self, rows: Floats, labels: NDArray[Any], /) -> object: ...
    def transform(self, rows: Floats, /) -> Floats: ...


class Classifier(Protocol):
    classes_: NDArray[Any]

    def fit(self, rows: Floats, labels: NDArray[Any], /) -> object: ...
    def predict_proba(self, rows: Floats, /) -> Floats: ...


@hookspec
def smd_readers() -> Mapping[str, Reader] | None:
    """Ways to decode sources."""


@hookspec
def smd_features() -> Mapping[str, WindowFeature | ChunkFeature] | None:
    """Functions from a window to one row, or from a chunk to a row for each cell."""


@hookspec
def smd_selectors() -> Mapping[str, Callable[..., Selector]] | None:
    """Classes that learn which columns to keep."""


@hookspec
def smd_classifiers() -> Mapping[str, Callable[..., Classifier]] | None:
    """Classes that learn each label's probability from rows."""


@hookspec
def smd_smoothers() -> Mapping[str, Smoother] | None:
    """Generators from blocks of probabilities to blocks of label indices."""


@hookspec
def smd_writers() -> Mapping[str, LabelFormat | ManifestFormat | AudioFormat] | None:
    """Formats for label files, manifests and clips."""


@hookspec
def smd_measures() -> Mapping[str, Measure] | None:
    """Functions from a clip and its mono samples to columns of the manifest."""


@hookspec
def smd_diarizers() -> Mapping[str, Diarizer] | None:
    """Functions from a recording and its labels to turns: spans whose label names a speaker."""
