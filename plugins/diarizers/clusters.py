"""Grouping sums of voiceprints by speaker."""

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

# At this weight, half of a sum is what was said, and half is who said it.
CHANCE = 3.0


def unit(rows: smd.Floats) -> smd.Floats:
    scaled: smd.Floats = rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
    return scaled


def totals(rows: smd.Floats, groups: NDArray[np.intp]) -> smd.Floats:
    """The sum of each group's rows. Groups count from 0."""
    sums = np.zeros((groups.max() + 1, *rows.shape[1:]), np.float32)
    np.add.at(sums, groups, rows)
    return sums


def merge(sums: smd.Floats, weights: smd.Floats, threshold: float) -> NDArray[np.intp]:
    """Each row's group, after joining the most alike until none are as alike as `threshold`.

    Likeness is the cosine, raised by as much as chance lowers it for so little speech. It does
    not fall as speech grows, so a long recording gets no more speakers than a short one.
    """

    def direction(total: smd.Floats, weight: smd.Floats) -> smd.Floats:
        return unit(total) * np.sqrt(1 + CHANCE / np.maximum(weight, CHANCE))[..., None]

    sums, weights, groups = sums.copy(), weights.copy(), np.arange(len(sums))
    directions = direction(sums, weights)
    likeness = directions @ directions.T
    np.fill_diagonal(likeness, -np.inf)
    while True:
        kept, gone = divmod(int(likeness.argmax()), len(sums))
        if likeness[kept, gone] < threshold:
            return np.unique(groups, return_inverse=True)[1]
        groups[groups == gone] = kept
        sums[kept] += sums[gone]
        weights[kept] += weights[gone]
        directions[kept] = direction(sums[kept], weights[kept])
        likeness[gone] = likeness[:, gone] = -np.inf
        others = np.isfinite(likeness[kept])
        likeness[kept, others] = likeness[others, kept] = directions[others] @ directions[kept]
