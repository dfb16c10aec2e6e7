"""Choosing a setting inside the training data."""

import warnings

import numpy as np

import smd_core as smd

from .numerics import Integers, Labels

FOLDS = 5


def inner_folds(
    labels: Labels, groups: Integers | None, remedy: str
) -> list[tuple[Integers, Integers]]:
    """Training and held-out row numbers, stratified, with no recording on both sides."""
    from sklearn.model_selection import StratifiedGroupKFold

    groups = np.arange(len(labels)) if groups is None else groups
    fewest, label = min((len(set(groups[labels == name])), name) for name in np.unique(labels))
    folds = []
    if fewest > 1:
        splitter = StratifiedGroupKFold(min(FOLDS, fewest), shuffle=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            folds = list(splitter.split(labels, labels, groups))
    folds = [(train, test) for train, test in folds if len(test) and len(set(labels[train])) > 1]
    if not folds:
        raise smd.InputError(
            f"too few recordings of {label} ({fewest}) to hold some out; add more, or {remedy}"
        )
    return folds


def spread_sample(labels: Labels, most: int) -> Integers:
    """The numbers of at most `most` rows, evenly spread over each label."""
    places = np.linspace(0, len(labels) - 1, min(most, len(labels))).round().astype(int)
    return np.sort(np.argsort(labels, kind="stable")[places])
