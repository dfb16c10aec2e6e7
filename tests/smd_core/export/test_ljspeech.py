"""The LJ Speech layout, read by the loaders of Coqui TTS and Piper."""

import importlib.util
import runpy
from pathlib import Path

import numpy as np
import pytest
import soundfile

import smd_core as smd

# Each text as the corpus has it, and as a trainer must get it.
TEXTS = {
    '"Come in," she said, "and': '"Come in," she said, "and',
    'sit down."': 'sit down."',
    '"An open quote': '"An open quote',
    "this | or\r\nthat\u2028one": "this or that one",
    "Grüße, \\ it's 'NA'": "Grüße, \\ it's 'NA'",
}
SPEAKERS = ['"Ann" Lee', "Bob|2"]


@pytest.fixture(scope="module")
def coqui():
    """Coqui's formatters. Importing its package would need all that training needs."""
    package = importlib.util.find_spec("TTS") or pytest.skip("needs coqui-tts")
    return runpy.run_path(str(Path(package.origin).parent / "tts/datasets/formatters.py"))


def piper(folder, speakers, tmp_path):
    """The texts, speakers' numbers and numbers of samples that Piper prepares for training."""
    dataset = pytest.importorskip("piper.train.vits.dataset")
    import torch

    data = dataset.VitsDataModule(
        folder / "metadata.csv", tmp_path / "cache", "en-us", tmp_path / "config.json", "voice",
        audio_dir=folder / "wavs", num_speakers=speakers, phoneme_type="text", trim_silence=False,
        validation_split=0, num_test_examples=0,
    )  # fmt: skip
    data.prepare_data()
    data.setup("fit")
    return [
        (one.text.strip(), one.speaker_id, len(torch.load(one.audio_norm_path)))
        for one in data.train_dataset.dataset.utts
    ]


def voices(make_corpus, speakers):
    def columns(recording, clip):
        return {"text": list(TEXTS)[clip], "speaker": SPEAKERS[recording % speakers]}

    return make_corpus(4, len(TEXTS), columns=columns)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("speakers", [1, 2])
@pytest.mark.parametrize("limit", [100, 8])
def test_coqui_and_piper_read_every_clip(
    make_corpus, coqui, speakers, limit, tmp_path, monkeypatch
):
    monkeypatch.setattr("smd_core.export.export_job.FILES_A_FOLDER", limit)
    corpus, out = voices(make_corpus, speakers), tmp_path / "out"
    corpus.export(out, layout="ljspeech", sample_rate=22050)
    expected = [(TEXTS[clip.text], round(clip.frames * 22050 / 8000)) for clip in corpus]
    for formatter, file in (("ljspeech", "metadata.csv"), ("coqui", "coqui.csv")):
        items = coqui[formatter](str(out), file)
        found = [
            (item["text"].strip(), soundfile.info(item["audio_file"]).frames) for item in items
        ]
        assert found == expected
    names = {item["speaker_name"].strip() for item in items}
    assert names == set(['"Ann" Lee', "Bob 2"][:speakers])
    prepared = piper(out, speakers, tmp_path)
    assert [(text, frames) for text, _, frames in prepared] == expected
    numbers = [SPEAKERS.index(clip.speaker) if speakers > 1 else None for clip in corpus]
    assert [number for _, number, _ in prepared] == numbers


def test_coqui_reads_each_split_from_the_top(make_corpus, coqui, tmp_path):
    done = voices(make_corpus, 1).export(
        tmp_path / "out", layout="ljspeech", split="train=.8,dev=.2"
    )
    for split, total in done.splits.items():
        assert len(coqui["coqui"](done.location, f"{split}/coqui.csv")) == total.clips
        assert len(coqui["ljspeech"](f"{done.location}/{split}", "metadata.csv")) == total.clips


def test_clips_become_mono_16_bit_and_need_a_text_and_one_rate(make_corpus, cli, tmp_path):
    texts = [None, " ", "Hi", "Hi"]
    last = {"channels": 2, "bits": 24, "sample_rate": 16000, "frames": 8000, "duration": 0.5}
    corpus = make_corpus(1, 4, last, columns=lambda _, clip: {"text": texts[clip]})
    soundfile.write(list(corpus)[-1].path, np.full((8000, 2), [0.5, 0.25]), 16000, "PCM_24")
    with pytest.raises(smd.UsageError, match="8000 to 16000 Hz; give one"):
        corpus.export(tmp_path / "out", layout="ljspeech")
    words = ["-o", tmp_path / "out", "--layout", "ljspeech", "--sample-rate", 16000]
    assert "2 left out (no text)" in cli("corpus", "export", corpus.folder, *words).stdout
    *_, file = files = sorted((tmp_path / "out/wavs").iterdir())
    infos = [soundfile.info(file) for file in files]
    assert [(i.subtype, i.channels, i.samplerate) for i in infos] == [("PCM_16", 1, 16000)] * 2
    assert set(soundfile.read(file)[0]) == {0.375}
