"""Joining voices into people, the most alike first. It sees only directions."""

import heapq
import math
from collections.abc import Hashable, Sequence

import numpy as np

import smd_core as smd

from ..partition import Partition
from .neighbours import Indices, neighbours

# The mean cosine from which two groups of voices are one person, among FEW people or fewer. Each
# stranger is one more chance of a likeness, so it rises by PER_TENFOLD, up to SUREST.
ALIKE, FEW, PER_TENFOLD, SUREST = 0.61, 15, 0.075, 0.9


def least_likeness(people: int) -> float:
    return min(SUREST, ALIKE + PER_TENFOLD * math.log10(max(1, people / FEW)))


class People:
    """Groups of voices. Each is kept in the row of its first, as a mean direction and a weight.

    Groups that share one of their `marks` stay apart: two voices that a diarizer told apart, or
    two people who already have names.
    """

    def __init__(self, means: smd.Floats, weights: smd.Floats, marks: Sequence[Hashable]) -> None:
        self.means, self.weights = means, weights
        self.marks = [{mark} for mark in marks]
        self.groups, self.count = Partition(len(means)), len(means)

    def link(self, first_new: int = 0) -> list[int]:
        """Each voice's group, once those from `first_new` on have joined whom they can."""
        while True:
            rows = np.unique(self.groups.firsts())
            before = self.count
            if before > 1:
                self._join_best(rows[neighbours(self.means[rows], rows >= first_new, ALIKE)])
            if self.count == before:
                return self.groups.firsts()

    def _join_best(self, pairs: Indices) -> None:
        """A pair waits its turn again if one of its groups has changed since it was scored."""
        queue = [(-self._likeness(a, b), a, b) for a, b in pairs.tolist()]
        heapq.heapify(queue)
        while queue and -queue[0][0] > least_likeness(self.count):
            score, *pair = heapq.heappop(queue)
            kept, gone = sorted(map(self.groups.first, map(int, pair)))
            if kept == gone or not self.marks[kept].isdisjoint(self.marks[gone]):
                continue
            if (likeness := self._likeness(kept, gone)) < -score:
                heapq.heappush(queue, (-likeness, kept, gone))
            else:
                self._join(kept, gone)

    def _join(self, kept: int, gone: int) -> None:
        self.weights[kept] += self.weights[gone]
        share = self.weights[gone] / self.weights[kept]
        self.means[kept] += share * (self.means[gone] - self.means[kept])
        fewer, self.marks[kept] = sorted([self.marks[gone], self.marks[kept]], key=len)
        self.marks[kept] |= fewer
        self.groups.join(kept, gone)
        self.count -= 1

    def _likeness(self, one: int, other: int) -> float:
        return float(self.means[one] @ self.means[other])
