"""The rules of docs/reference/corpus.md, case by case."""

import json
import os
import shutil

import numpy as np
import pytest
import soundfile
import yaml

import smd_core as smd
from smd_core.batch import inputs
from smd_core.batch.workspace import Workspace
from smd_core.corpus import recipe

PIPELINE = {"features": ["med"], "classifier": {"threshold": {"value": 0.003}}}

# 1. A recording is its content


def test_the_same_bytes_at_two_paths_are_one_recording(project, cli):
    shutil.copy(project.record("in/a.wav"), project.root / "in/b.wav")
    export = project.clips()
    assert (len(export.recordings), export.copies, len(project.rows())) == (1, 1, 2)
    summary = cli("clips", project.root / "in", "-o", project.corpus).stdout
    assert "1 input is a copy of another" in summary


def test_a_copied_project_keeps_its_corpus_and_follows_its_own_sources(project, tmp_path_factory):
    project.record("in/a.wav")
    project.clips()
    before = project.audio()
    copy = type(project)(shutil.copytree(project.root, tmp_path_factory.mktemp("x") / "copy"))
    assert copy.clips().skipped == 1
    assert copy.audio() == before
    assert {row["source"] for row in copy.rows()} == {str(copy.root / "in/a.wav")}


def test_files_that_differ_only_between_the_excerpts_are_two_recordings(project):
    for seed, name in enumerate("ab"):
        path = project.record(f"in/{name}.wav", seconds=12)
        samples = np.zeros(12 * 16000)
        samples[16000:56000] = np.random.default_rng(seed).normal(0, 0.1, 40000)
        soundfile.write(path, samples, 16000)
    assert len(project.clips().recordings) == 2


def test_an_unchanged_file_is_not_read_again(project, monkeypatch):
    shutil.copy(project.record("in/a.wav"), project.root / "in/b.wav")
    project.clips()
    monkeypatch.delattr(inputs, "digest_of")
    assert project.clips().skipped == 1


@pytest.mark.parametrize("change", ["replaced", "truncated"])
def test_other_bytes_at_a_known_path_leave_the_earlier_clips(project, change):
    path = project.record("in/a.wav")
    (name,) = project.clips().recordings
    before = project.audio()
    if change == "replaced":
        project.record("in/a.wav", seed=1)
    else:
        soundfile.write(path, soundfile.read(path)[0][:40000], 16000)
    with pytest.warns(smd.SmdWarning, match=f"new recording.*smd corpus remove .* {name}"):
        new = project.clips()
    assert project.audio().items() > before.items()
    assert project.clips(replace=True).removed == {"the recording changed": 2}
    assert list(project.audio()) == [clip.id for clip in new]


@pytest.mark.parametrize("then", ["replace", "give the copy"])
def test_a_copy_outside_the_inputs_does_not_hide_an_overwritten_source(project, then):
    copy = project.record("in/old/a.wav")
    (name,) = project.clips("in/old").recordings
    shutil.copytree(copy.parent, project.root / "in/new")
    project.clips("in/new")
    project.record("in/new/a.wav", seed=1)
    with pytest.warns(smd.SmdWarning, match=f"new recording.*copy at {copy}.*remove .* {name}"):
        project.clips("in/new")
    assert len(project.rows()) == 4
    if then == "replace":
        assert project.clips("in/new", replace=True).removed == {"the recording changed": 2}
        assert name not in {row["recording"] for row in project.rows()}
    else:
        assert project.clips("in", replace=True).removed == {}
        assert [row["source"] for row in project.rows()].count(str(copy)) == 2


def test_replace_keeps_content_that_has_only_moved(project):
    first, second = project.record("in/a.wav"), project.record("in/b.wav")
    project.clips()
    before = project.audio()
    first.rename(project.root / "swap")
    second.rename(first)
    (project.root / "swap").rename(second)
    assert project.clips(replace=True).removed == {}
    assert project.audio() == before


def test_a_source_that_fails_to_decode_costs_no_clip(project):
    path = project.record("in/a.wav")
    project.clips()
    before = project.audio()
    path.write_bytes(b"")
    with pytest.raises(smd.BatchError):
        project.clips(replace=True)
    assert project.audio() == before


