"""Refusing a recipe that no recording could be cut by, before any work is done."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from smd_core.batch.inputs import Recording
from smd_core.clips.clip import OWN_COLUMNS, RESERVED, Clip
from smd_core.corpus.measures import Measures
from smd_core.corpus.recipe import Recipe
from smd_core.corpus.record import Record, Row
from smd_core.corpus.request import Request
from smd_core.errors import InputError, UsageError, unknown, warn
from smd_core.files import HOME
from smd_core.formats import ManifestFormat, find_audio_format, find_format
from smd_core.labels import read_labels, usual_spelling
from smd_core.labels.label_file import format_of
from smd_core.pipeline.clip_options import USAGE, ClipOptions
from smd_core.pipeline.validator import with_defaults
from smd_core.spans import SILENCE, Span


def check_options(
    recipe: Recipe, saved: Recipe | None, request: Request, records: Sequence[Record]
) -> None:
    """The quick checks, which come before any input is read."""
    options, before = recipe.options, saved.options if saved else ClipOptions()
    labels = {*(options.labels or ()), *map(usual_spelling, request.options.get("labels", ()))}
    _check_labels(recipe, labels - set(before.labels or ()), records)
    for kind in options.manifests:
        if kind in before.manifests and kind not in request.options.get("manifests", ()):
            continue  # its plugin may be absent
        if options.layout not in find_format(ManifestFormat, kind, recipe.registry).layouts:
            raise UsageError(f"a {kind} manifest cannot describe the layout {options.layout}")
    find_audio_format(options.audio_format, options.sample_rate, recipe.registry)


def check_before_work(
    recipe: Recipe, saved: Recipe | None, request: Request, recordings: Sequence[Recording]
) -> None:
    """The checks that need the plugins or the inputs."""
    options = recipe.options
    for name in (name for name, usage in USAGE.items() if usage.plugin):
        for step in options.plugins(name):
            with_defaults(step, USAGE[name].plugin, recipe.registry)
    if options.keep and options.keep != (saved and saved.options.keep):
        _check_condition(options.keep, recipe)
    if options.layout == "offsets" and any(one.is_pipe for one in recordings):
        raise UsageError("--layout offsets points into its sources, so it cannot take a pipe")
    private = (one for one in recordings if one.url and one.url.text != one.source)
    if options.layout == "offsets" and (one := next(private, None)):
        warn(
            "--layout offsets points into its sources, but a manifest holds no password or "
            f"signature; its readers need their own access to {one.source}"
        )
    if (text := recipe.path("text")) and text.is_file() and "text" in request.options:
        from smd_core.text import read_text

        read_text(text)  # it serves every recording, so a fault in it is told once
    if "aligner" in request.options and not text:
        raise UsageError("--aligner hears the letters of a text; add --text")
    spans = recipe.path("spans")
    if spans and "spans" in request.options and not spans.is_dir() and len(recordings) > 1:
        raise UsageError(f"{spans} labels one recording; for several, give a folder")


def _check_labels(recipe: Recipe, new: set[str], records: Sequence[Record]) -> None:
    """Refuse a new label that neither the pipeline nor any label file gives."""
    known, spans = {*recipe.model.labels, SILENCE}, recipe.path("spans")
    for label in sorted(new - known):
        parts = [usual_spelling(part) for part in label.split(",")]
        if known.issuperset(parts):
            raise UsageError(f"give each label by itself: --label {' --label '.join(parts)}")
        if not spans:
            raise UsageError(unknown("label", label, known))
    if not spans or not (new := new.difference(*(record.totals for record in records))):
        return
    found: set[str] = set()
    for drawn in _label_files(recipe):
        found.update(span.label for span in drawn)
        if new <= found:
            return
    if found:
        problem = unknown("label", min(new - found), found)
        raise UsageError(f"no label file in {spans} has it: {problem}")
    raise UsageError(f"no label file in {spans} has the label {min(new)!r}, or any other")


def _check_condition(condition: str, recipe: Recipe) -> None:
    from smd_core.query.condition import check, columns_of

    numbers = dict.fromkeys(recipe.registry.all("measure"), 0.0)
    columns = {*OWN_COLUMNS, *RESERVED, *numbers}
    example: Row = {"text": "A text."} if recipe.options.text else {}
    for drawn in _label_files(recipe) if columns_of(condition) - columns else ():
        example |= {name: value for span in drawn for name, value in span.columns.items()}
        if columns_of(condition) <= {*columns, *example}:
            break
    try:
        # Most measures give one number under their own name, which spares a trial of them.
        check(condition, {*columns, *example}, numbers | example)
    except UsageError:
        example |= _measured_noise(recipe)
        check(condition, {*columns, *example}, example)


def _measured_noise(recipe: Recipe) -> Row:
    """The measures' columns for a second of noise, which shows their names and types."""
    row: Row = dict.fromkeys(OWN_COLUMNS) | {"id": "trial", "label": "speech", "source": "trial"}
    row |= {"start": 0.0, "end": 1.0, "duration": 1.0, "sample_rate": 16000, "frames": 16000}
    clip = Clip.from_row(row | {"channels": 1}, Path())
    noise = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    return Measures(recipe.options.plugins("measures"), recipe.registry).columns(clip, noise)


def _label_files(recipe: Recipe) -> Iterator[list[Span]]:
    """The spans of each file that --spans names."""
    if not (spans := recipe.path("spans")):
        return
    for file in spans.rglob("*") if spans.is_dir() else [spans]:
        is_labels = HOME not in file.parts and format_of(file, recipe.registry) and file.is_file()
        if is_labels or file == spans:
            with suppress(InputError):  # its recording's job reports this
                yield read_labels(file, plugins=recipe.registry)
