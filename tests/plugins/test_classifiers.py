import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import smd_core as smd
from smd_plugins.classifiers.inner_folds import inner_folds
from smd_plugins.classifiers.knn import Knn
from smd_plugins.classifiers.logistic import Logistic
from smd_plugins.classifiers.svm import Svm
from smd_plugins.classifiers.threshold import Threshold

NAMES = np.array(["speech", "music", "noise", "speech+music"])


def blobs(labels, rows=240, seed=0):
    """Overlapping labels of unequal size, in columns of unequal scale; the last is constant."""
    random = np.random.default_rng(seed)
    codes = random.integers(labels + 1, size=rows) % labels
    values = random.standard_normal((rows, 6)) + np.eye(6)[codes]
    return values * [1, 1e3, 1e-3, 5, 1, 0] + [0, 0, 1, -40, 0, 0.1], NAMES[codes]


def decide(classifier, rows, **options):
    return classifier.classes_[classifier.predict_proba(rows, **options).argmax(axis=1)]


def oracle(estimator, rows, labels):
    return make_pipeline(StandardScaler(), estimator).fit(rows, labels)


@pytest.mark.parametrize("labels", [2, 3, 4])
@pytest.mark.parametrize("balanced", [True, False])
def test_logistic_gives_scikit_learns_probabilities(labels, balanced):
    data, unseen = blobs(labels), blobs(labels, seed=1)[0]
    model = LogisticRegression(class_weight="balanced" if balanced else None)
    penalty = {"alpha": 2} if "alpha" in model.get_params() else {"C": 0.5}
    theirs = oracle(model.set_params(**penalty), *data)
    ours = Logistic(c=0.5, balanced=balanced).fit(*data)
    np.testing.assert_allclose(ours.predict_proba(unseen), theirs.predict_proba(unseen), atol=1e-6)


@pytest.mark.parametrize("labels", [2, 3, 4])
def test_svm_gives_scikit_learns_decisions(labels):
    data, unseen = blobs(labels), blobs(labels, 3000, seed=1)[0]
    ours, theirs = Svm(c=10, gamma=2).fit(*data), oracle(SVC(C=10, gamma=2 / 6), *data)
    np.testing.assert_array_equal(decide(ours, unseen), theirs.predict(unseen))
    if labels == 2:
        expected = 1 / (1 + np.exp(-3 * theirs.decision_function(unseen)))
        np.testing.assert_allclose(ours.predict_proba(unseen)[:, 1], expected, atol=1e-5)


def test_svm_tuning_finds_what_a_grid_search_finds():
    (rows, labels), groups = blobs(2, 100), np.arange(100) // 2
    grid = {"C": [0.1, 1, 10, 100], "gamma": np.array([0.01, 0.1, 1, 10]) / 6}
    search = GridSearchCV(
        SVC(),
        grid,
        cv=inner_folds(labels, groups, ""),
        scoring=lambda machine, rows, labels: np.sum(machine.predict(rows) == labels),
    )
    best = oracle(search, rows, labels)[-1].best_params_
    tuned = Svm(tune=True).fit(rows, labels, groups)
    assert (tuned.c_, tuned.gamma_ / 6) == pytest.approx((best["C"], best["gamma"]))


def test_inner_folds_hold_out_whole_recordings():
    labels, groups = blobs(3)[1], np.arange(240) // 20
    folds = inner_folds(labels, groups, "")
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(240))
    assert not any(set(groups[fit]) & set(groups[held]) for fit, held in folds)


def test_an_svm_that_would_take_hours_says_so_first():
    with (
        warnings.catch_warnings(action="error", category=smd.SmdWarning),
        pytest.raises(smd.SmdWarning, match=r"400,000 rows may take [\d.]+ hours.*turn tune off"),
    ):
        Svm(tune=True).fit(*blobs(2, 400_000))