# 2. An id names one stretch of audio for ever


def test_ids_depend_on_neither_the_folder_nor_the_other_labels(project, tmp_path_factory):
    other = type(project)(tmp_path_factory.mktemp("elsewhere"))
    other.record("deep/down/a.wav", seed=0, seconds=12)
    project.record("in/a.wav", seed=0, seconds=12)
    project.clips(labels="music", max_duration=2)
    music = project.audio()
    project.clips(labels="speech")
    other.clips("deep", max_duration=2)
    assert music.items() < project.audio().items() and project.audio() == other.audio()
    rows = project.rows()
    assert sorted(rows, key=lambda row: row["id"]) == sorted(rows, key=lambda row: row["start"])


def test_channels_only_add(project):
    project.record("in/call.wav", channels=2)
    project.record("in/mono.wav")
    project.clips(channel=0)
    left = project.audio()
    project.clips(channel=1)
    assert project.audio().items() > left.items()
    assert [row["channel"] for row in project.rows()] == [0, 0, 1, 1, 0, 0]
    assert all(f"_c{row['channel']}-" in row["id"] for row in project.rows())
    assert project.clips(channel="each").skipped == 2
    whole = soundfile.read(project.root / "in/call.wav")[0]
    clip = [clip for clip in smd.Corpus(project.corpus) if clip.channel == 1][-1]
    np.testing.assert_array_equal(clip.samples()[:, 0], whole[-clip.frames :, 1])


# 3. A corpus remembers its recipe


def test_options_that_are_left_out_come_from_the_recipe(project):
    project.record("in/a.wav")
    project.record("more/b.wav")
    project.clips(labels="music", max_duration=2, sample_rate=8000, manifests="nemo")
    before = project.audio()
    project.clips(pipeline=None, manifests="kaldi")
    assert project.audio() == before and (project.corpus / "kaldi/wav.scp").exists()
    new = project.clips("more", pipeline=None)
    assert {(clip.label, clip.sample_rate, clip.duration <= 2) for clip in new} == {
        ("music", 8000, True)
    }
    assert len(project.rows("nemo.jsonl")) == len(project.rows()) == 2 * len(before)
    saved = yaml.safe_load((project.corpus / "recipe.yaml").read_text())
    assert saved["clips"]["max_duration"] == 2 and saved["clips"]["labels"] == ["music"]
    assert saved["model"] == smd.load(PIPELINE).fingerprint()[:16]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_duration": 3}, "max_duration: 2, not 3"),
        ({"audio_format": "wav"}, "audio_format: flac, not wav"),
        ({"channel": 0}, r"channel: null, not \[0\]"),
        ({"keep": "duration > 1"}, "keep: null, not duration > 1"),
        ({"pipeline": "med"}, r"the pipeline .*, not med \(model"),
        ({"set": {"viterbi.switch_cost": 9}}, "not .*switch_cost=9"),
        ({"pipeline": PIPELINE | {"clips": {"pad": 1}}}, "pad: 0.1, not 1"),
    ],
)
def test_an_option_that_disagrees_is_refused_before_any_work(project, options, message):
    project.record("in/a.wav")
    project.clips(max_duration=2)
    project.record("in/b.wav")
    before = project.stamps()
    with pytest.raises(smd.UsageError, match=message):
        project.clips(**options)
    assert project.stamps() == before


def test_the_command_line_overrides_a_pipelines_section_for_good(project):
    project.record("in/a.wav")
    pipeline = PIPELINE | {"clips": {"max_duration": 1.5, "labels": "music", "mono": True}}
    (clip,) = project.clips(pipeline=pipeline, max_duration=9)
    assert clip.label == "music" and clip.duration > 2.5
    assert project.clips(pipeline=pipeline).skipped == 1


