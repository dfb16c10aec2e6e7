from itertools import pairwise, product

import numpy as np
import pytest

import smd_core as smd
from smd_plugins.smoothers.viterbi import WORD_SECONDS, viterbi


def path_of(blocks, hop=1.0, **options):
    timing = smd.Timing(hop, labels=("noise", "speech", "music"))
    return np.concatenate(list(viterbi(blocks, timing, **options))).tolist()


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("word_cost", [None, 0.2])
def test_it_finds_the_best_of_all_paths(seed, word_cost):
    random = np.random.default_rng(seed)
    chances, switch_cost = random.dirichlet([0.7] * 3, 6), random.uniform(0.2, 2)
    noise, word, labels = 0, 3, np.array([0, 1, 2, 1])

    def cost(path):
        fit = -np.log(np.maximum(chances[range(6), labels[list(path)]], 1e-4)).sum()
        changes = [{a, b} for a, b in pairwise(path) if a != b]
        fit += sum(word_cost if change == {noise, word} else switch_cost for change in changes)
        return fit + path.count(word) * 2 * (switch_cost - (word_cost or 0)) / WORD_SECONDS

    best = min(product(range(4 if word_cost else 3), repeat=6), key=cost)
    assert path_of([chances], switch_cost=switch_cost, word_cost=word_cost) == [*labels[list(best)]]


def test_word_cost_keeps_a_lone_word_but_makes_no_gap_of_a_pause():
    noise, speech = [0.95, 0.05, 0], [0.05, 0.95, 0]
    word = np.repeat([noise, speech, noise], [50, 4, 50], axis=0)
    pause = np.repeat([speech, noise, speech], [50, 4, 50], axis=0)
    assert path_of([word], 0.1) == [0] * 104
    assert path_of([word], 0.1, word_cost=0.1) == [0] * 50 + [1] * 4 + [0] * 50
    assert path_of([pause], 0.1, word_cost=0.1) == [1] * 104


@pytest.mark.parametrize("seed", range(10))
def test_block_sizes_change_nothing_even_when_the_delay_forces_decisions(seed):
    random = np.random.default_rng(seed)
    chances = random.dirichlet([3] * 3, 300)
    blocks = np.split(chances, np.sort(random.integers(0, 300, 40)))
    options = {"switch_cost": 3, "word_cost": 1, "max_delay": 6}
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
