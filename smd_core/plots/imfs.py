"""A waveform above its intrinsic mode functions, or above their amplitudes or frequencies."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smd_core.audio.blocks import Floats
from smd_core.errors import UsageError, unknown
from smd_core.plots.request import EMD_RATE, MOST_PANELS, Request
from smd_core.plots.style import INK, title

MEASURES = {
    "signal": "Amplitude (share of the excerpt's peak)",
    "amplitude": "Instantaneous amplitude (share of the excerpt's peak), and its mean per 0.5 s",
    "frequency": "Instantaneous frequency (Hz), and its mean per 0.5 s",
}
MEAN_SAMPLES = EMD_RATE // 2  # the frame length of the features LF-MIF and LF-MIA
MOST_POINTS = 4000


def draw(
    figure: Figure,
    request: Request,
    *,
    start: float = 0,
    duration: float = 15,
    imfs: Sequence[int] = range(1, 7),
    part: str = "signal",
) -> None:
    if part not in MEASURES:
        raise UsageError(unknown("part", part, MEASURES))
    if not imfs or not all(1 <= number <= MOST_PANELS for number in imfs):
        raise UsageError(f"choose IMFs by their numbers, from 1 to {MOST_PANELS}")
    excerpts = request.excerpts(start, duration)
    figure.set_size_inches(4 + 4 * len(excerpts), 1.5 + 0.8 * len(imfs))
    grid = figure.subplots(len(imfs) + 1, len(excerpts), sharex="col", sharey="row", squeeze=False)
    highest = dict.fromkeys(imfs, 0.0)
    for (top, *below), excerpt in zip(grid.T, excerpts, strict=True):
        title(top, excerpt.name)
        _trace(top, excerpt.times, excerpt.samples / (np.abs(excerpt.samples).max() or 1), "gray")
        rows = excerpt.imfs(part, max(imfs))
        for axes, number in zip(below, imfs, strict=True):
            values = rows[number - 1]
            _trace(axes, excerpt.times, values, INK if part == "signal" else "lightgray")
            if part != "signal":
                highest[number] = max(highest[number], *_means(axes, excerpt.times, values))
                axes.set_ylim(0, 1.5 * highest[number] or 1)  # fits the means; spikes are cut off
        below[-1].set(xlabel="Time (s)", xlim=excerpt.times[[0, -1]])
    for axes, name in zip(grid[:, 0], ["Signal", *(f"IMF {n}" for n in imfs)], strict=True):
        axes.set_ylabel(name)
    figure.align_ylabels()
    figure.supylabel(MEASURES[part], fontsize="medium")


def _trace(axes: Axes, times: Floats, values: Floats, colour: str) -> None:
    """Draw only the extremes of each short stretch. It looks the same, and keeps files small."""
    starts = np.arange(0, len(values), -(-len(values) // MOST_POINTS))
    extremes = [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
    axes.plot(times[starts].repeat(2), np.column_stack(extremes).ravel(), color=colour, lw=0.5)


def _means(axes: Axes, times: Floats, values: Floats) -> list[float]:
    """Draw the mean of each frame, and return the means."""
    cuts = range(MEAN_SAMPLES, len(values), MEAN_SAMPLES)
    centres, means = ([part.mean() for part in np.split(each, cuts)] for each in (times, values))
    axes.plot(centres, means, color=INK, lw=1.2, marker=".", markersize=3)
    return means
