"""Nearest neighbours."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from annotated_types import Ge

import smd_core as smd

from .numerics import Doubles, Labels, Rows, squared_distances, standardisation

CASTING_VOTE = 1e-6


@dataclass(kw_only=True)
class Knn:
    """Equal votes by the nearest training rows, at Euclidean distance."""

    k: Annotated[int, Ge(1), "the number of neighbours"] = 2
    ties: Annotated[
        Literal["speech", "nearest"],
        "who wins a tied vote: speech (else the label that sorts first), or the nearest row",
    ] = "nearest"
    standardise: Annotated[bool, "give every column the same spread first"] = True

    def fit(self, rows: Rows, labels: Labels) -> Self:
        if len(rows) < self.k:
            raise smd.InputError(f"too few rows ({len(rows)}) for {self.k} nearest neighbours")
        self.mean_, self.deviation_ = standardisation(rows)
        if not self.standardise:
            self.deviation_ = np.ones_like(self.deviation_)
        self.rows_ = ((rows - self.mean_) / self.deviation_).astype(np.float32)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        return self

    def predict_proba(self, rows: Rows) -> Doubles:
        blocks = squared_distances((rows - self.mean_) / self.deviation_, self.rows_)
        ranks = np.arange(self.k)
        nearest = np.vstack([block.argpartition(ranks)[:, : self.k].copy() for block in blocks])
        ballots = self.codes_[nearest][:, :, None] == np.arange(len(self.classes_))
        if self.ties == "speech":
            preference = ballots.any(axis=1) * (self.classes_ == "speech")
        else:
            preference = (ballots / (1 + ranks[:, None])).max(axis=1)
        votes: Doubles = ballots.sum(axis=1) + CASTING_VOTE * preference
        votes /= votes.sum(axis=1, keepdims=True)
        return votes
