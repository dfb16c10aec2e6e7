"""A support vector machine with a Gaussian kernel."""

import itertools
import time
import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Gt

import smd_core as smd

from .inner_folds import FOLDS, inner_folds, spread_sample
from .numerics import Doubles, Integers, Labels, Rows, softmax, squared_distances, standardisation

GRID = list(itertools.product([0.1, 1.0, 10.0, 100.0], [0.01, 0.1, 1.0, 10.0]))  # c, gamma
SLOPE = 3.0  # a row on the margin gets 95%
TRIAL_ROWS = 1500
PATIENCE = 15 * 60  # seconds


@dataclass(kw_only=True)
class Svm:
    """An RBF support vector machine on standardised columns. More than two labels vote in pairs."""

    c: Annotated[float, Gt(0), "the cost of a row on the wrong side of the margin"] = 1.0
    gamma: Annotated[float, Gt(0), "the kernel's gamma times the number of columns"] = 1.0
    tune: Annotated[bool, "choose c and gamma by 5-fold validation, split by recording"] = False

    def fit(self, rows: Rows, labels: Labels, groups: Integers | None = None) -> Self:
        self.mean_, self.deviation_ = standardisation(rows)
        standard = (rows - self.mean_) / self.deviation_
        self._warn_if_slow(standard, labels)
        c, gamma = _tune(standard, labels, groups) if self.tune else (self.c, self.gamma)
        machine = _machine(standard, c, gamma).fit(standard, labels)
        self.classes_: Labels = machine.classes_
        self.c_, self.gamma_ = c, gamma
        self.vectors_ = machine.support_vectors_.astype(np.float32)
        self.weights_, self.bias_ = _pairwise(machine)
        return self

    def predict_proba(self, rows: Rows) -> Doubles:
        standard = (rows - self.mean_) / self.deviation_
        gamma = self.gamma_ / rows.shape[1]
        blocks = squared_distances(standard, self.vectors_)
        margins = np.vstack([np.exp(-gamma * block) @ self.weights_ for block in blocks])
        count = len(self.classes_)
        first, second = np.triu_indices(count, 1)
        contests = np.full((len(rows), count, count), np.inf)
        contests[:, first, second] = margins + self.bias_
        contests[:, second, first] = -contests[:, first, second]
        scores = contests.min(axis=2)  # each label is as likely as its hardest contest allows
        # Where no label wins all its contests, the one with the most wins still has to lead.
        winners = (contests > 0).sum(axis=2).argmax(axis=1)
        scores[np.arange(len(rows)), winners] = scores.max(axis=1) + 1e-9
        return softmax(SLOPE / 2 * scores)

    def _warn_if_slow(self, rows: Doubles, labels: Labels) -> None:
        """Time a small fit; the work grows at least with the square of the rows."""
        if len(rows) < 2 * TRIAL_ROWS:
            return
        trial = spread_sample(labels, TRIAL_ROWS)
        machine = _machine(rows, self.c, self.gamma)
        start = time.thread_time()
        machine.fit(rows[trial], labels[trial])
        fits = 1 + self.tune * len(GRID) * (FOLDS - 1) ** 2 / FOLDS
        seconds = (time.thread_time() - start) * (len(rows) / TRIAL_ROWS) ** 2 * fits
        if seconds > PATIENCE:
            remedy = "turn tune off, " if self.tune else ""
            warnings.warn(
                f"fitting the SVM to {len(rows):,} rows may take {seconds / 3600:.1f} hours or "
                f"more; to shorten it, {remedy}use a longer hop, or use the classifier logistic",
                smd.SmdWarning,
                stacklevel=3,
            )


def _machine(rows: Doubles, c: float, gamma: float) -> Any:
    from sklearn.svm import SVC

    return SVC(C=c, gamma=gamma / rows.shape[1])


def _tune(rows: Doubles, labels: Labels, groups: Integers | None) -> tuple[float, float]:
    folds = inner_folds(labels, groups, "turn the SVM's tune off")

    def right(setting: tuple[float, float]) -> int:
        machine = _machine(rows, *setting)
        return sum(
            int(np.sum(machine.fit(rows[fit], labels[fit]).predict(rows[held]) == labels[held]))
            for fit, held in folds
        )

    return max(GRID, key=right)


def _pairwise(machine: Any) -> tuple[Doubles, Doubles]:
    """Vectors by pairs of labels, and each pair's bias; a positive sum favours a pair's first."""
    owners = np.repeat(np.arange(len(machine.classes_)), machine.n_support_)
    dual = machine.dual_coef_
    weights = [
        np.where(owners == first, dual[second - 1], 0) + np.where(owners == second, dual[first], 0)
        for first, second in itertools.combinations(range(len(machine.classes_)), 2)
    ]
    sign = -1 if len(weights) == 1 else 1  # scikit-learn turns libsvm's signs for two labels
    return sign * np.transpose(weights), sign * machine.intercept_