def test_a_users_model_is_kept_with_the_corpus(project):
    for name in ("data/hum/a.wav", "data/tap/b.wav", "in/a.wav", "more/b.wav"):
        project.record(name)
    model = smd.train(project.root / "data", {"features": ["mfcc"], "classifier": "logistic"})
    model.save(project.root / "my.smd")
    project.clips(pipeline=project.root / "my.smd")
    (project.root / "my.smd").unlink()
    assert {clip.label for clip in project.clips("more", pipeline=None)} <= {"hum", "tap"} != set()
    assert "earlier" not in (project.corpus / "recipe.yaml").read_text()


def test_an_edited_recipe_is_checked_and_followed(project):
    project.record("in/a.wav")
    project.clips()
    before, path = project.audio(), project.corpus / "recipe.yaml"
    text = path.read_text()
    path.write_text(text.replace("max_duration: 20.0", "max_duration: long"))
    with pytest.raises(smd.PipelineError, match=r"recipe.yaml:\d+: clips.max_duration"):
        project.clips()
    path.write_text(text.replace("max_duration: 20.0", "max_duration: 2"))
    with pytest.warns(smd.SmdWarning, match="cut by other options"):
        project.clips()
    assert project.audio() == before
    assert max(clip.duration for clip in project.clips(replace=True)) <= 2


def test_replace_on_some_inputs_says_which_recordings_have_the_earlier_options(project):
    project.record("in/a.wav")
    project.record("in/b.wav")
    _, second = project.clips().recordings
    with pytest.warns(smd.SmdWarning, match="1 of the corpus's recordings were cut by other"):
        project.clips("in/a.wav", max_duration=2, replace=True)
    (earlier,) = yaml.safe_load((project.corpus / "recipe.yaml").read_text())["earlier"]
    assert (earlier["clips"], earlier["recordings"]) == ({"max_duration": 20}, [second])


@pytest.mark.parametrize("has_clips", [False, True])
def test_a_second_run_cannot_change_the_recipe_under_the_first(project, has_clips):
    project.record("in/a.wav")
    project.clips()
    if not has_clips:
        next(project.corpus.glob(".smd/clips/*")).unlink()
    with Workspace(project.corpus, "clips.1") as first:
        assert first.staging.exists()
        with pytest.raises(smd.UsageError, match="max_duration: 20, not 2"):
            project.clips(max_duration=2)
        with pytest.raises(smd.UsageError, match="another run is at work"):
            project.clips(max_duration=2, replace=True)
        with pytest.raises(smd.UsageError, match="a run is at work"):
            smd.Corpus(project.corpus).remove(where="true")


def test_a_first_run_that_cut_nothing_binds_nobody(project):
    project.record("in/a.wav")
    project.write("labels/other.txt", "0\t2\tspeech\n")
    with pytest.raises(smd.BatchError, match="no label file"):
        project.clips(spans=project.root / "labels")
    assert len(project.clips()) == 2


# 4. No clip is deleted unless the user said so


def test_slips_with_label_files_delete_nothing(project):
    project.record("in/a.wav")
    labels = project.write("labels/a.txt", "0\t2\tspeech\n3\t5\tspeech\n")
    project.clips(spans=labels.parent)
    before = project.audio()
    for replace in (False, True):
        with pytest.raises(smd.UsageError, match=r"no label file .* did you mean 'speech'"):
            project.clips(spans=labels.parent, labels="speach", replace=replace)
    labels.write_text("")
    with pytest.raises(smd.BatchError, match="is empty, and the recording has 2 clips"):
        project.clips()
    assert project.audio() == before


def test_a_label_edit_touches_only_its_own_span(project):
    project.record("in/a.wav")
    labels = project.write("labels/a.txt", "0\t1\tspeech\n2\t3\tspeech\n4\t5\tspeech\n")
    first, _, third = project.clips(spans=labels.parent)
    inode = third.path.stat().st_ino
    labels.write_text("0\t1\tmusic\n4\t5\tspeech\n")
    export = project.clips()
    assert [(clip.id, clip.label) for clip in export] == [(first.id, "music"), (third.id, "speech")]
    assert export.removed == {"a label file changed": 1} and third.path.stat().st_ino == inode
    assert len(list(project.corpus.glob("*/*.flac"))) == 2


