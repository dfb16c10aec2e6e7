"""The Hilbert spectrum: the energy of all IMFs at each time and instantaneous frequency."""

import numpy as np
from matplotlib.figure import Figure

from smd_core.plots.request import EMD_RATE, Request
from smd_core.plots.style import panels, title

IMFS = 10
TIME_CELLS, FREQUENCY_CELLS, RANGE_DB = 600, 200, 60


def draw(figure: Figure, request: Request, *, start: float = 0, duration: float = 15) -> None:
    excerpts = request.excerpts(start, duration)
    all_axes = panels(figure, len(excerpts), 8 if len(excerpts) == 1 else 5.5, 3.6)
    for axes, excerpt in zip(all_axes, excerpts, strict=True):
        times, bounds = excerpt.times, (excerpt.times[0], excerpt.times[-1])
        energy, *_ = np.histogram2d(
            excerpt.imfs("frequency", IMFS).ravel(),
            np.tile(times, IMFS),
            bins=(FREQUENCY_CELLS, min(TIME_CELLS, len(times))),
            range=((0, EMD_RATE / 2), bounds),
            weights=excerpt.imfs("amplitude", IMFS).ravel() ** 2,
        )
        decibels = 10 * np.log10(np.maximum(energy / (energy.max() or 1), 10 ** (-RANGE_DB / 10)))
        image = axes.imshow(
            decibels,
            extent=(*bounds, 0, EMD_RATE / 2),
            origin="lower",
            aspect="auto",
            cmap="magma",
            vmin=-RANGE_DB,
            vmax=0,
        )
        axes.set(xlabel="Time (s)", ylabel="Instantaneous frequency (Hz)")
        title(axes, excerpt.name)
    figure.colorbar(image, ax=all_axes, label="Energy (dB from the highest)", pad=0.02)
