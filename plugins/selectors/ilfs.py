"""Infinite latent feature selection (Roffo et al., 2017), as FSLib 6.2 computes it."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from annotated_types import Ge

import smd_core as smd

from ..classifiers.inner_folds import inner_folds, spread_sample
from ..classifiers.numerics import Doubles, Integers, Labels, Rows
from ..classifiers.svm import Svm

COUNTS = (2, 4, 6, 8, 11, 14, 20, 30, 50, 75, 109, 150, 250, 390)
VALIDATION_ROWS = 2500  # keeps the 70 SVMs that choose a count to about a minute


@dataclass(kw_only=True)
class Ilfs:
    """Keep the columns that infinite latent feature selection ranks highest."""

    keep: Annotated[
        Annotated[int, Ge(1)] | Literal["auto"],
        "how many at most; auto chooses by 5-fold validation of an SVM, split by recording",
    ] = "auto"
    tokens: Annotated[int, Ge(3), "the levels into which each column's separation is sorted"] = 6

    def fit(self, rows: Rows, labels: Labels, groups: Integers | None = None) -> Self:
        names, sizes = np.unique(labels, return_counts=True)
        if len(names) < 2 or sizes.min() < 2:
            raise smd.InputError(
                "ilfs needs two labels with two rows or more each, but has "
                + ", ".join(f"{size} of {name}" for name, size in zip(names, sizes, strict=True))
            )
        self.weights_ = weights(rows, labels, self.tokens)
        keep = self._best_count(rows, labels, groups) if self.keep == "auto" else self.keep
        self.kept_ = _ranking(self.weights_)[:keep]
        return self

    def transform(self, rows: Rows) -> Rows:
        return rows[:, self.kept_]

    def _best_count(self, rows: Rows, labels: Labels, groups: Integers | None) -> int:
        sample = spread_sample(labels, VALIDATION_ROWS)
        rows, labels = rows[sample], labels[sample]
        groups = None if groups is None else groups[sample]
        width: int = rows.shape[1]
        right = dict.fromkeys([count for count in COUNTS if count < width] + [width], 0)
        for fit, held in inner_folds(labels, groups, "give ilfs a number to keep"):
            ranked = rows[:, _ranking(weights(rows[fit], labels[fit], self.tokens))]
            for count in right:
                svm = Svm().fit(ranked[fit, :count], labels[fit])
                guesses = svm.classes_[svm.predict_proba(ranked[held, :count]).argmax(axis=1)]
                right[count] += int(np.sum(guesses == labels[held]))
        return max(right, key=right.__getitem__)


def weights(rows: Rows, labels: Labels, tokens: int) -> Doubles:
    """Each column's weight: the sum over all paths through the graph of relevances."""
    codes = np.unique(labels, return_inverse=True)[1]
    counts = np.column_stack([_token_counts(column, codes, tokens) for column in rows.T])
    prior = counts[-(int(0.35 * tokens + 0.5) + 1) :].sum(axis=0) / len(rows)
    relevance = _latent_relevance(counts, prior)
    # The graph has rank one, so its series at 0.99 of the radius of convergence has a closed form.
    return 99 * relevance * _divide(relevance.sum(), relevance @ relevance)


def _ranking(weights: Doubles) -> Integers:
    return np.argsort(-weights, kind="stable")


def _token_counts(column: Rows, codes: Integers, tokens: int) -> Integers:
    """A histogram of how far each row is from its own label's mean, relative to all the means.

    FSLib divides each distance by the column's variance, which cancels in this ratio.
    """
    means = np.bincount(codes, column) / np.bincount(codes)
    distances = (column - means[:, None]) ** 2
    totals = distances.sum(axis=0)
    if column.min() == column.max() or not totals.all():
        return np.zeros(tokens, np.int64)
    shares = distances[codes, np.arange(len(codes))] / totals
    edges = np.linspace(shares.min(), shares.max(), tokens)
    return np.bincount(edges.searchsorted(shares, "right") - 1, minlength=tokens)


def _latent_relevance(counts: Integers, prior: Doubles) -> Doubles:
    """PLSA with two topics. Unlike the textbook's, its token update is not weighted by counts."""
    seen = counts > 0
    ramp = np.linspace(5000, 1, len(counts))
    token_given_topic = np.stack([ramp, ramp[::-1]]) / ramp.sum()
    topic_given_column = np.stack([prior, 1 - prior])
    previous = -999.0
    for _ in range(15):
        joint = token_given_topic[:, :, None] * topic_given_column[:, None, :]
        posterior = _divide(joint, joint.sum(axis=0)) * seen
        topic_given_column = (counts * posterior).sum(axis=1)
        topic_given_column = _divide(topic_given_column, topic_given_column.sum(axis=0))
        token_given_topic = _divide(posterior.sum(axis=2), posterior.sum(axis=(1, 2))[:, None])
        likelihood = counts[seen] @ np.log((token_given_topic.T @ topic_given_column)[seen])
        if abs(likelihood - previous) < 1e-6:
            break
        previous = float(likelihood)
    relevance: Doubles = topic_given_column[0]
    return relevance


def _divide(numerator: Doubles | float, denominator: Doubles | float) -> Doubles:
    quotient: Doubles = numerator / np.where(denominator == 0, np.inf, denominator)
    return quotient
