"""Reading clips for a step, which goes on without those that are damaged."""

import warnings
from collections.abc import Callable, Iterable, Iterator

import numpy as np

import smd_core as smd

Sketcher = Callable[[smd.Clip, smd.Floats], np.ndarray]


def readable(
    corpus: smd.Corpus, clips: Iterable[smd.Clip], sketcher: Sketcher
) -> Iterator[tuple[smd.Clip, np.ndarray]]:
    """Each clip with its sketch. One warning tells of those that cannot be read."""
    errors = []
    for clip in clips:
        try:
            yield clip, corpus.sketch(sketcher, clip)
        except smd.InputError as error:
            errors.append(error)
    if errors:
        more = f" (and {len(errors) - 1} more of this recording's clips)" if errors[1:] else ""
        warnings.warn(f"not compared with other clips: {errors[0]}{more}", smd.SmdWarning, 1)
