"""Runs facebook/wav2vec2-base-960h, which is downloaded on first use."""

import json
import string
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import smd_ctc
import soundfile
import soxr
import transformers

import smd_core as smd
from smd_core.testing import check_plugin

SAMPLE = Path(__file__).resolve().parents[2] / "sample.opus"


def letters(aligner, rows):
    return "".join(aligner.alphabet[best - 1] for best, _ in groupby(rows.argmax(axis=1)) if best)


def test_it_hears_the_letters_when_they_are_spoken():
    aligner = smd_ctc.Ctc()
    assert (aligner.alphabet, aligner.step) == (string.ascii_lowercase, 0.02)
    samples, rate = soundfile.read(SAMPLE, dtype="float32")
    speech = soxr.resample(samples[round(8.8 * rate) : 12 * rate], rate, aligner.sample_rate)
    rows = aligner.hear(np.pad(speech, (2 * aligner.sample_rate, 0)))
    assert letters(aligner, rows).startswith("welcometoaveryshortradio")
    assert np.flatnonzero(rows.argmax(axis=1))[0] * aligner.step == pytest.approx(2, abs=0.15)


def test_it_keeps_the_contract():
    check_plugin("ctc")


@pytest.fixture
def other_family(tmp_path):
    """A folder with an untrained model that hears spectra, and has tokens of several letters."""
    tokens = ["[PAD]", "|", "É", "é", "ch", "'"]
    (tmp_path / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    config = transformers.Wav2Vec2BertConfig(
        vocab_size=12, hidden_size=16, intermediate_size=16, num_hidden_layers=1,
        num_attention_heads=2, add_adapter=True,
    )  # fmt: skip
    transformers.Wav2Vec2BertForCTC(config).save_pretrained(tmp_path)
    transformers.SeamlessM4TFeatureExtractor().save_pretrained(tmp_path)
    tokenizer = transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json", pad_token="[PAD]")
    tokenizer.save_pretrained(tmp_path)
    return str(tmp_path)


def test_another_family_of_models(other_family, monkeypatch):
    check_plugin("ctc", {"model": other_family})
    aligner = smd_ctc.Ctc(model=other_family)
    assert (aligner.alphabet, aligner.step) == ("ché", 0.02)  # two rows for each 40 ms
    monkeypatch.setattr(smd_ctc, "probabilities", lambda *_: np.eye(12)[[4, 2, 1, 5, 3]])
    assert letters(aligner, aligner.hear(np.zeros(3200, np.float32))) == "chéé"


def test_it_finds_the_sample_s_sentences_where_the_built_in_aligner_does():
    own, built_in = (
        smd.align(SAMPLE, SAMPLE.with_suffix(".txt"), aligner=a) for a in ("ctc", "auto")
    )
    assert [span.text for span in own] == [span.text for span in built_in]
    times = [[(span.start, span.end) for span in spans] for spans in (own, built_in)]
    np.testing.assert_allclose(*times, atol=0.3)