def test_a_removed_clip_stays_removed(project):
    project.record("in/a.wav")
    project.record("in/b.wav")
    speech, music, *others = project.clips()
    corpus = smd.Corpus(project.corpus)
    assert corpus.remove([speech.id, others[0].recording]) == 3
    assert corpus.remove(speech.id) == 0 and not speech.path.exists()
    assert [clip.id for clip in project.clips()] == [music.id] == [clip.id for clip in corpus]
    assert {(c.recording, c.label) for c in project.clips(max_duration=2, replace=True)} == {
        (music.recording, "music")
    }
    assert corpus.dropped["speech", "removed"] > 5


def test_remove_takes_a_condition_and_refuses_a_strange_id(project):
    project.record("in/a.wav")
    project.record("in/b.wav")
    first, _ = project.clips().recordings
    corpus = smd.Corpus(project.corpus)
    for strange in ("nothing", f"{first}-000000001-000000002"):
        with pytest.raises(smd.UsageError, match="is no clip's or recording's id"):
            corpus.remove([first, strange])
    with pytest.raises(smd.UsageError, match="did you mean 'label'"):
        corpus.remove(where="lable = 'music'")
    assert corpus.remove(first, where="label = 'music'") == 1
    assert [clip.label for clip in corpus] == ["speech", "speech", "music"]


def test_a_slip_in_a_condition_removes_nothing(project):
    project.record("in/a.wav")
    (name,) = project.clips(measures="snr").recordings
    corpus, before = smd.Corpus(project.corpus), project.audio()
    for condition, message in {
        "label != 'speach'": "did you mean 'speech'",
        "label NOT IN ('music', 'Speech')": "did you mean 'speech'",
        "snr": "snr is not true or false",
        "duration > 0": f"every clip .* such as {name}",
    }.items():
        with pytest.raises(smd.UsageError, match=message):
            corpus.remove(where=condition)
    assert project.audio() == before
    assert corpus.remove(where="label IN ('speech+music', 'dog') OR label LIKE 'speec%'") == 1
    assert corpus.remove(name, where="duration > 0") == 1


def test_keep_needs_a_comparison_in_every_command(project):
    project.record("in/a.wav")
    with pytest.raises(smd.UsageError, match="snr is not true or false"):
        project.clips(measures="snr", keep="snr")
    project.clips(measures="snr")
    assert len(project.rows()) == 2
    corpus = smd.Corpus(project.corpus)
    with pytest.raises(smd.UsageError, match="snr is not true or false"):
        corpus.stats("snr")
    with pytest.raises(smd.UsageError, match="snr is not true or false"):
        corpus.export(project.root / "out", keep="snr")


@pytest.mark.parametrize("condition", ["snr >= '20dB'", "length(snr) > 2"])
def test_a_condition_of_the_wrong_type_does_not_reach_the_recipe(project, condition):
    project.record("in/a.wav")
    project.clips(keep="snr < 200")
    before = project.rows(), (project.corpus / "recipe.yaml").read_text()
    with pytest.raises(smd.UsageError, match="in the condition"):
        project.clips(keep=condition, replace=True)
    assert (project.rows(), (project.corpus / "recipe.yaml").read_text()) == before


def test_what_cannot_change_the_audio_cuts_nothing(project):
    project.record("in/a.wav")
    project.clips(pipeline=PIPELINE | {"description": "first"})
    plugin = project.write(
        "unused.py", "import smd_core\n@smd_core.hookimpl\ndef smd_features(): return {}\n"
    )
    before = project.stamps()
    project.clips(pipeline=PIPELINE | {"description": "second"}, plugins=[plugin], replace=True)
    assert project.stamps() == before


def test_a_new_release_keeps_finished_recordings_and_says_who_cut_them(project, monkeypatch):
    project.record("in/a.wav")
    (name,) = project.clips(pipeline="med").recordings
    stamps, audio = project.stamps(), project.audio()
    fingerprint = smd.Model.fingerprint
    monkeypatch.setattr(recipe, "version", lambda name: "9.0")
    monkeypatch.setattr(smd.Model, "fingerprint", lambda model: fingerprint(model)[::-1])
    assert project.clips(pipeline="med").skipped == 1 and project.stamps() == stamps
    project.record("in/b.wav")
    project.clips(pipeline="med")
    saved = yaml.safe_load((project.corpus / "recipe.yaml").read_text())
    assert project.audio().items() > audio.items()
    assert saved["smd"] == "9.0" != saved["earlier"][0]["smd"]
    assert saved["earlier"][0]["recordings"] == [name]


