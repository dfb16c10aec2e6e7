"""The papers' shipped pipelines, and the experiments that reproduce the papers."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest

import smd_core as smd
import smd_pipelines

SHIPPED = Path(smd_pipelines.__file__).parent
NAMES = ["lef", "mler", "med", "emdcc", "lf-mif", "lf-mia", "htia-mfcc", "htif-mfcc"]


@pytest.fixture(scope="module")
def papers():
    path = Path(__file__).parents[2] / "benchmarks" / "papers.py"
    spec = importlib.util.spec_from_file_location("papers_benchmark", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("name", NAMES)
def test_the_model_is_small_and_is_its_yaml_file_trained(name):
    model = smd.load(name)
    assert model.labels == ("music", "speech")
    assert model.pipeline.plain() == smd.load(SHIPPED / f"{name}.yaml").pipeline.plain()
    assert (SHIPPED / f"{name}.smd").stat().st_size <= 600_000


@pytest.mark.parametrize("name", NAMES)
def test_most_of_the_samples_speech_and_music_is_found(name, sample):
    truth = smd.read_labels(sample.with_suffix(".truth.txt"))
    found = smd.segment(sample, name)
    for label in ("speech", "music"):
        true = [span for span in truth if span.label == label]
        overlaps = [
            max(0, min(ours.end, span.end) - max(ours.start, span.start))
            for span in true
            for ours in found
            if ours.label == label
        ]
        assert sum(overlaps) > 0.5 * sum(span.duration for span in true), label


def test_no_clip_is_on_both_sides_of_a_split(papers):
    groups = np.arange(120) // 3
    labels = np.where(groups < 16, "speech", "music")
    runs = papers.splits(smd.Examples(np.zeros((120, 1)), labels, groups, ("x",)), 0.25)
    assert len({tuple(test.groups) for _, test in runs}) == 10
    for train, test in runs:
        assert not set(train.groups) & set(test.groups)
        assert (len(test.labels), np.sum(test.labels == "speech")) == (30, 12)


@pytest.mark.parametrize(
    ("window", "published"), [(1, [88.8, 94.0, 93.5]), (2.5, [91.7, 95.5, 95.8])]
)
def test_the_energy_features_score_as_published(papers, shared, window, published):
    clips = papers.find_clips(shared / "data" / "scheirer_slaney")
    features = papers.Corpus("S&S", clips, None, 1).extract(papers.ENERGY, 16000, window)
    runs = [papers.splits(examples, 0.3) for examples in features.values()]
    ours = [papers.scores(each, {"classifier": "threshold"})[:, 2].mean() for each in runs]
    assert ours == pytest.approx(published, abs=1.5)
