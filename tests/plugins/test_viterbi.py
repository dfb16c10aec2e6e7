from itertools import product

import numpy as np
import pytest

import smd_core as smd
from smd_plugins.smoothers.viterbi import viterbi


def path_of(blocks, hop=1.0, **options):
    return np.concatenate(list(viterbi(blocks, smd.Timing(hop), **options))).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_it_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    chances, switch_cost = random.dirichlet([0.7] * 3, 7), random.uniform(0, 2)

    def cost(path):
        fit = -np.log(np.maximum(chances[range(7), path], 1e-4)).sum()
        return fit + switch_cost * np.count_nonzero(np.diff(path))

    best = min(product(range(3), repeat=7), key=cost)
    assert cost(path_of([chances], switch_cost=switch_cost)) == pytest.approx(cost(best))


@pytest.mark.parametrize("seed", range(10))
def test_block_sizes_change_nothing_even_when_the_delay_forces_decisions(seed):
    random = np.random.default_rng(seed)
    chances = random.dirichlet([3] * 3, 300)
    blocks = np.split(chances, np.sort(random.integers(0, 300, 40)))
    options = {"switch_cost": 3, "max_delay": 6}
    assert path_of(blocks, **options) == path_of([chances], **options)


@pytest.mark.parametrize("hop", [0.02, 0.1, 0.5])
@pytest.mark.parametrize(("seconds", "survives"), [(0.5, False), (1.5, True)])
def test_switch_cost_means_the_same_at_any_hop(hop, seconds, survives):
    # Two switches cost 2; the burst gains ln(9) = 2.2 a second.
    counts = [round(duration / hop) for duration in (5, seconds, 5)]
    chances = np.repeat([[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]], counts, axis=0)
    assert (1 in path_of([chances], hop)) == survives


def test_a_probability_of_zero_does_not_force_a_switch():
    chances = np.repeat([[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]], [20, 1, 20], axis=0)
    assert path_of([chances], 0.1) == [0] * 41


def test_an_endless_tie_is_decided_within_max_delay():
    labelled = 0

    def ties():
        for given in range(200):
            assert given - labelled <= 8
            yield np.array([[0.5, 0.5]])

    for indices in viterbi(ties(), smd.Timing(1.0, lag=2.0), max_delay=10):
        labelled += len(indices)
    assert labelled == 200


def test_a_delay_that_cannot_be_kept_is_reported():
    with pytest.warns(smd.SmdWarning, match="must hear 6.0 s past"):
        list(viterbi([np.eye(2)], smd.Timing(1.0, lag=6.0), max_delay=2))
