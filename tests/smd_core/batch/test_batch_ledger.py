"""What happens to the files in an output folder when a batch runs again."""

import errno
import itertools
import json
import os
import shutil
from types import SimpleNamespace

import pytest
import soundfile

import smd_core as smd
from smd_core.batch.label_task import LabelTask
from smd_core.batch.ledger import Entry, Ledger, Receipt
from smd_core.batch.runner import Batch
from smd_core.learning.dataset import find_labelled
from smd_core.registry import as_registry


def clips(shop, inputs="in", folder="out", **options):
    return smd.export_clips(shop.root / inputs, shop.root / folder, shop.pipeline, **options)


def segment(shop, inputs="in", formats=("audacity",)):
    ledger = Ledger(shop.root / "out", "segment")
    task, batch = LabelTask(model=smd.load(shop.pipeline), ledger=ledger, formats=formats), Batch()
    return SimpleNamespace(
        **task.fill(shop.root / inputs, batch)._asdict(), failures=batch.failures
    )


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
def test_replace_leaves_nothing_stale(shop, change):
    shop.record("in/a.wav", seconds=12)
    clips(shop, max_duration=2)
    before = shop.files("out")
    options = {"max_duration": 2} | ({"labels": "music"} if change == "option" else {})
    if change == "source":
        shop.record("in/a.wav", seconds=4)
    if change == "pipeline":
        shop.pipeline.write_text("features: [med]\nclassifier: {threshold: {value: 1000}}\n")
    clips(shop, replace=True, **options)
    clips(shop, folder="fresh", **options)
    assert shop.files("out") == shop.files("fresh") != before


class Killed(BaseException):
    pass


