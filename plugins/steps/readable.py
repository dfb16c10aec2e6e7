"""Reading clips for a step, which goes on without those that are damaged."""

import warnings
from collections.abc import Iterable, Iterator

import smd_core as smd


def readable(
    corpus: smd.Corpus, clips: Iterable[smd.Clip]
) -> Iterator[tuple[smd.Clip, smd.Floats]]:
    """Each clip with its samples. One warning tells of those that cannot be read."""
    errors = []
    for clip in clips:
        try:
            yield from corpus.samples([clip])
        except smd.InputError as error:
            errors.append(error)
    if errors:
        more = f" (and {len(errors) - 1} more of this recording's clips)" if errors[1:] else ""
        warnings.warn(f"not compared with other clips: {errors[0]}{more}", smd.SmdWarning, 1)
