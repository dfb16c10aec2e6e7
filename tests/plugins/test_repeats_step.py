"""The step `repeats` on real corpora, as they grow, shrink and get damaged."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import smd_core as smd
from smd_plugins.steps.repeats import step

RATE = 16000


@pytest.fixture(scope="module")
def inputs(sample_at_16k, tmp_path_factory):
    """A show, a quiet rerun of its last ten seconds in another codec, and other words."""
    folder, samples = tmp_path_factory.mktemp("inputs"), sample_at_16k
    soundfile.write(folder / "show.flac", samples[9 * RATE : 22 * RATE], RATE)
    soundfile.write(folder / "rerun.mp3", samples[12 * RATE + 77 : 22 * RATE] / 8, RATE)
    soundfile.write(folder / "other.flac", samples[46 * RATE : 55 * RATE], RATE)
    return folder


def cut(files, folder, **options):
    smd.export_clips(files, folder, "asr", jobs=1, **options)
    return by_source(folder)


def by_source(folder):
    return {clip.recording.split("_")[0]: clip for clip in smd.Corpus(folder)}


@pytest.fixture(scope="module")
def built(inputs, tmp_path_factory):
    cut(inputs, folder := tmp_path_factory.mktemp("built") / "corpus")
    return folder


@pytest.fixture
def corpus(built, tmp_path):
    return smd.Corpus(shutil.copytree(built, tmp_path / "corpus"))


def verdicts(clips):
    names = {clip.id: name for name, clip in clips.items()}
    return {name: names.get(clip["repeat_of"], clip["repeat_of"]) for name, clip in clips.items()}


@pytest.mark.parametrize("layout", ["files", "tar", "offsets"])
def test_the_shorter_copy_is_the_repeat_in_every_layout(inputs, tmp_path, layout):
    clips = cut(inputs, tmp_path / "corpus", layout=layout)
    assert verdicts(clips) == {"show": None, "rerun": "show", "other": None}
    assert clips["show"]["sound_group"] == clips["rerun"]["sound_group"] is not None
    assert clips["other"]["sound_group"] is None


def test_only_new_clips_are_read_and_an_original_stays_one(inputs, tmp_path, monkeypatch):
    cut([inputs / "rerun.mp3", inputs / "other.flac"], tmp_path / "corpus")
    heard, readable = [], step.readable
    monkeypatch.setattr(step, "readable", lambda *asked: heard.extend(asked[1]) or readable(*asked))
    clips = cut(inputs, tmp_path / "corpus")
    assert verdicts(clips) == {"show": "rerun", "rerun": None, "other": None}
    assert len(heard) == 1


@pytest.mark.parametrize("options", [{}, {"audio_format": "mp3"}, {"layout": "offsets"}])
def test_clips_heard_as_they_are_cut_give_the_library_that_stored_ones_do(
    inputs, tmp_path, monkeypatch, options
):
    def library(folder):
        files = (path for path in smd.Corpus(folder).cache("repeats").rglob("*") if path.is_file())
        return {path.name: path.read_bytes() for path in files if path.name != step.FILE}

    options = {"labels": ["speech"], "loudness": -23, "jobs": 1, **options}
    smd.export_clips(inputs, tmp_path / "later", **options)
    smd.Corpus(tmp_path / "later").add(steps="repeats")
    monkeypatch.delattr(smd.Corpus, "samples")
    smd.export_clips(inputs, tmp_path / "at once", steps=["repeats"], **options)
    assert any(library(tmp_path / "later").values())
    assert library(tmp_path / "at once") == library(tmp_path / "later")


def test_a_repeat_takes_the_place_of_its_removed_original(corpus):
    corpus.remove(by_source(corpus.folder)["show"].id)
    clips = by_source(corpus.folder)
    assert verdicts(clips) == {"rerun": None, "other": None}
    assert clips["rerun"]["sound_group"] is None


def test_a_recording_that_is_cut_anew_does_not_repeat_its_former_clips(inputs, tmp_path):
    cut(inputs / "show.flac", tmp_path / "corpus")
    cut(inputs / "show.flac", tmp_path / "corpus", max_duration=5, replace=True)
    clips = list(smd.Corpus(tmp_path / "corpus"))
    assert len(clips) > 2
    assert {(clip["repeat_of"], clip["sound_group"]) for clip in clips} == {(None, None)}


def test_a_repeat_within_one_recording_is_found(inputs, tmp_path):
    show = soundfile.read(inputs / "show.flac")[0]
    soundfile.write(tmp_path / "twice.flac", np.r_[show, np.zeros(50_001), show / 2], RATE)
    cut(tmp_path / "twice.flac", tmp_path / "corpus")
    first, second = smd.Corpus(tmp_path / "corpus")
    assert (first["repeat_of"], second["repeat_of"]) == (None, first.id)


@pytest.mark.parametrize("pattern", ["*.sqlite", "*.keys", "words"])
def test_a_damaged_cache_is_made_again(corpus, pattern):
    expected = step.repeats(corpus, list(corpus.recordings()))
    [file] = corpus.cache("repeats").glob(pattern)
    file.write_bytes(b"damage" * 50)
    with pytest.warns(smd.SmdWarning, match="so the clips are read again"):
        assert step.repeats(corpus) == expected


def test_an_unreadable_clip_is_named_and_tried_again(corpus):
    shutil.rmtree(corpus.cache("repeats"))
    clips = by_source(corpus.folder)
    sound = clips["rerun"].path.read_bytes()
    clips["rerun"].path.write_bytes(bytes(len(sound)))
    with pytest.warns(smd.SmdWarning, match=f"not compared.*{clips['rerun'].id}"):
        assert clips["rerun"].id not in step.repeats(corpus)
    clips["rerun"].path.write_bytes(sound)
    assert step.repeats(corpus)[clips["rerun"].id]["repeat_of"] == clips["show"].id


def test_the_archive_loses_its_repeats_and_little_else(shared, ffmpeg, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(shared / "bench")
    import archive

    (talk := tmp_path / "talk").mkdir()
    for name in ("bulletin", "interview", "podcast"):
        (talk / f"{name}.opus").symlink_to(shared / "data" / "talk" / f"{name}.opus")
    monkeypatch.setattr(archive, "SECONDS", 110)
    archive.build(tmp_path, talk, [shared / "data" / "books" / "audio" / "french.opus"])
    cut(tmp_path / "audio", tmp_path / "corpus")
    smd.Corpus(tmp_path / "corpus").export(tmp_path / "export", split={"train": 0.6, "test": 0.4})
    figures = archive.score_archive(tmp_path, tmp_path / "corpus", tmp_path / "export")
    assert figures["left"] <= 2 and figures["leak"] <= 1, json.dumps(figures)
    assert figures["lost"] <= 10  # it is a small archive, with more repeats than the whole one