def test_an_option_that_a_release_adds_makes_no_corpus_stale(project, recwarn):
    project.record("in/a.wav")
    project.clips()
    recipe_file, (record,) = project.corpus / "recipe.yaml", project.corpus.glob(".smd/clips/*")
    for file, unknown_then in (recipe_file, "  max_pause: null\n"), (record, '"max_pause":null,'):
        assert unknown_then in file.read_text()
        file.write_text(file.read_text().replace(unknown_then, ""))
    before = project.stamps()
    assert project.clips(replace=True).skipped == 1 and project.stamps() == before and not recwarn


# 5. Users' columns are part of the corpus


def test_columns_survive_growth_and_recutting_and_the_rest_are_set_aside(project):
    project.record("in/a.wav")
    speech, music = project.clips(manifests="kaldi")
    table = project.write("t.csv", f"id,text,score\n{speech.id},hello,1\n{music.id},la,2.5\n")
    added = smd.Corpus(project.corpus).add(table)
    assert (added.columns, added.clips) == (["text", "score"], 2)
    assert f"{speech.id} hello" in (project.corpus / "kaldi/text").read_text()
    project.record("in/b.wav")
    project.clips(labels="speech", sample_rate=8000, replace=True)
    assert [(c.text, c.get("score")) for c in smd.Corpus(project.corpus)] == [
        ("hello", 1),
        (None, None),
    ]
    assert project.rows("set_aside.jsonl") == [{"id": music.id, "text": "la", "score": 2.5}]
    project.clips(labels="music")
    assert project.rows()[1]["text"] == "la" and not (project.corpus / "set_aside.jsonl").exists()


def test_rejected_audio_stays_rejected_when_it_is_cut_otherwise(project, tmp_path):
    project.record("in/a.wav")
    speech, music = project.clips()
    corpus = smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", f"id,Rejected\n{speech.id},true\n{music.id},false\n"))
    project.clips(max_duration=speech.duration * 0.7, replace=True)
    parts = [clip for clip in corpus if clip.label == "speech"]
    assert len(parts) > 1 and [clip for clip in corpus if clip.get("Rejected")] == parts

    corpus.add(project.write("t.csv", f"id,rejected\n{parts[0].id},false\n"))
    corpus.export(tmp_path / "out")
    assert [c.id for c in smd.Corpus(tmp_path / "out") if c.label == "speech"] == [parts[0].id]


def test_rejecting_a_part_overrules_an_earlier_acceptance_of_the_whole(project):
    project.record("in/a.wav")
    whole, _ = project.clips()
    corpus = smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", f"id,rejected\n{whole.id},false\n"))
    part, *_ = project.clips(max_duration=whole.duration * 0.7, replace=True)
    corpus.add(project.write("t.csv", f"id,rejected\n{part.id},true\n"))
    project.clips(max_duration=20, replace=True)
    assert [clip.id for clip in corpus if clip.get("rejected")] == [whole.id]


