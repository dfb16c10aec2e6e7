"""What happens to the files in an output folder when a batch runs again."""

import errno
import itertools
import json
import os
import shutil

import pytest

import smd_core as smd
from smd_core.batch.labelling import Labelling
from smd_core.batch.running import Batch


def clips(shop, inputs="in", folder="out", **options):
    return smd.export_clips(shop.root / inputs, shop.root / folder, shop.pipeline, **options)


def segment(shop, inputs="in", formats=("audacity",)):
    task = Labelling(smd.load(shop.pipeline), None, formats)
    return Batch().run(task, shop.root / inputs, shop.root / "out")


def sources(shop, folder="out"):
    lines = (shop.root / folder / "manifest.jsonl").read_text().splitlines()
    return [os.path.relpath(json.loads(line)["source"], shop.root) for line in lines]


def test_what_is_done_is_skipped_and_what_is_missing_is_redone(shop):
    shop.record("in/a.wav")
    first, second = clips(shop)
    whole, inode = shop.files("out"), first.path.stat().st_ino
    assert clips(shop).skipped == 1
    for lose in (second.path.unlink, lambda: second.path.write_bytes(b"")):
        lose()
        assert clips(shop).skipped == 0
        assert shop.files("out") == whole
    assert first.path.stat().st_ino == inode


@pytest.mark.parametrize("change", ["source", "pipeline", "option"])
def test_a_change_is_redone_with_nothing_stale(shop, change):
    shop.record("in/a.wav", seconds=12)
    clips(shop, max_duration=2)
    before = shop.files("out")
    options = {"labels": "music"} if change == "option" else {"max_duration": 2}
    if change == "source":
        shop.record("in/a.wav", seconds=4)
    if change == "pipeline":
        shop.pipeline.write_text("features: [med]\nclassifier: {threshold: {value: 1000}}\n")
    clips(shop, **options)
    clips(shop, folder="fresh", **options)
    assert shop.files("out") == shop.files("fresh") != before


class Killed(BaseException):
    pass


@pytest.mark.parametrize("trouble", [Killed(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("before", [None, {"max_duration": 2}, {"audio_format": "wav"}])
@pytest.mark.parametrize("back", [False, True])
def test_a_run_stopped_at_any_step_is_mended_by_the_next(shop, monkeypatch, trouble, before, back):
    shop.record("in/a.wav")
    stopped = {"labels": "speech"}
    last = (before or {}) if back else stopped
    clips(shop, folder="fresh", **last)
    for step in itertools.count():
        shutil.rmtree(shop.root / "out", ignore_errors=True)
        if before:
            clips(shop, **before)
        calls = itertools.count(-step)

        def failing(function, calls=calls):
            def call(path, *arguments, **options):
                is_staged = "run-" in str(path) or "dir_fd" in options
                if (arguments or not is_staged) and next(calls) >= 0:
                    raise trouble
                return function(path, *arguments, **options)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing(os.replace))
            if isinstance(trouble, Killed):
                patch.setattr(os, "unlink", failing(os.unlink))
                patch.setattr(os, "rmdir", failing(os.rmdir))
            try:
                clips(shop, **stopped)
                break
            except (Killed, smd.BatchError):
                pass
        clips(shop, **last)
        assert shop.files("out") == shop.files("fresh"), step
    assert step >= 4


def test_other_inputs_add_to_a_corpus(shop):
    shop.record("b/01.wav", "a/01.wav")
    clips(shop, "b")
    shutil.rmtree(shop.root / "b")
    clips(shop, "a")
    assert sources(shop) == ["a/01.wav"] * 2 + ["b/01.wav"] * 2


def test_a_corpus_and_its_sources_may_move(shop):
    shop.record("in/a.wav")
    ids = [clip.id for clip in clips(shop, manifests="lhotse")]
    (shop.root / "in").rename(shop.root / "disk")
    (shop.root / "out").rename(shop.root / "moved")
    again = clips(shop, "disk", "moved")
    assert again.skipped == 1 and [clip.id for clip in again] == ids
    assert sources(shop, "moved") == ["disk/a.wav"] * 2
    assert b"/moved/speech/" in shop.files("moved")["lhotse/recordings.jsonl"]
    shop.record("in/a.wav", seconds=8)
    clips(shop, "in", "moved")
    assert sources(shop, "moved") == ["disk/a.wav"] * 2 + ["in/a.wav"] * 2


@pytest.mark.parametrize("edit", [b"mine", b""])
def test_an_edited_label_file_is_kept_and_the_other_formats_are_written(shop, edit):
    shop.record("in/a.wav")
    segment(shop, formats=("audacity", "rttm"))
    (shop.root / "out/a.labels.txt").write_bytes(edit)
    shop.record("in/a.wav", seconds=8)
    with pytest.warns(smd.SmdWarning, match=r"a\.labels\.txt was edited and is kept"):
        assert not segment(shop, formats=("audacity", "csv")).failures
    files = shop.files("out")
    assert files["a.labels.txt"] == edit and b"8.0" in files["a.csv"] and files["a.rttm"]


def test_a_strangers_file_is_never_replaced(shop):
    shop.record("in/a.wav")
    (shop.root / "out").mkdir()
    for name in ("a.labels.txt", "manifest.jsonl"):
        (shop.root / "out" / name).write_text("mine")
    assert "a.labels.txt was not written by smd" in segment(shop).failures[0]
    with pytest.raises(smd.BatchError, match=r"manifest\.jsonl was not written by smd"):
        clips(shop)
    assert shop.files("out")["a.labels.txt"] == shop.files("out")["manifest.jsonl"] == b"mine"


def test_an_edited_clip_is_never_replaced_or_removed(shop):
    shop.record("in/a.wav")
    speech, _ = clips(shop)
    speech.path.write_text("mine")
    before = shop.files("out")
    with pytest.raises(smd.BatchError, match="was edited and is kept"):
        clips(shop, max_duration=2)
    assert shop.files("out") == before
    with pytest.warns(smd.SmdWarning, match="was edited and is kept"):
        clips(shop, labels="music")
    assert speech.path.read_text() == "mine"


def test_transcripts_added_to_a_manifest_are_never_lost(shop):
    shop.record("in/a.wav", "more/b.wav")
    clips(shop, manifests="kaldi")
    (shop.root / "out/kaldi/text").write_text("mine")
    with pytest.warns(smd.SmdWarning, match="text was edited and is kept"):
        clips(shop)
    with pytest.raises(smd.BatchError, match="text was edited and is kept; move it away"):
        clips(shop, "more")
    assert shop.files("out")["kaldi/text"] == b"mine" and len(sources(shop)) == 4


def test_another_input_of_the_same_name_gets_its_own_label_file(shop):
    shop.record("a/01.wav")
    shop.record("b/01.wav", seconds=8)
    names = [segment(shop, book).names for book in "abab"]
    assert names == [["01"], ["01.wav"], ["01"], ["01.wav"]]
    assert b"8.0" in shop.files("out")["01.wav.labels.txt"]
    assert b"8.0" not in shop.files("out")["01.labels.txt"]


def test_a_later_releases_folder_is_left_alone(shop):
    shop.record("in/a.wav")
    clips(shop)
    (record,) = (shop.root / "out/.smd/clips").iterdir()
    record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(smd.UsageError, match="later release"):
        clips(shop)
