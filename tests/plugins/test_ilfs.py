import json

import numpy as np
import pytest

import smd_core as smd
from smd_plugins.selectors.ilfs import Ilfs


def separable(rows=80, columns=12):
    values = np.random.default_rng(0).standard_normal((rows, columns))
    labels = np.array(["music", "speech"]).repeat(rows // 2)
    return values + 8 * (labels == "speech")[:, None], labels


@pytest.mark.parametrize("case", ["120x30", "200x60", "edge_40x11"])
def test_agrees_with_the_original_routine(shared, case):
    reference = json.loads((shared / f"methods/ilfs_reference/case_{case}.json").read_text())
    rows, expected = np.array(reference["X"]), np.array(reference["weights"])
    ilfs = Ilfs(keep=rows.shape[1], tokens=reference["T"])
    ilfs.fit(rows, np.array(reference["y"]).astype(str))
    np.testing.assert_allclose(ilfs.weights_, expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(expected[ilfs.kept_], expected[reference["ranking"]], atol=1e-8)


def test_keeps_the_heaviest_columns_and_never_a_constant_first():
    rows, labels = separable()
    rows[:, 0] = 0.1
    ilfs = Ilfs(keep=3).fit(rows, labels)
    assert ilfs.weights_[0] == 0
    assert list(ilfs.weights_[ilfs.kept_]) == sorted(ilfs.weights_, reverse=True)[:3]
    np.testing.assert_array_equal(ilfs.transform(rows), rows[:, ilfs.kept_])


def test_constant_columns_keep_their_order():
    ilfs = Ilfs(keep=9).fit(np.ones((6, 4)), np.array(list("aaabbb")))
    assert (list(ilfs.weights_), list(ilfs.kept_)) == ([0] * 4, [0, 1, 2, 3])


def test_validation_takes_the_smallest_count_that_is_best():
    rows, labels = separable()
    assert len(Ilfs().fit(rows, labels, np.arange(80) // 4).kept_) == 2
    rows -= 6.8 * (labels == "speech")[:, None]  # now no two columns are enough
    assert len(Ilfs().fit(rows, labels, np.arange(80) // 4).kept_) > 2


def test_too_little_data_is_named():
    rows, labels = separable()
    with pytest.raises(smd.InputError, match="40 of music, 1 of speech"):
        Ilfs(keep=2).fit(rows[:41], labels[:41])
    with pytest.raises(smd.InputError, match=r"too few recordings of music .* number to keep"):
        Ilfs().fit(rows, labels, np.arange(80) // 40)