@pytest.mark.parametrize("trouble", [Killed(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("before", [None, {"max_duration": 2}, {"sample_rate": 8000}])
@pytest.mark.parametrize("back", [False, True])
def test_a_run_stopped_at_any_step_is_mended_by_the_next(shop, monkeypatch, trouble, before, back):
    shop.record("in/a.wav")
    usual = {
        "labels": ["music", "speech"],
        "max_duration": 20,
        "sample_rate": 16000,
        "replace": True,
    }
    stopped, before = usual | {"labels": "speech"}, before and usual | before
    last = (before or usual) if back else stopped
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
            except (Killed, smd.SmdError):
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
    with pytest.warns(smd.SmdWarning, match=r"a\.labels\.txt was edited and is kept"):
        assert not segment(shop, formats=("audacity", "csv")).failures
    files = shop.files("out")
    assert files["a.labels.txt"] == edit and b"6.0" in files["a.csv"] and files["a.rttm"]


def test_a_replaced_sources_label_file_is_set_aside_for_its_content(shop):
    shop.record("in/a.wav")
    shutil.copy(shop.root / "in/a.wav", shop.root / "archived.wav")
    segment(shop)
    old = shop.files("out")["a.labels.txt"]
    shop.record("in/a.wav", seconds=8)
    with pytest.warns(smd.SmdWarning, match="holds a new recording"):
        segment(shop)
    (aside,) = (shop.root / "out").glob("a.*.labels.txt")
    assert aside.read_bytes() == old and b"8.0" in shop.files("out")["a.labels.txt"]
    assert segment(shop).skipped == 1
    assert clips(shop, "archived.wav", "corpus", spans=shop.root / "out")[-1].end == 6


def test_an_edited_label_file_is_never_applied_to_other_content(shop):
    shop.record("in/a.wav")
    shutil.copy(shop.root / "in/a.wav", shop.root / "archived.wav")
    segment(shop)
    (shop.root / "out/a.labels.txt").write_text("0\t2\tmine\n")
    shop.record("in/a.wav", seconds=8)
    with pytest.warns(smd.SmdWarning, match="was made for other content"):
        segment(shop)
    assert segment(shop).skipped == 1
    spans = shop.root / "out"
    assert [clip.label for clip in clips(shop, "in", "new", spans=spans)] == ["speech", "music"]
    assert [clip.label for clip in clips(shop, "archived.wav", "old", spans=spans)] == ["mine"]


def test_a_correction_follows_a_renamed_source(shop):
    shop.record("in/a.wav")
    segment(shop)
    (shop.root / "out/a.labels.txt").write_text("0\t2\tmine\n")
    (shop.root / "in/a.wav").rename(shop.root / "in/b.wav")
    segment(shop)
    assert [c.label for c in clips(shop, "in", "corpus", spans=shop.root / "out")] == ["mine"]


def test_a_correction_may_be_saved_under_a_sources_new_name(shop):
    shop.record("in/a.wav")
    segment(shop)
    (shop.root / "in/a.wav").rename(shop.root / "in/b.wav")
    page = smd.review(shop.root / "in/b.wav", shop.root / "p.html", spans=shop.root / "out")
    assert [span.label for span in page] == ["speech", "music"]
    (shop.root / "out/b.labels.txt").write_text("0\t2\tmine\n")
    assert [c.label for c in clips(shop, "in", "corpus", spans=shop.root / "out")] == ["mine"]


@pytest.mark.parametrize("download", ["a.labels.txt", "season/a.wav.labels.txt"])
def test_a_misplaced_download_is_named_in_an_error(shop, download):
    shop.record("in/season/a.wav")
    segment(shop)
    os.utime(shop.root / "out/season/a.labels.txt", (1, 1))
    clips(shop, "in", "corpus", spans=shop.root / "out")
    (shop.root / "out" / download).write_text("0\t2\tmine\n")
    with pytest.raises(smd.BatchError, match=f"{download} is newer than .* move it to"):
        clips(shop, "in", "corpus")


def test_a_strangers_file_is_never_replaced(shop):
    shop.record("in/a.wav")
    (shop.root / "out").mkdir()
    for name in ("a.labels.txt", "manifest.jsonl"):
        (shop.root / "out" / name).write_text("mine")
    assert "a.labels.txt was not written by smd" in segment(shop).failures[0]
    with pytest.raises(smd.UsageError, match=r"has a manifest\.jsonl, but not the hidden folder"):
        clips(shop)
    assert shop.files("out")["a.labels.txt"] == shop.files("out")["manifest.jsonl"] == b"mine"


def test_an_edited_clip_is_never_replaced_or_removed(shop):
    shop.record("in/a.wav")
    speech, _ = clips(shop)
    soundfile.write(speech.path, speech.samples() / 2, 16000)
    before = shop.files("out")
    with pytest.raises(smd.BatchError, match="was edited and is kept"):
        clips(shop, sample_rate=8000, replace=True)
    assert shop.files("out")["manifest.jsonl"] == before["manifest.jsonl"]
    with pytest.warns(smd.SmdWarning, match="was edited and is kept"):
        clips(shop, labels="music", replace=True)
    assert speech.path.read_bytes() == before[speech.file]


def test_transcripts_added_to_a_manifest_are_never_lost(shop):
    shop.record("in/a.wav", "more/b.wav")
    clips(shop, manifests="kaldi")
    (shop.root / "out/kaldi/text").write_text("mine")
    clips(shop)
    with pytest.raises(smd.BatchError, match="text was edited and is kept; move it away"):
        clips(shop, "more")
    assert shop.files("out")["kaldi/text"] == b"mine" and len(sources(shop)) == 4


def test_removed_clips_are_counted_with_the_reason(shop):
    shop.record("in/a.wav")
    assert "earlier" not in shop.run("clips in -o out --label speech").stdout
    summary = shop.run("clips in -o out --label music --replace").stdout
    assert "1 earlier clip removed, since --replace was given" in summary
    os.utime(shop.root / "in/a.wav", (1, 1))
    assert clips(shop, replace=True).removed == {}
    shop.record("in/a.wav", seconds=8)
    assert clips(shop, replace=True).removed == {"the recording changed": 1}


def test_a_source_can_be_taken_out_of_a_corpus(shop):
    shop.record("in/a.wav", "in/b.wav")
    for clip in clips(shop, jobs=1)[:2]:
        clip.path.unlink()
    (shop.root / "in/a.wav").unlink()
    clips(shop)
    assert sources(shop) == ["in/b.wav"] * 2


def test_each_recording_is_cut_by_its_own_labels_whatever_folder_is_given(shop):
    shop.record("in/emma/01.wav", "in/dracula/01.wav")
    spans = shop.root / "out"
    segment(shop, "in/emma")
    with pytest.raises(smd.BatchError, match=r"01\.labels\.txt was made for .*emma/01\.wav"):
        clips(shop, "in/dracula", "corpus", spans=spans)
    segment(shop, "in/dracula")
    (spans / "01.labels.txt").write_text("0\t2\temma\n")
    (spans / "dracula/01.labels.txt").write_text("0\t2\tdracula\n")
    shutil.copytree(shop.root / "in", shop.root / "copy")
    for given in ("in", "in/dracula", "copy", "copy/dracula"):
        cut = clips(shop, given, f"corpus/{given}", spans=spans, jobs=1)
        assert [clip.label for clip in cut] == ["dracula", "emma"][: 1 if "/" in given else 2]
    shop.record("in/emma/01.wav", seconds=8)
    with pytest.raises(smd.BatchError, match="made for an earlier version"):
        clips(shop, "in/emma", "corpus", spans=spans)


@pytest.mark.parametrize("runs", [["out"], ["out/show.wav", "out/show.mp3"]])
def test_recordings_that_differ_in_suffix_are_trained_on_their_own_labels(shop, runs):
    shop.record("out/show.wav")
    shop.record("out/show.mp3", seconds=8)
    for given in runs:
        segment(shop, given)
    labelled, _ = find_labelled([shop.root / "out"], as_registry())
    assert {one.path.suffix: one.truth[-1].end for one in labelled} == {".wav": 6, ".mp3": 8}


def test_another_input_of_the_same_name_gets_its_own_label_file(shop):
    shop.record("a/01.wav")
    shop.record("b/01.wav", seconds=8)
    names = [segment(shop, book).names for book in "abab"]
    assert names == [["01"], ["b/01"], ["01"], ["b/01"]]
    assert b"8.0" in shop.files("out")["b/01.labels.txt"]
    assert b"8.0" not in shop.files("out")["01.labels.txt"]


def test_a_later_releases_folder_is_left_alone(shop):
    shop.record("in/a.wav")
    clips(shop)
    (record,) = (shop.root / "out/.smd/clips").iterdir()
    record.write_text(record.read_text().replace('"format":3', '"format":4'))
    with pytest.raises(smd.UsageError, match="later release"):
        clips(shop)


def test_training_refuses_labels_that_were_made_for_an_earlier_recording(shop):
    shop.record("out/show.wav")
    segment(shop, "out")
    shop.record("out/show.wav", seconds=8)
    with pytest.raises(smd.InputError, match="made for an earlier version"):
        find_labelled([shop.root / "out"], as_registry())


def test_entries_that_were_seen_are_read_again_only_if_they_changed(tmp_path):
    ledger, seen = Ledger(tmp_path, "kind"), {}

    def write(key, name, modified):
        ledger.write(Receipt(Entry(key, name)), tmp_path)
        os.utime(ledger.path(key), (modified, modified))

    write("a", "old", 1)
    write("b", "old", 1)
    before = ledger.entries(seen)
    write("b", "new", 2)
    after = ledger.entries(seen)
    assert after[0] is before[0]
    assert [entry.name for entry in after] == ["old", "new"]
