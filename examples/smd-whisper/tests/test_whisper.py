"""Runs openai/whisper-tiny, which is downloaded on first use."""

import json
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import smd_whisper
import soundfile
import transformers

import smd_core as smd
from smd_core.testing import check_plugin

TINY = "openai/whisper-tiny"
SAMPLE = Path(__file__).resolve().parents[2] / "sample.opus"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper") / "corpus"
    command = [sys.executable, "-m", "smd_core", "clips", SAMPLE, "-p", "asr", "-o", folder]
    command += ["--measure", "whisper", "--set", f"whisper.model={TINY}"]
    command += [f"--manifest={kind}" for kind in ("kaldi", "nemo", "lhotse", "audiofolder")]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(scope="module")
def clips(corpus):
    return list(smd.Corpus(corpus))


def test_the_corpus_says_what_the_sample_says(clips):
    text = " ".join(clip.text for clip in clips).lower()
    assert "very short radio" in text and "thank you for listening" in text
    assert {(clip.language, clip.sample_rate, clip.channels) for clip in clips} == {
        ("en", 16000, 1)
    }


def test_nemo_gets_the_text(corpus, clips):
    rows = map(json.loads, (corpus / "nemo.jsonl").read_text(encoding="utf-8").splitlines())
    assert [(row["text"], row["lang"]) for row in rows] == [(clip.text, "en") for clip in clips]


@pytest.mark.parametrize("kind", ["lhotse", "kaldi"])
def test_lhotse_loads_audio_and_text(corpus, clips, kind):
    import lhotse

    if kind == "kaldi":
        recordings, supervisions, _ = lhotse.load_kaldi_data_dir(corpus / "kaldi", 16000)
    else:
        recordings = lhotse.load_manifest(corpus / "lhotse/recordings.jsonl")
        supervisions = lhotse.load_manifest(corpus / "lhotse/supervisions.jsonl")
    cuts = lhotse.CutSet.from_manifests(recordings, supervisions)
    for cut, clip in zip(cuts, clips, strict=True):
        assert [(one.text, one.language) for one in cut.supervisions] == [(clip.text, "en")]
        assert np.allclose(cut.load_audio().T, clip.samples(), atol=1e-4)


def test_datasets_loads_audio_and_text(corpus, clips, tmp_path):
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # or it reports the load to its hub
    rows = datasets.load_dataset("audiofolder", data_dir=str(corpus), cache_dir=str(tmp_path))
    for row, clip in zip(rows["train"], clips, strict=True):
        assert (row["text"], row["language"]) == (clip.text, "en")
        assert np.allclose(row["audio"].get_all_samples().data.T, clip.samples(), atol=1e-4)


def test_a_model_in_a_folder_is_loaded_once_and_hears_past_30_seconds(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda _: tmp_path)
    for part in (transformers.WhisperProcessor, transformers.WhisperForConditionalGeneration):
        part.from_pretrained(TINY).save_pretrained(tmp_path / "model")
    samples, rate = soundfile.read(SAMPLE)
    welcome, goodbye = samples[9 * rate : 22 * rate], samples[45 * rate : 55 * rate]
    soundfile.write(tmp_path / "a.wav", np.r_[welcome, np.zeros(12 * rate), goodbye, goodbye], rate)
    (tmp_path / "a.txt").write_text("0\t35\tspeech\n35\t40\tspeech 2\n40\t45\tmusic\n")
    loads = smd_whisper.load.cache_info().misses
    long, short, music = smd.export_clips(
        tmp_path / "a.wav",
        tmp_path / "corpus",
        spans=tmp_path / "a.txt",
        max_duration=60,
        measures=[{"whisper": {"model": str(tmp_path / "model")}}],
        jobs=1,
    )
    assert "radio" in long.text and "listening" in long.text
    assert "silence" in short.text and music.text is None
    assert smd_whisper.load.cache_info().misses == loads + 1


def test_only_a_long_and_sure_clip_keeps_a_language_of_its_own():
    lingala, doubtful = {"ln": 0.7, "en": 0.3}, {"ln": 0.2, "en": 0.8}
    french = {"ln": 0.01, "fr": 0.99}
    chosen = smd_whisper.choose_languages(
        [lingala, doubtful, french, french, lingala, lingala], [12, 12, 2, 8, 12, 12]
    )
    assert chosen == ["ln", "ln", "ln", "fr", "ln", "ln"]


def test_windows_lose_no_sample_and_are_neither_too_long_nor_scraps():
    rng = np.random.default_rng(0)
    for length in [480_000, 480_001, *rng.integers(480_000, 2_000_000, 20)]:
        sound = rng.normal(size=length)
        windows = list(smd_whisper.windows(sound))
        assert np.array_equal(np.concatenate(windows), sound)
        assert all(5 <= len(window) / 16000 <= 30 for window in windows)


def test_an_unknown_language_is_refused(clips):
    with pytest.raises(smd.UsageError, match="no language 'xx'"):
        smd_whisper.whisper(clips[:1], [np.zeros(16000, np.float32)], model=TINY, language="xx")


def test_the_card_names_the_model(corpus, tmp_path):
    smd.Corpus(corpus).export(tmp_path / "out")
    assert TINY in (tmp_path / "out/README.md").read_text(encoding="utf-8")


def test_it_keeps_the_contract():
    check_plugin("whisper", {"model": TINY, "language": "en"})
