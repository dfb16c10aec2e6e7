"""How likely a sentence is to end at each pause."""

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.audio.tape import Tape
from smd_core.corpus.phrases import Phrases


def sentence_ends(phrases: Phrases, tape: Tape | None) -> Floats:
    """A probability for each pause between `phrases`."""
    frames = phrases.pauses
    return np.asarray(1 / (1 + (60 / frames) ** 2))
