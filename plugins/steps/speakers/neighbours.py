"""Each voice's most alike voices, without comparing all pairs.

Some voices, taken at random, stand for regions. Every voice is filed under the few nearest, and is
compared only with those that share one. So the work for each grows with the root of their number.
"""

import math

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

Indices = NDArray[np.intp]

FILED, NEAREST = 5, 4  # the regions of a voice, and its neighbours in each
BLOCK = 1 << 22  # the scores that are held at once


def neighbours(rows: smd.Floats, asking: NDArray[np.bool_], least: float) -> Indices:
    """Pairs of a row that is `asking` and a row near it, whose product is over `least`."""
    count = math.ceil(math.sqrt(len(rows)))
    centres = rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
    regions = _highest(rows, centres, FILED)[0]
    order = regions.ravel().argsort(kind="stable")
    edges = regions.ravel()[order].searchsorted(range(1, count))
    pairs = [np.zeros((0, 2), np.intp)]
    for members in np.split(order // regions.shape[1], edges):
        if len(askers := members[asking[members]]):
            nearest, scores = _highest(rows[askers], rows[members], 1 + NEAREST)
            which, rank = np.nonzero(scores > least)
            pairs.append(np.sort(np.c_[askers[which], members[nearest[which, rank]]]))
    first, second = np.divmod(np.unique(np.vstack(pairs) @ (len(rows), 1)), len(rows))
    return np.column_stack([first, second])[first < second]


def _highest(rows: smd.Floats, others: smd.Floats, count: int) -> tuple[Indices, smd.Floats]:
    """For each row, the `count` others with which its product is highest, and those products."""
    count, step = min(count, len(others)), max(1, BLOCK // len(others))
    which, products = np.empty((len(rows), count), np.intp), np.empty((len(rows), count), "f4")
    for start in range(0, len(rows), step):
        scores = rows[start : start + step] @ others.T
        which[start : start + step] = best = scores.argpartition(-count)[:, -count:]
        products[start : start + step] = np.take_along_axis(scores, best, axis=1)
    return which, products
