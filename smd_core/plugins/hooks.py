"""The six hooks. Each returns `{name: thing}`; docs/hooks.md describes the things."""

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("smd")
hookimpl = pluggy.HookimplMarker("smd")

KINDS = ("reader", "feature", "selector", "classifier", "smoother", "writer")


@hookspec
def smd_readers() -> Mapping[str, object] | None:
    """`Reader`s, which decode sources."""


@hookspec
def smd_features() -> Mapping[str, object] | None:
    """Functions from a `Window` to one row, or from a `Chunk` to a row per cell."""


@hookspec
def smd_selectors() -> Mapping[str, object] | None:
    """Classes with `fit(rows, labels)` and `transform(rows)`."""


@hookspec
def smd_classifiers() -> Mapping[str, object] | None:
    """Classes with `fit(rows, labels)`, `predict_proba(rows)` and `classes_`."""


@hookspec
def smd_smoothers() -> Mapping[str, object] | None:
    """Generators from blocks of probabilities and a `Timing` to blocks of label indices."""


@hookspec
def smd_writers() -> Mapping[str, object] | None:
    """`LabelFormat`s, `ManifestFormat`s and `AudioFormat`s."""
