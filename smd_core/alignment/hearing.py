"""What an aligner hears in a recording."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smd_core.audio.blocks import Floats
from smd_core.audio.tape import Tape, blank_tape
from smd_core.errors import PluginError, blame
from smd_core.pipeline.document import Document
from smd_core.pipeline.validator import check_step
from smd_core.registry import Registry, Step

Chances = NDArray[np.float16]  # a row for each frame: the probability of a blank and of each letter

TILE, MARGIN = 29.0, 1.0  # seconds that an aligner hears at once, and to each side of them
SHORTEST = 0.1


class Aligner(Protocol):
    """A model that hears letters, as one that was trained with CTC does.

    alphabet: its letters, in lower case. A text's other letters are romanised.
    sample_rate: the rate in Hz of what it hears.
    step: the seconds from one row to the next.
    """

    alphabet: str
    sample_rate: int
    step: float

    def hear(self, samples: Floats, /) -> ArrayLike:
        """Rows of log-probabilities: first that of a blank, then each letter's."""


class Ear:
    """An aligner plugin at work. Whatever it does wrong is reported under its name."""

    def __init__(self, choice: Step, registry: Registry) -> None:
        entry = {choice.name: dict(choice.options)}
        options = check_step(Document({}, "--aligner"), (), entry, "aligner", registry).options
        make = registry.get("aligner", choice.name).function
        self._culprit = f"aligner {choice.name!r}"
        with blame(self._culprit):
            self._aligner: Aligner = make(**options)
            self.alphabet, self.step = self._aligner.alphabet, float(self._aligner.step)
        if not 0 < len(set(self.alphabet.lower())) == len(self.alphabet) <= 250:
            raise PluginError(f"{self._culprit} needs an alphabet of 1 to 250 different letters")

    def hear_samples(self, samples: Floats, rate: int) -> Chances:
        with blank_tape(rate) as tape:
            tape.append(samples)
            return self.hear(tape)

    def hear(self, tape: Tape) -> Chances:
        tile, margin = round(TILE / self.step), round(MARGIN / self.step)
        chances = np.empty(
            (math.ceil(tape.duration / self.step), 1 + len(self.alphabet)), np.float16
        )
        for first in range(0, len(chances), tile):
            own, lead = chances[first : first + tile], min(first, margin)
            samples = tape.read((first - lead) * self.step, (first + tile + margin) * self.step)
            rows = self._tile(samples, tape.sample_rate)
            own[:] = rows.take(range(lead, lead + len(own)), axis=0, mode="clip")
        return chances

    def _tile(self, samples: Floats, rate: int) -> Chances:
        wanted = self._aligner.sample_rate
        if rate != wanted:
            import soxr

            samples = soxr.resample(samples, rate, wanted)
        samples = np.pad(samples, (0, max(0, math.ceil(SHORTEST * wanted) - len(samples))))
        with blame(self._culprit):
            chances = np.exp(np.asarray(self._aligner.hear(samples), np.float32))
        rows, columns = round(len(samples) / wanted / self.step), 1 + len(self.alphabet)
        if chances.shape[1:] != (columns,) or not max(0, rows - 4) < len(chances) < rows + 4:
            raise PluginError(
                f"{self._culprit} gave an array of shape {chances.shape}, not {(rows, columns)}: "
                "a row for each step, with the blank and then each letter"
            )
        if not np.allclose(chances.sum(axis=1), 1, atol=0.02):
            raise PluginError(f"{self._culprit} gave rows that are not log-probabilities")
        return chances.astype(np.float16)
