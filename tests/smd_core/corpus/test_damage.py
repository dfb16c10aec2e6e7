"""Rules 8 and 9: damage is never read as absence, and a corpus is only data."""

import json
import os
import shutil

import pytest
import soundfile

import smd_core as smd


@pytest.fixture
def kept(project):
    """A corpus of two recordings with a transcript and a removed clip."""
    project.record("in/a.wav")
    project.record("in/b.wav")
    speech, music, *_ = project.clips(measures="snr", manifests="nemo")
    corpus = smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", f"id,text\n{speech.id},hello\n"))
    corpus.remove(music.id)
    return project


def zeroed(path):
    path.write_bytes(bytes(path.stat().st_size))


DAMAGE = [
    lambda path: path.write_bytes(b""),
    lambda path: os.truncate(path, path.stat().st_size - 9),
    zeroed,
]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("folder", ["clips", "manifests"])
def test_damaged_records_are_named_and_made_again(kept, damage, folder):
    before = kept.rows(), kept.audio()
    for file in kept.corpus.glob(f".smd/{folder}/*"):
        damage(file)
    with pytest.warns(smd.SmdWarning, match=rf"{folder}/\w+\.json (is|was) damaged"):
        kept.clips()
    assert (kept.rows(), kept.audio()) == before
    assert len(list(kept.corpus.glob("*/*.flac"))) == 3


def test_a_damaged_record_keeps_its_clips_without_its_source(kept):
    before = kept.audio()
    shutil.rmtree(kept.root / "in")
    for file in kept.corpus.glob(".smd/clips/*"):
        file.write_bytes(b"")
    kept.record("in/c.wav")
    with pytest.warns(smd.SmdWarning, match="made again from manifest.jsonl"):
        kept.clips()
    assert kept.audio().items() > before.items() and kept.rows()[0]["text"] == "hello"


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_additions_stop_the_run_before_anything_is_lost(kept, damage):
    (file,) = kept.corpus.glob(".smd/added/*")
    damage(file)
    before = kept.rows()
    with pytest.raises(smd.InputError, match=f"{file.name} is damaged.* backup"):
        kept.clips()
    assert kept.rows() == before


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_clip_that_is_cut_short_is_named_and_made_again(kept, share):
    before, clip = kept.audio(), next(iter(smd.Corpus(kept.corpus)))
    os.truncate(clip.path, int(share * clip.file_size))
    with pytest.raises(smd.InputError, match=f"{clip.path} is damaged"):
        clip.samples()
    with pytest.warns(smd.SmdWarning, match=f"{clip.path.name} is damaged"):
        kept.clips()
    assert kept.audio() == before


def test_an_edited_clip_is_no_damage(kept, recwarn):
    clip = next(iter(smd.Corpus(kept.corpus)))
    soundfile.write(clip.path, clip.samples()[:8000] / 4, 16000)
    edited = kept.audio()
    kept.clips()
    assert kept.audio() == edited and kept.rows()[0]["file_size"] == len(edited[clip.id])
    assert not recwarn and kept.clips().skipped == 2


def test_an_emptied_manifest_is_no_empty_corpus(kept):
    (kept.corpus / "manifest.jsonl").write_bytes(b"")
    with pytest.warns(smd.SmdWarning, match="manifest.jsonl is empty, but the corpus has clips"):
        smd.Corpus(kept.corpus)
    assert len(kept.clips()) == len(kept.rows()) == 3


@pytest.mark.parametrize("way", ["../secret.flac", "absolute", "link", "folder link"])
def test_no_path_in_a_corpus_reads_or_deletes_a_file_outside_it(kept, way):
    clip = next(iter(smd.Corpus(kept.corpus)))
    secret = shutil.copy(clip.path, kept.root / "secret.flac")
    if way == "link":
        clip.path.unlink()
        (kept.corpus / clip.file).symlink_to(secret)
    elif way == "folder link":
        secret = (kept.corpus / "speech").rename(kept.root / "outside") / clip.file.split("/")[1]
        (kept.corpus / "speech").symlink_to(secret.parent)
    else:
        for file in [kept.corpus / "manifest.jsonl", *kept.corpus.glob(".smd/clips/*")]:
            path = str(secret) if way == "absolute" else way
            file.write_text(file.read_text().replace(clip.file, path))
    corpus = smd.Corpus(kept.corpus)
    for attempt in (next(iter(corpus)).samples, lambda: corpus.remove(clip.id), kept.clips):
        with pytest.raises(smd.InputError, match="leads outside"):
            attempt()
    assert secret.exists()


@pytest.mark.parametrize("name", [".smd/added", ".smd/clips", "recipe.yaml", "manifest.jsonl"])
def test_a_link_in_place_of_smds_own_files_is_refused(kept, name):
    (kept.corpus / name).symlink_to((kept.corpus / name).rename(kept.root / "outside"))
    with pytest.raises(smd.InputError, match="leads outside"):
        kept.clips()


def test_offsets_read_only_a_source_with_the_digest(project):
    project.record("in/a.wav")
    project.clips(layout="offsets")
    rows = [row | {"source": str(project.record("secret.wav"))} for row in project.rows()]
    project.write("corpus/manifest.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    with pytest.raises(smd.InputError, match="no longer holds the recording"):
        next(iter(smd.Corpus(project.corpus))).samples()


def test_a_removal_that_is_stopped_costs_no_other_clip_of_its_tar_file(project, monkeypatch):
    source = project.record("in/a.wav")
    speech, music = project.clips(layout="tar")
    samples, replace = music.samples(), os.replace
    source.unlink()

    def stop_at_the_tar_file(old, new):
        if str(new).endswith(".tar"):
            raise KeyboardInterrupt
        replace(old, new)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", stop_at_the_tar_file)
        smd.Corpus(project.corpus).remove(speech.id)
    smd.Corpus(project.corpus).remove(speech.id)
    (left,) = smd.Corpus(project.corpus)
    assert (left.samples() == samples).all() and list(project.corpus.glob("tar/*")) == [left.path]


def test_missing_additions_are_taken_back_from_the_manifest(kept):
    corpus = smd.Corpus(kept.corpus)
    corpus.add(kept.write("t.csv", "label,mood\nspeech,calm\n"), on="label")
    before = kept.rows()
    shutil.rmtree(kept.corpus / ".smd/added")
    with pytest.warns(smd.SmdWarning, match="2 of the files in .*added are missing"):
        kept.clips()
    assert kept.rows() == before and corpus.restore() == 1


def test_a_folder_without_its_records_and_an_export_are_left_alone(kept):
    smd.Corpus(kept.corpus).export(kept.root / "v1")
    shutil.rmtree(kept.corpus / ".smd")
    before = kept.stamps()
    with pytest.raises(smd.UsageError, match=r"not the hidden folder \.smd"):
        kept.clips()
    with pytest.raises(smd.UsageError, match="is an export"):
        smd.export_clips(kept.root / "in", kept.root / "v1")
    assert kept.stamps() == before
