"""What the voice network's traits say of some seconds of one voice: who it is, and how strained.

A cell's voiceprint is made to tell speakers apart within a second and within one recording. These
readouts of the layer before it are fitted on longer speech, in other rooms and other moods.
"""

import functools
from pathlib import Path

import numpy as np

import smd_core as smd

from .voices import unit

READOUTS = Path(__file__).with_name("readouts.npz")


@functools.cache
def readout(name: str) -> smd.Floats:
    """A row for each trait, and a last row that is added."""
    with np.load(READOUTS) as arrays:
        return np.asarray(arrays[name], np.float32)


def identity(traits: smd.Floats) -> smd.Floats:
    """From mean traits, a direction that one person keeps from recording to recording."""
    return unit(np.sqrt(traits) @ readout("identity")[:-1] + readout("identity")[-1])


def effort(traits: smd.Floats) -> smd.Floats:
    """From mean traits, the log odds that the voice is raised."""
    odds: smd.Floats = traits @ readout("effort")[:-1] + readout("effort")[-1]
    return odds