def test_transcripts_typed_into_the_manifest_let_the_corpus_grow(project, recwarn):
    project.record("in/a.wav")
    project.clips()
    rows = [row | {"text": f"é {row['label']}"} for row in project.rows()]
    project.write("corpus/manifest.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    project.record("in/b.wav")
    project.clips()
    assert project.rows()[:2] == rows and len(project.rows()) == 4 and not recwarn


@pytest.mark.parametrize(
    "edit", [lambda rows: rows[:1], lambda rows: [r | {"label": "x"} for r in rows]]
)
def test_other_edits_of_the_manifest_are_kept_in_a_copy(project, edit):
    project.record("in/a.wav")
    project.clips()
    before = project.rows()
    text = "".join(json.dumps(row) + "\n" for row in edit(before))
    project.write("corpus/manifest.jsonl", text)
    with pytest.warns(smd.SmdWarning, match="smd corpus remove"):
        project.clips()
    (copy,) = project.corpus.glob("manifest.jsonl.edited-*")
    assert copy.read_text() == text and project.rows() == before


def test_a_broken_manifest_is_named_and_kept(project):
    project.record("in/a.wav")
    project.clips()
    path = project.write("corpus/manifest.jsonl", '{"id": "a", "text": "half')
    with pytest.raises(smd.InputError, match=r"manifest.jsonl:1: .* move it away"):
        project.clips()
    assert path.read_text().endswith("half")


# 6. Labels and runs belong to the content


def test_a_source_that_changes_while_it_is_read_fails(project):
    path = project.record("in/a.wav")

    class Swap:
        @smd.hookimpl
        def smd_measures(self):
            def swap(clip, samples):
                status = path.stat()
                project.record("in/a.wav", seed=1)
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
                return {}

            return {"swap": swap}

    with pytest.raises(smd.BatchError, match="changed while it was read"):
        project.clips(measures="swap", plugins=[Swap()])
    assert not list(project.corpus.glob("*/*.flac"))


def test_typed_labels_are_not_applied_to_a_new_recording_at_their_path(project):
    project.record("in/a.wav")
    labels = project.write("labels/a.txt", "0\t2\tspeech\n")
    project.clips(spans=labels.parent)
    project.record("in/a.wav", seed=1)
    with pytest.raises(smd.BatchError, match="made for an earlier recording at this path"):
        project.clips()
    assert len(project.rows()) == 1


# 7. Work is proportional to what is new


@pytest.mark.parametrize("layout", ["files", "tar", "offsets"])
def test_a_run_with_nothing_to_do_writes_nothing(project, layout):
    shutil.copy(project.record("in/a.wav"), project.root / "in/copy.wav")
    options = {"manifests": ["kaldi", "lhotse"], "measures": "snr", "layout": layout}
    project.clips(**options)
    before = project.stamps()
    for again in (options, {}, {"replace": True}):
        assert project.clips(**again).skipped == 1
    assert project.stamps() == before


class Writer:
    """A manifest format that notes which recordings it is asked for."""

    def __init__(self):
        self.asked, self.is_broken = [], False

    @smd.hookimpl
    def smd_writers(self):
        def write(clips, folder):
            self.asked += sorted({clip.source[-5:] for clip in clips})
            yield "ids.txt", [f"{clip.id} {1 / (not self.is_broken)}\n" for clip in clips]

        return {"Ids": smd.ManifestFormat(write, by_recording=True)}


def test_growth_asks_a_writer_only_for_what_is_new(project):
    writer = Writer()
    for name in "acb":
        project.record(f"in/{name}.wav")
        project.clips(manifests="Ids", plugins=[writer])
    assert writer.asked == ["a.wav", "c.wav", "b.wav"]
    assert (project.corpus / "ids.txt").read_text().split()[::2] == list(project.audio())


def test_a_writer_that_raises_gives_one_line_and_the_manifest_is_written(project):
    writer = Writer()
    project.record("in/a.wav")
    project.clips(manifests="ids", plugins=[writer])
    project.record("in/b.wav")
    writer.is_broken = True
    with pytest.raises(smd.BatchError, match="manifest 'ids' failed: ZeroDivisionError"):
        project.clips(plugins=[writer])
    assert len(project.rows()) == 4 and not (project.corpus / "ids.txt").exists()


def test_a_manifest_whose_plugin_is_absent_keeps_no_deleted_clip(project):
    project.record("in/a.wav")
    speech, music = project.clips(manifests="ids", plugins=[Writer()])
    with pytest.warns(smd.SmdWarning, match="ids manifest was removed"):
        smd.Corpus(project.corpus).remove(speech.id)
    assert not (project.corpus / "ids.txt").exists()
    project.clips(plugins=[Writer()])
    assert (project.corpus / "ids.txt").read_text().split()[::2] == [music.id]
