"""Multinomial logistic regression."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Gt

from .numerics import Doubles, Labels, Rows, softmax, standardisation


@dataclass(kw_only=True)
class Logistic:
    """Logistic regression on standardised columns, for two or more labels."""

    c: Annotated[float, Gt(0), "a smaller value keeps the weights smaller"] = 1.0
    balanced: Annotated[bool, "give each label the same weight, however many rows it has"] = True

    def fit(self, rows: Rows, labels: Labels) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        mean, deviation = standardisation(rows)
        standard = rows - mean.astype(rows.dtype)
        standard /= deviation
        self.classes_, codes = np.unique(labels, return_inverse=True)
        fitted = LogisticRegression(
            class_weight="balanced" if self.balanced else None, max_iter=300
        )
        # Weighing every row by c is the same as C=c, which scikit-learn 1.10 renames and inverts.
        row_weights = np.full(len(rows), self.c)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.fit(standard, codes, row_weights)  # stopping early only regularises more
        weights, bias = fitted.coef_ / deviation, fitted.intercept_
        if len(self.classes_) == 2:  # scikit-learn keeps one row: the second label's log odds
            weights, bias = np.vstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
        self.weights_: Doubles = weights.T
        self.bias_: Doubles = bias - weights @ mean
        return self

    def predict_proba(self, rows: Rows) -> Doubles:
        return softmax(rows @ self.weights_ + self.bias_)
