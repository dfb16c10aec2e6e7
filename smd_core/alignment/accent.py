"""How the letters that an aligner hears stand to those that a text writes.

A language may write `c` where the aligner hears `k`, leave its vowels out, or write letters that
nobody says. That is learnt anew for each recording, from the first minutes that are found.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from smd_core.alignment.hearing import Chances
from smd_core.alignment.lattice import Doubles, Lattice, Numbers, sum_paths
from smd_core.alignment.spelling import ANY, Codes
from smd_core.audio.blocks import Floats

MISHEARD, INSERTED, SILENT = 0.07, 0.07, 0.02  # the chances of each, before anything is learnt
FEW, LEEWAY = 300, 1.3  # letters of text that tell little; how much oftener one may be heard
HABIT = 20  # how many heard letters it takes to outweigh those
SURPRISE = 0.93  # the share of a letter's rarity that hearing it earns
ANY_ENDS = 0.3  # the chance that `ANY` ends with a letter that is heard


class Accent(NamedTuple):
    """`written[h, w]` is the chance that column `w` is meant where column `h` is heard.

    `shares` says how common each letter is in the recording.
    """

    written: Doubles
    shares: Doubles

    @classmethod
    def plain(cls, chances: Chances | Floats) -> Self:
        """Letters are written as they are heard, with a few mistakes."""
        heard = chances[:, 1:].sum(axis=0, dtype=np.float64) + 1e-9
        shares = 0.9 * heard / heard.sum() + 0.1 / len(heard)
        written = np.tile(np.r_[INSERTED, MISHEARD * shares], (1 + len(heard), 1))
        written[0] = np.r_[0, SILENT * shares]
        return cls(written + np.diag(1 - written.sum(axis=1)), shares)

    def suited(self, letters: Codes) -> Self:
        """A first guess for a text: a letter that it seldom writes is written otherwise, or not."""
        counts = np.bincount(letters[:: 1 + len(letters) // 100_000], minlength=256)[
            1 : len(self.written)
        ]
        shares = (counts + FEW * self.shares) / (counts.sum() + FEW)
        excess = np.r_[0, (1 - LEEWAY * shares / self.shares).clip(0)][:, None]
        lacking = (shares - self.shares).clip(1e-9)
        instead = np.r_[0.5, 0.5 * lacking / lacking.sum()]
        written = (1 - excess) * self.written + excess * instead
        written[1:] += 1e-4
        meant = self.shares @ written[1:, 1:]
        return type(self)(
            written / written.sum(axis=1, keepdims=True), (shares + meant / meant.sum()) / 2
        )

    def learnt(self, examples: Iterable[tuple[Chances, Codes]]) -> Self:
        """A better one, from stretches whose letters are known. None of those is `ANY`."""
        counts = HABIT * self.written
        letters = HABIT * len(self.shares) * self.shares / 4
        for chances, codes in examples:
            columns = np.eye(len(self.written))[np.r_[0, codes]]
            entries = sum_paths(self.forced(chances, codes)).entries
            begun = entries.cumsum(axis=0)
            begun[:, 0] = 1
            stays = (-np.diff(begun, axis=1, append=0) - entries).clip(0) @ columns
            meant = chances @ self.written
            # A frame in which a letter stays is that letter or a blank.
            stays[:, 1:] /= meant[:, 1:] + meant[:, :1]
            stays[:, 0] = stays[:, 0] / meant[:, 0] + stays[:, 1:].sum(axis=1)
            counts += self.written * (chances.T @ (entries @ columns / meant + stays))
            letters += columns.sum(axis=0)[1:]
        return type(self)(counts / counts.sum(axis=1, keepdims=True), letters / letters.sum())

    def weights(self, chances: Chances) -> tuple[Doubles, Doubles]:
        """A lattice's `entry` and `stay`, for a blank, each letter, and `ANY`."""
        meant = chances @ self.written
        blank, letters = meant[:, :1], meant[:, 1:]
        ends = ANY_ENDS * (1 - blank)
        entry = np.hstack([blank, letters / self.shares**SURPRISE, ends])
        return entry, np.hstack([blank, blank + letters, 1 - ends])

    def sorts(self, codes: Codes) -> Numbers:
        """Each state's column of `weights`."""
        return np.insert(np.where(codes == ANY, len(self.written), codes), 0, 0).astype(np.intp)

    def forced(self, chances: Chances, codes: Codes) -> Lattice:
        """A lattice whose paths take in every frame and every letter."""
        entry, stay = self.weights(chances)
        breaks, tolls, openings = np.zeros(1, np.intp), np.zeros(1), np.zeros(len(chances))
        return Lattice(entry, stay, self.sorts(codes), breaks, tolls, openings, is_forced=True)
