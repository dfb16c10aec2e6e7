"""A whole recording's pauses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smd_core.alignment.hearing import Heard
from smd_core.audio.blocks import Floats
from smd_core.cutting.phrases import find_phrases
from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import BOTH, MUSIC
from smd_core.timeline import Timeline

BLANKS = {BOTH: 0.8, MUSIC: 0.3}  # by label, the chance of a blank in a frame without a letter

# In frames of level.
BLOCK, AROUND = 6000, 600  # judged at once, and to each side of those
UNHEARD = 42  # so long without a letter is a pause, where there is music
TAIL, LEAD = 20, 10  # how far a word may reach past its last letter, and before its first


class Quiet(NamedTuple):
    """Each pause, in seconds. One more second of pause lies beyond each end of the recording.

    Clear sound stops at `starts` and resumes at `ends`. The faint sounds of words last until
    `offsets`, and begin at `onsets`.
    """

    starts: Floats
    ends: Floats
    offsets: Floats
    onsets: Floats

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """For each time in a pause, how long that has lasted and will in all; otherwise 0."""
        index = self.starts.searchsorted(times, side="right") - 1
        inside = times <= self.ends[index]
        return (times - self.starts[index]) * inside, (self.ends - self.starts)[index] * inside

    def around(self, start: float, end: float) -> "Quiet":
        """The pauses between two times, and the one on either side."""
        first, last = self.starts.searchsorted([start, end])
        return Quiet._make(times[max(0, first - 1) : last + 1] for times in self)

    def sound_until(self, times: Floats) -> Floats:
        """The seconds of sound before each time."""
        sounds = np.r_[0, np.cumsum(self.starts[1:] - self.ends[:-1])]
        edges = np.c_[self.starts, self.ends].ravel()
        return np.asarray(np.interp(times, edges, sounds.repeat(2)))


def find_quiet(timeline: Timeline, heard: Heard) -> Quiet:
    """The pauses that levels show, and those under music that only the aligner hears."""
    levels = timeline.levels
    clear, faint = np.zeros((2, len(levels)), bool)
    for first in range(0, len(levels), BLOCK):
        frames = np.arange(first, min(first + BLOCK, len(levels)))
        phrases = find_phrases(
            levels, max(0, first - AROUND), min(len(levels), first + BLOCK + AROUND)
        )
        for mask, starts, ends in (
            (clear, phrases.starts, phrases.ends),
            (faint, phrases.onsets, phrases.offsets),
        ):
            mask[frames] = starts.searchsorted(frames, "right") > ends.searchsorted(frames, "right")

    for label, least in BLANKS.items():
        blanks = (
            (_changes(heard.blanks > least) * heard.step * FRAME_RATE)
            .astype(np.intp)
            .reshape(-1, 2)
        )
        for start, end in blanks[np.diff(blanks)[:, 0] >= UNHEARD].tolist():
            seconds = timeline.crop(start / FRAME_RATE, end / FRAME_RATE).totals().get(label, 0)
            if seconds > (end - start) / FRAME_RATE / 2:
                clear[start + TAIL : end - LEAD] = faint[start + TAIL : end - LEAD] = False

    changes = _changes(clear)
    starts, ends = np.r_[0, changes, len(levels)].reshape(-1, 2).T
    # Where faint sound fills a pause, a clip's edge goes two thirds of the way through.
    still = np.r_[-1, _changes(faint), len(levels) + 1]
    offsets = still[still.searchsorted(starts)]
    onsets = still[still.searchsorted(ends, side="right") - 1]
    parting = (starts + 2 * ends) // 3
    offsets, onsets = (
        np.where(offsets <= ends, offsets, parting),
        np.where(onsets >= starts, onsets, parting),
    )
    starts[0], ends[-1] = -FRAME_RATE, len(levels) + FRAME_RATE
    offsets[0], onsets[-1] = starts[0], ends[-1]
    return Quiet(*(frames / FRAME_RATE for frames in (starts, ends, offsets, onsets)))


def _changes(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Where each true stretch starts, and then where it stops."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False))
