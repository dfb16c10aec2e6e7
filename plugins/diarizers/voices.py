"""Finding a recording's voices among sums of voiceprints."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

Indices = NDArray[np.intp]

CHANCE = 10  # cells at which a sum owes as much to what was said as to who said it
SAME = 0.81  # the likeness from which two voices are one
LEAST = 40  # cells that make a speaker
RARE, AKIN = 0.2, 0.55  # a voice is in doubt if it has this share and likeness of another's
AT_ONCE = 400  # voices that are compared with each other


def unit(rows: smd.Floats) -> smd.Floats:
    scaled: smd.Floats = rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
    return scaled


class Voices(NamedTuple):
    """Each voice's sum of voiceprints, and how many cells of speech went into it."""

    sums: smd.Floats
    weights: smd.Floats

    def pick(self, which: NDArray[np.bool_] | list[int]) -> Self:
        return type(self)(self.sums[which], self.weights[which])

    def grouped(self, groups: Indices) -> Self:
        """One voice for each number in `groups`, which has a number for each of these."""
        members = (np.unique(groups)[:, None] == groups).astype(np.float32)
        return type(self)(members @ self.sums, members @ self.weights)

    def directions(self) -> smd.Floats:
        """Rows whose products are likenesses.

        A likeness is a cosine, raised by as much as chance lowers it for so little speech. It does
        not fall as speech grows, so a long recording gets no more speakers than a short one.
        """
        allowance = np.sqrt(1 + CHANCE / np.maximum(self.weights, CHANCE))
        directions: smd.Floats = unit(self.sums) * allowance[:, None]
        return directions

    def merged(self, threshold: float) -> Self:
        """Join the two likest voices until none are as like as `threshold`."""
        voices = type(self)(self.sums.copy(), self.weights.copy())
        directions, left = voices.directions(), np.ones(len(self.sums), bool)
        likeness = directions @ directions.T
        np.fill_diagonal(likeness, -np.inf)
        while True:
            kept, gone = divmod(int(likeness.argmax()), len(left))
            if likeness[kept, gone] < threshold:
                return voices.pick(left)
            voices.sums[kept] += voices.sums[gone]
            voices.weights[kept] += voices.weights[gone]
            left[gone] = False
            directions[kept] = voices.pick([kept]).directions()[0]
            likeness[kept] = likeness[:, kept] = np.where(left, directions @ directions[kept], -1)
            likeness[gone] = likeness[:, gone] = likeness[kept, kept] = -np.inf

    def doubtful(self) -> NDArray[np.bool_]:
        """Whether each voice is rare and like a main one: a guest, or that speaker acting."""
        directions = self.directions()
        rare = self.weights[:, None] < RARE * self.weights
        return np.asarray((rare & (directions @ directions.T > AKIN)).any(axis=1))


def link(parts: Iterable[Voices]) -> Voices:
    """The recording's speakers, from the voices of each of its parts."""
    known: list[Voices] = []
    for part in parts:
        if sum(len(voices.sums) for voices in known[1:]) > AT_ONCE:
            known = [_speakers(known)]
        known.append(part)
    return _speakers(known)


def _speakers(parts: list[Voices]) -> Voices:
    voices = Voices(*map(np.concatenate, zip(*parts, strict=True))).merged(SAME)
    return voices.pick(voices.weights >= min(LEAST, voices.weights.max()))
