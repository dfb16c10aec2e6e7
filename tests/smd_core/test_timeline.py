"""A timeline's operations, and the tape that is made with it."""

import numpy as np
import pytest
import soundfile

import smd_core as smd
from smd_core.api import taped

SAMPLE = "examples/sample.opus"
SPANS = (smd.Span(0, 2, "speech", 0.9), smd.Span(2, 5, "music", 0.8), smd.Span(7, 9, "speech"))


@pytest.fixture(scope="module")
def labelled():
    return smd.segment(SAMPLE)


def test_crop_keeps_times_and_excerpt_counts_from_its_start():
    timeline = smd.Timeline(SPANS, levels=np.repeat(np.arange(9, dtype=np.int8), 100))
    assert list(timeline.crop(1, 7)) == [smd.Span(1, 2, "speech", 0.9), SPANS[1]]
    excerpt = timeline.excerpt(4, 8)
    assert list(excerpt) == [smd.Span(0, 1, "music", 0.8), smd.Span(3, 4, "speech")]
    assert excerpt.levels[[0, -1]].tolist() == [4, 7]


@pytest.mark.parametrize("seed", range(10))
def test_without_leaves_exactly_the_other_moments(seed):
    rng = np.random.default_rng(seed)
    holes = [(start, start + rng.uniform(0, 2)) for start in rng.uniform(-1, 9, 4)]
    left = smd.Timeline(SPANS).without(holes)
    for time in rng.uniform(0, 9, 200):
        labels = [span.label for span in SPANS if span.start <= time < span.end]
        expected = [] if any(start <= time < end for start, end in holes) else labels
        assert [span.label for span in left if span.start <= time < span.end] == expected


def test_a_span_s_confidence_is_the_mean_of_its_probabilities(labelled):
    for span in (span for span in labelled if span.label != "silence" and span.duration > 3):
        values = labelled.probabilities.of(span.label, span.start, span.end)
        assert values.mean() == pytest.approx(span.confidence, abs=0.02)
    assert not labelled.probabilities.of("applause", 0, 1).any()


def test_an_excerpt_has_the_probabilities_of_its_stretch(labelled):
    part = labelled.excerpt(3.07, 20.07).probabilities.of("speech", 0, 17)
    assert part.tolist() == labelled.probabilities.of("speech", 3.07, 20.07).tolist()


@pytest.mark.parametrize(("pipeline", "seconds"), [("default", 140.013), ("lf-mif", 6.3)])
def test_the_tape_holds_every_sample_however_quiet(tmp_path, pipeline, seconds):
    model = smd.load(pipeline)
    rate = model.pipeline.sample_rate
    samples = np.random.default_rng(0).normal(0, 1e-6, round(seconds * rate)).astype(np.float32)
    soundfile.write(path := tmp_path / "a.wav", samples, rate, "FLOAT")
    with taped(path, model, scratch=tmp_path, jobs=2, chunk_seconds=2) as (timeline, tape):
        assert np.array_equal(tape.read(), samples)
        assert timeline.duration == pytest.approx(tape.duration)
    assert list(tmp_path.iterdir()) == [path]


def test_given_spans_need_no_trained_model(labelled):
    untrained = smd.load({"features": ["lef"], "classifier": "svm"})
    with taped(SAMPLE, untrained, spans=SPANS) as (timeline, tape):
        assert (timeline.spans, timeline.probabilities) == (SPANS, None)
        assert tape.duration == pytest.approx(labelled.duration)
