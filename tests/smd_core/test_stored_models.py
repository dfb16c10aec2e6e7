"""Models that a release wrote, and the spans that they gave then. Never write these again."""

from pathlib import Path

import pytest

import smd_core as smd

MODELS = sorted(Path(__file__).parent.glob("models_format_*/*.smd"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_gives_the_spans_that_it_gave(path, sample):
    expected = smd.read_labels(path.with_suffix(".csv"))
    found = smd.segment(sample, path)
    assert [span.label for span in found] == [span.label for span in expected]
    assert [span.end for span in found] == pytest.approx([span.end for span in expected], abs=0.1)
    confidences = [span.confidence for span in expected]
    assert [span.confidence for span in found] == pytest.approx(confidences, abs=0.02)
