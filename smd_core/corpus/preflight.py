"""The checks of a recipe that need its plugins, its label files or the inputs."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from smd_core.batch.inputs import Recording
from smd_core.batch.ledger import Entry
from smd_core.clips.clip import OWN_COLUMNS, Clip
from smd_core.corpus.columns import RESERVED
from smd_core.corpus.measures import Measures
from smd_core.corpus.recipe import Recipe, SavedRecipe
from smd_core.errors import InputError, SmdWarning, UsageError, unknown
from smd_core.labels import read_labels, usual_spelling
from smd_core.labels.label_file import format_of
from smd_core.registry import Registry


def check_before_work(
    recipe: Recipe,
    saved: SavedRecipe | None,
    given: Mapping[str, Any],
    recordings: Sequence[Recording],
) -> None:
    """Raise `UsageError` if a measure, diarizer, condition, layout or --spans cannot work."""
    options, before = recipe.options, saved.options if saved else {}
    steps = [recipe.step("measure", choice) for choice in options.measures]
    if options.speakers and not recipe.turn_files:
        recipe.step("diarizer", options.speakers)
    if options.keep and options.keep != before.get("keep"):
        from smd_core.query.condition import check, columns_of, parse

        columns = {*OWN_COLUMNS, *RESERVED, *recipe.model.registry.all("measure")}
        example = {}
        if columns_of(options.keep) - columns or (steps and parse(options.keep).operands):
            example = _columns_given_by(Measures(steps, recipe.model.registry))
        check(options.keep, {*columns, *example}, example)
    if options.layout == "offsets" and any(one.is_pipe for one in recordings):
        raise UsageError("--layout offsets points into its sources, so it cannot take a pipe")
    private = (one for one in recordings if one.url and one.url.text != one.source)
    if options.layout == "offsets" and (one := next(private, None)):
        message = (
            "--layout offsets points into its sources, but a manifest holds no password or "
            f"signature; its readers need their own access to {one.source}"
        )
        warnings.warn(message, SmdWarning, stacklevel=1)
    if options.spans:
        spans = recipe.path(options.spans)
        if "spans" in given and not spans.is_dir() and len(recordings) > 1:
            raise UsageError(f"{spans} labels one recording; for several, give a folder")


def check_labels(
    recipe: Recipe, saved: SavedRecipe | None, given: Iterable[str], entries: Sequence[Entry]
) -> None:
    """With --spans, refuse a newly requested label that no label file has."""
    new = {*(recipe.options.labels or ()), *map(usual_spelling, given)}
    new -= set((saved and saved.options.get("labels")) or ())
    if recipe.options.spans and new:
        new.difference_update(*(entry.summary["totals"] for entry in entries))
    if recipe.options.spans and new:
        _require_labels(new, recipe.path(recipe.options.spans), recipe.model.registry)


def _columns_given_by(measures: Measures) -> dict[str, Any]:
    """The measures' column names, found by running them on a second of noise."""
    row: dict[str, Any] = dict.fromkeys(OWN_COLUMNS) | {"start": 0.0}
    row |= {"id": "trial", "label": "speech", "source": "trial"}
    row |= {"end": 1.0, "duration": 1.0, "sample_rate": 16000, "frames": 16000, "channels": 1}
    noise = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    return dict(measures.columns(Clip.from_row(row, Path()), noise))


def _require_labels(labels: set[str], spans: Path, registry: Registry) -> None:
    found: set[str] = set()
    for file in _label_files(spans, registry):
        with suppress(InputError):  # its recording's job reports this
            found.update(span.label for span in read_labels(file, plugins=registry))
        if labels <= found:
            return
    if found:
        problem = unknown("label", min(labels - found), found)
        raise UsageError(f"no label file in {spans} has it: {problem}")
    raise UsageError(f"no label file in {spans} has the label {min(labels)!r}, or any other")


def _label_files(spans: Path, registry: Registry) -> Iterator[Path]:
    if not spans.is_dir():
        yield spans
    for file in spans.rglob("*"):
        if ".smd" not in file.parts and format_of(file, registry) and file.is_file():
            yield file
