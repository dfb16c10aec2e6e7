"""The kernels against a list of every path."""

import numpy as np
import pytest

from smd_core.alignment.lattice import Lattice, score, sum_paths


def every_path(lattice):
    """Each path's weight, the frame at which it enters each state, and where it comes back."""
    entry, stay, sorts, breaks, tolls, openings, is_forced = lattice

    def take_frame(t, state, weight, entries, returns):
        yield from before(t + 1, state, weight * stay[t, sorts[state]], entries, returns)
        if state + 1 < len(sorts):
            weight *= entry[t, sorts[state + 1]]
            yield from before(t + 1, state + 1, weight, [*entries, (t, state + 1)], returns)

    def before(t, state, weight, entries, returns):
        if t == len(entry):
            if not is_forced or state == len(sorts) - 1:
                yield weight, entries, returns
            return
        yield from take_frame(t, state, weight, entries, returns)
        for index in np.flatnonzero(breaks == state):
            yield from away(t + 1, index, weight * tolls[index] * openings[t], entries, returns)

    def away(t, left, weight, entries, returns):
        if t == len(entry):
            yield weight, entries, returns
            return
        yield from away(t + 1, left, weight, entries, returns)
        for index in range(left, len(breaks)):
            back = weight * tolls[index] * openings[t]
            yield from take_frame(t, breaks[index], back, entries, [*returns, index])

    return list(before(0, 0, 1.0, [], []) if is_forced else away(0, 0, 1.0, [], []))


@pytest.mark.parametrize("is_forced", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_sums_are_those_over_every_path(seed, is_forced):
    random = np.random.default_rng(seed)
    entry, stay = random.lognormal(0, 1.5, (2, 6, 3))
    tolls = random.random(3) * (not is_forced)
    sorts, breaks = random.integers(3, size=5), np.array([0, 1, 4])
    lattice = Lattice(entry, stay, sorts, breaks, tolls, random.random(6), is_forced)

    paths = every_path(lattice)
    total = sum(weight for weight, _, _ in paths)
    entries, returns = np.zeros((6, 5)), np.zeros(3)
    for weight, entered, returned in paths:
        for place in entered:
            entries[place] += weight / total
        np.add.at(returns, returned, weight / total)

    assert score(lattice) == pytest.approx(np.log(total))
    np.testing.assert_allclose(sum_paths(lattice).entries, entries, atol=1e-6)
    np.testing.assert_allclose(sum_paths(lattice).returns, returns, atol=1e-9)
