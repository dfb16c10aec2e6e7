"""The likeliest path through the labels, found online."""

import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy.typing import NDArray

import smd_core as smd

# For one cell: the best label just before it, and which labels' paths did not switch from that.
Step = tuple[int, list[bool]]


def viterbi(
    probabilities: Iterable[smd.Floats],
    timing: smd.Timing,
    *,
    switch_cost: Annotated[
        float, Ge(0), "what a change of label costs, in seconds times log probability"
    ] = 1.0,
    max_delay: Annotated[
        float, Gt(0), Le(86400), "seconds of audio after a span's end by which it is final"
    ] = 20.0,
    min_probability: Annotated[
        float, Gt(0), Lt(1), "probabilities are raised to this, so that no one cell rules"
    ] = 1e-4,
) -> Iterator[NDArray[np.intp]]:
    """Choose the labels that fit the probabilities best, at a fixed cost for each change."""
    if max_delay < timing.lag:
        message = (
            f"viterbi.max_delay is {max_delay:g} s, but this pipeline must hear "
            f"{timing.lag:.1f} s past a span's end; spans come that late"
        )
        warnings.warn(message, smd.SmdWarning, stacklevel=1)
    horizon = max(0, int((max_delay - timing.lag) / timing.hop))
    behind: list[float] = []  # how much more each label's path costs than the best one
    best, settled = 0, False
    open_steps: list[Step] = []

    for block in probabilities:
        costs = -np.log(np.maximum(block, min_probability)) * timing.hop
        likeliest = costs.argmin(axis=1)
        run_ends = [*(np.flatnonzero(np.diff(likeliest)) + 1).tolist(), len(block)]
        behind = behind or [0.0] * block.shape[1]
        final: list[int] = []
        cell = 0
        while cell < len(block):
            # Once every rival is a whole switch behind, none gains until it is the likeliest.
            if settled and likeliest[cell] == best:
                run_end = run_ends[bisect_right(run_ends, cell)]
                final += [best] * (run_end - cell)
                cell = run_end
                continue
            open_steps.append((best, [gap < switch_cost for gap in behind]))
            totals = [
                (gap if gap < switch_cost else switch_cost) + cost
                for gap, cost in zip(behind, costs[cell].tolist(), strict=True)
            ]
            lowest = min(totals)
            best = totals.index(lowest)
            behind = [total - lowest for total in totals]
            settled = sum([gap < switch_cost for gap in behind]) <= 1
            if settled or len(open_steps) > horizon:
                count = len(open_steps) if settled else (len(open_steps) + 1) // 2
                final += _trace_back(open_steps, best)[:count]
                del open_steps[:count]
            cell += 1
        yield np.array(final, np.intp)
    yield np.array(_trace_back(open_steps, best), np.intp)


def _trace_back(steps: list[Step], label: int) -> list[int]:
    path = []
    for best_before, stayed in reversed(steps):
        path.append(label)
        if not stayed[label]:
            label = best_before
    return path[::-1]
