"""Fitting a pipeline's selector and classifier."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from smd_core.errors import InputError, PluginError, blame
from smd_core.learning.examples import Data, Examples, extract_examples
from smd_core.learning.sklearn_classifier import SklearnClassifier
from smd_core.options import call_offering
from smd_core.pipeline.fitted import Arrays, Fitted, state_of
from smd_core.pipeline.loader import PipelineLike, load
from smd_core.pipeline.model import Model, select
from smd_core.registry import Plugins

FEWEST_ROWS = 2  # of each label; no spread can be measured on less


def train(
    data: Data | Examples,
    pipeline: PipelineLike = "default",
    *,
    plugins: Plugins = (),
    jobs: int = 1,
) -> Model:
    """Train a pipeline's selector and classifier, and return the trained `Model`.

    data: one or more folders, or the result of `extract_examples`. A folder holds a subfolder of
        clips for each label, or recordings with label files beside them.
    pipeline, plugins: as for `load`. If the model keeps rows from its own training, as `default`
        does, they are trained on too, so that it keeps its labels.
    jobs: how many threads compute features.
    """
    model = load(pipeline, plugins=plugins)
    model.require_classifier()
    own = extract_examples(data, model, jobs=jobs)
    examples = _with_rehearsal(own, model.rehearsal)
    _check_enough(examples, model)

    rows, columns = examples.rows, examples.columns
    state = {}
    for kind in ("selector", "classifier"):
        if step := getattr(model.pipeline, kind):
            estimator = model.new_estimator(kind)
            with blame(f"{kind} {step.name!r}"):
                offers = {"groups": examples.groups, "columns": columns}
                call_offering(estimator.fit, offers, rows, examples.labels)
                state[kind] = state_of(estimator, step.name)
            if kind == "selector":
                rows, columns = select(estimator, step.name, rows, columns)
            elif "classes_" not in state[kind]:
                raise PluginError(f"classifier {step.name!r} did not set classes_ in fit")
    trained = replace(
        model,
        fitted=Fitted(state, examples.columns, _summary(own)),
        rehearsal=_rehearsal(examples, model.pipeline.rehearse),
        untrained_because="",
    )
    try:  # the model holds only the saved arrays, so this shows whether they suffice
        trained.probabilities(examples.rows[:1])
    except PluginError as error:
        if isinstance(estimator, SklearnClassifier):
            raise
        raise PluginError(
            f"{error}; a model keeps only the attributes that end in an underscore, so an "
            "estimator with other fitted state needs smd.SklearnClassifier"
        ) from error
    return trained


def _check_enough(examples: Examples, model: Model) -> None:
    counts = Counter(examples.labels.tolist())
    if len(counts) < 2:
        raise InputError(
            f"training needs two or more labels, but the data has only {min(counts)!r}"
        )
    label = min(counts, key=counts.__getitem__)
    if counts[label] < FEWEST_ROWS:
        raise InputError(
            f"too few clips of {label!r}: they give {counts[label]} usable window of "
            f"{model.pipeline.window:g} s, and training needs {FEWEST_ROWS} or more of each label"
        )


def _summary(examples: Examples) -> dict[str, Any]:
    rows = dict(sorted(Counter(examples.labels.tolist()).items()))
    return {"recordings": len(np.unique(examples.groups)), "rows": rows}


def _with_rehearsal(examples: Examples, rehearsal: Arrays) -> Examples:
    if not rehearsal:
        return examples
    groups = examples.groups.max() + 1 + np.arange(len(rehearsal["labels"]))
    return Examples(
        np.concatenate([examples.rows, rehearsal["rows"]]),
        np.concatenate([examples.labels, rehearsal["labels"]]),
        np.concatenate([examples.groups, groups]),
        examples.columns,
    )


def _rehearsal(examples: Examples, per_label: int) -> Arrays:
    if not per_label:
        return {}
    random = np.random.default_rng(0)
    own_rows = (np.flatnonzero(examples.labels == label) for label in np.unique(examples.labels))
    kept = examples.subset(
        np.concatenate([random.permutation(own)[:per_label] for own in own_rows])
    )
    fits_half = np.abs(kept.rows).max() < np.finfo(np.float16).max
    return {
        "rows": kept.rows.astype(np.float16 if fits_half else np.float32),
        "labels": kept.labels,
    }