@pytest.mark.parametrize(("labels", "k"), [(2, 2), (2, 5), (4, 3)])
def test_knn_gives_scikit_learns_votes(labels, k):
    data, unseen = blobs(labels), blobs(labels, seed=1)[0]
    expected = oracle(KNeighborsClassifier(k), *data).predict_proba(unseen)
    np.testing.assert_allclose(Knn(k=k).fit(*data).predict_proba(unseen), expected, atol=1e-5)


def test_knn_ties():
    data, unseen = blobs(2), blobs(2, seed=1)[0]
    speech_votes = oracle(KNeighborsClassifier(2), *data).predict_proba(unseen)[:, 1]
    assert 0.5 in speech_votes
    np.testing.assert_array_equal(
        decide(Knn(ties="speech").fit(*data), unseen) == "speech", speech_votes >= 0.5
    )
    nearest = oracle(KNeighborsClassifier(1), *data).predict(unseen)
    np.testing.assert_array_equal(decide(Knn().fit(*data), unseen), nearest)


def test_knn_can_leave_the_columns_unscaled():
    data, unseen = blobs(2), blobs(2, seed=1)[0]
    expected = KNeighborsClassifier(1).fit(*data).predict(unseen)
    np.testing.assert_array_equal(decide(Knn(standardise=False).fit(*data), unseen), expected)
    assert (decide(Knn().fit(*data), unseen) != expected).any()


def test_knn_needs_k_rows():
    with pytest.raises(smd.InputError, match=r"too few rows \(4\)"):
        Knn(k=5).fit(*blobs(2, 4))


@pytest.mark.parametrize("seed", range(8))
def test_no_threshold_is_more_accurate_than_the_trained_one(seed):
    rows, labels = blobs(2, 60, seed)
    values = rows[:, :1].round(1) * (-1) ** seed
    cuts = np.arange(-6.05, 6, 0.1)
    above = np.mean((values > cuts) == (labels == "speech")[:, None], axis=0)
    accuracy = np.mean(decide(Threshold().fit(values, labels), values) == labels)
    assert accuracy == pytest.approx(max(above.max(), 1 - above.min()))


def test_among_equal_thresholds_the_lower_middle_one_wins():
    labels = np.array(["music", "speech"] * 4)  # 0.5, 2.5, 4.5 and 6.5 each get five right
    assert Threshold().fit(np.arange(8.0)[:, None], labels).threshold_ == 2.5


@pytest.mark.parametrize(
    ("column", "side", "expected"),
    [
        ("lef", None, ["music", "music", "speech"]),
        ("mler", None, ["music", "music", "speech"]),
        ("med", None, ["speech", "music", "music"]),
        ("zcr", "below", ["speech", "music", "music"]),
    ],
)
def test_a_given_threshold_needs_no_training(column, side, expected):
    threshold = Threshold(value=0.2, speech=side)
    assert list(decide(threshold, np.array([[0], [0.2], [0.3]]), columns=[column])) == expected


def test_what_a_threshold_cannot_do_is_named():
    rows, labels = blobs(3)
    with pytest.raises(smd.PipelineError, match="one column, but the features give 6"):
        Threshold().fit(rows, labels)
    with pytest.raises(smd.InputError, match="music, noise, speech"):
        Threshold().fit(rows[:, :1], labels)
    with pytest.raises(smd.PipelineError, match="speech: above"):
        Threshold(value=1).predict_proba(rows[:, :1], ["zcr"])


def test_state_is_plain_and_predicting_needs_only_numpy():
    rows, labels = blobs(2)
    fitted = [kind().fit(rows[:, :1], labels) for kind in (Knn, Logistic, Svm, Threshold)]
    assert not any(
        np.asarray(v).dtype.hasobject
        for each in fitted
        for k, v in vars(each).items()
        if k.endswith("_")
    )
    script = """
import pickle, sys, numpy
for classifier in pickle.load(sys.stdin.buffer):
    assert classifier.predict_proba(numpy.zeros((3, 1))).shape == (3, 2)
assert not {"sklearn", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(fitted), check=True)
