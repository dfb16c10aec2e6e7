"""The arithmetic that classifiers have in common."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.floating[Any]]
Labels = NDArray[np.str_]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]


def standardisation(rows: Rows) -> tuple[Doubles, Doubles]:
    """Each column's mean and deviation; 1 in place of a deviation that is only rounding."""
    mean = rows.mean(axis=0, dtype=np.float64)
    deviation = (rows - mean.astype(rows.dtype)).std(axis=0).astype(np.float64)
    return mean, np.where(deviation > 1e-7 * np.abs(mean), deviation, 1.0)


def squared_distances(rows: Doubles, others: Rows) -> Iterator[Doubles]:
    """From each row to each of `others`, a block of rows at a time to bound the memory."""
    others = others.astype(np.float64)
    lengths = np.vecdot(others, others)
    for block in np.array_split(rows, 1 + len(rows) * len(others) // 4_000_000):
        yield np.vecdot(block, block)[:, None] - 2 * block @ others.T + lengths


def softmax(scores: Doubles) -> Doubles:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities: Doubles = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def sigmoid_slope(margins: Doubles) -> float:
    """The likeliest slope of a sigmoid centred on 0, given margins that are positive when right.

    The targets stop short of 1, as Platt's do, so that separable data gives a finite slope.
    """
    from scipy.optimize import minimize_scalar

    doubt = 1 / (len(margins) + 2)
    unit = float(np.abs(margins).mean()) or 1.0

    def loss(log_slope: float) -> float:
        scores = np.exp(log_slope) / unit * margins
        return float(np.mean(np.logaddexp(0, -scores) + doubt * scores))

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 6)).x) / unit)
