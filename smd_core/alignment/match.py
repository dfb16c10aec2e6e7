"""How well a text fits a sound."""

import numpy as np

from smd_core.alignment.accent import Accent
from smd_core.alignment.hearing import Chances, Ear
from smd_core.alignment.lattice import score
from smd_core.alignment.spelling import ANY, Codes, Spelling
from smd_core.audio.blocks import Floats
from smd_core.pipeline.clip_options import Choice, as_step
from smd_core.registry import Plugins, as_registry
from smd_core.text import without_unspoken

HALF_WAY, SPREAD = 0.25, 0.2  # the lead for each letter that gives 0.5, and what raises its odds
DOUBT = 4  # letters without any lead that are added, as chance counts for more in a short text
TURNS = 5  # the places at which the text is begun
POOR = -0.2  # a score for each letter, under which half the shortfall counts against the lead


def match_text(
    samples: Floats, sample_rate: int, text: str, *, aligner: Choice = "auto", plugins: Plugins = ()
) -> float | None:
    """From 0 to 1, how well `text` fits mono `samples`; over 0.5 it is likely to be what they say.

    It is None for a text without letters, such as a number alone.
    """
    ear = Ear(as_step(aligner), as_registry(plugins))
    letters = Spelling(ear.alphabet).spell(without_unspoken(text))
    if np.all(letters == ANY):
        return None
    odds = (lead(ear.hear_samples(samples, sample_rate), letters) - HALF_WAY) / SPREAD
    return round(float(1 + np.tanh(odds / 2)) / 2, 3)


def lead(chances: Chances, letters: Codes) -> float:
    """By how much, for each letter, the text beats itself begun at other places.

    A language or a room that the aligner hears badly lowers all those scores alike.
    """
    if len(letters) > len(chances):
        return -np.inf
    accent, count = Accent.plain(chances), len(letters) + DOUBT
    turned = (np.roll(letters, turn * len(letters) // TURNS) for turn in range(TURNS))
    own, *others = (score(accent.forced(chances, order)) / count for order in turned)
    return float(own - np.mean(others) + min(0, own - POOR) / 2)
