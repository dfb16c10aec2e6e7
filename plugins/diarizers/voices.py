"""Finding a recording's voices among its voiceprints. Weights count cells of speech."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

Indices = NDArray[np.intp]

CHANCE = 10  # the weight at which a sum owes as much to what was said as to who said it
ALIKE = 0.93  # the cosine, allowing for chance, from which guesses are joined
STEP, STEPS = 5, 3  # the weight between a voice's samples, and the steps that each one covers
# Two voices are one while their log separation < APART + PER_COSINE cosine + PER_CHANCE chance.
APART, PER_COSINE, PER_CHANCE = -1.45, 3.0, 9.0
MOODS = 0.35  # how much further apart the voices of someone who talks alone may be
GUESTS = 0.05  # the share of speech that others may have while one speaker counts as alone
LEAST = 40  # the weight that makes a speaker
RARE, MAIN = 0.1, 0.7  # the shares of all speech that make a voice rare, and the main one
AKIN = 0.3  # the cosine from which a voice may be another's, put on
AT_ONCE = 300  # voices that are compared with each other


def unit(rows: smd.Floats) -> smd.Floats:
    scaled: smd.Floats = rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
    return scaled


def in_blocks(prints: smd.Floats, weights: smd.Floats, weight: float) -> smd.Floats:
    """The sums of runs of prints that each have about this weight, however long their pauses."""
    return np.add.reduceat(prints, np.unique(weights.cumsum() // weight, return_index=True)[1])


@dataclass(frozen=True)
class Groups(ABC):
    """Each field has a row for each group. The rows of two groups add up to those of both."""

    weights: smd.Floats
    sums: smd.Floats

    @abstractmethod
    def sameness(self, index: int) -> smd.Floats:
        """A score for each group, which is positive if it is one with the group at `index`."""

    def pick(self, which: NDArray[np.bool_]) -> Self:
        return type(self)(*(rows[which] for rows in vars(self).values()))

    def at_least(self, weight: float) -> Self:
        """The groups that have this weight, or else the heaviest."""
        return self.pick(self.weights >= min(weight, self.weights.max()))

    def merged(self, leeway: float = 0) -> Self:
        """Join the two groups that score highest, until all scores are below `-leeway`."""
        left = np.ones(len(self.weights), bool)
        groups = self.pick(left)
        scores = np.array([groups.sameness(index) for index in range(len(left))]) + leeway
        np.fill_diagonal(scores, 0)
        while scores.max() > 0:
            kept, gone = divmod(int(scores.argmax()), len(left))
            for rows in vars(groups).values():
                rows[kept] += rows[gone]
            left[gone] = False
            scores[kept] = scores[:, kept] = (groups.sameness(kept) + leeway) * left
            scores[gone] = scores[:, gone] = scores[kept, kept] = 0
        return groups.pick(left)


@dataclass(frozen=True)
class Guesses(Groups):
    """Sums of voiceprints, which are joined only while they are very much alike."""

    @classmethod
    def of(cls, prints: smd.Floats, weights: smd.Floats, groups: Indices) -> Self:
        members = (np.unique(groups)[:, None] == groups).astype(np.float32)
        return cls(members @ weights, members @ prints)

    def sameness(self, index: int) -> smd.Floats:
        allowance = np.sqrt(1 + CHANCE / np.maximum(self.weights, CHANCE))
        directions = unit(self.sums) * allowance[:, None]
        scores: smd.Floats = directions @ directions[index] - ALIKE
        return scores


@dataclass(frozen=True)
class Voices(Groups):
    """The sums and the sums of squares of samples, each the direction of 1.5 s of speech."""

    squares: smd.Floats

    @classmethod
    def of(cls, prints: smd.Floats, weights: smd.Floats, groups: Indices) -> Self:
        rows = []
        for own in np.unique(groups)[:, None] == groups:
            sums = in_blocks(prints[own], weights[own], STEP)
            samples = unit(np.sum([np.roll(sums, shift, 0) for shift in range(STEPS)], axis=0))
            rows.append((len(samples), samples.sum(axis=0), samples.T @ samples))
        return cls(*(STEP * np.array(column, np.float32) for column in zip(*rows, strict=True)))

    def sameness(self, index: int) -> smd.Floats:
        """Mainly by separation: the gap between two voices over their spread along that line.

        A shared room makes all voices alike, but leaves gaps. One speaker's moods leave none.
        """
        means = self.sums / self.weights[:, None]
        gaps = means - means[index]
        theirs = (self.squares @ gaps[:, :, None])[:, :, 0] / self.weights[:, None]
        own = gaps @ self.squares[index] / self.weights[index]
        spreads = np.vecdot(gaps, theirs + own) - np.vecdot(gaps, means) ** 2
        spreads -= (gaps @ means[index]) ** 2
        separation = (np.vecdot(gaps, gaps) + 1e-9) / np.sqrt(spreads.clip(1e-9) / 2)
        cosines = unit(means) @ unit(means[index])
        chance = np.sqrt(1 / self.weights + 1 / self.weights[index])
        scores: smd.Floats = APART + PER_COSINE * cosines + PER_CHANCE * chance - np.log(separation)
        return scores

    def doubtful(self) -> NDArray[np.bool_]:
        """Whether each voice is rare and akin to a main speaker's: a guest, or that one acting."""
        shares = self.weights / self.weights.sum()
        akin = unit(self.sums) @ unit(self.sums[shares.argmax()]) > AKIN
        return np.asarray(akin & (shares < RARE) & (shares.max() > MAIN))


def link(parts: Iterable[Voices]) -> Voices:
    """The recording's speakers, from the voices of each of its parts.

    In a conversation it is safer to split a speaker than to join two. With one reader it is not.
    """
    known: list[Voices] = []
    for part in parts:
        if sum(len(voices.sums) for voices in known[1:]) > AT_ONCE:
            known = [_speakers(known)]
        known.append(part)
    speakers = _speakers(known)
    few = speakers.merged(MOODS)
    others = few.weights[~few.doubtful()].sum() - few.weights.max()
    return few if others < GUESTS * few.weights.sum() else speakers


def _speakers(parts: list[Voices]) -> Voices:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Voices(*map(np.concatenate, columns)).merged().at_least(LEAST)
