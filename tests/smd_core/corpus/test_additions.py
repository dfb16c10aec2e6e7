"""Rules 4 and 5: what people added is never lost, and follows its audio."""

import os
import warnings

import pytest

import smd_core as smd


def transcribe(project, **options):
    clips = project.clips(**options)
    rows = "".join(f"{clip.id},words {number}\n" for number, clip in enumerate(clips))
    corpus = smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", f"id,text\n{rows}"))
    return corpus, list(corpus)


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_columns_follow_a_span_that_moves_a_little_and_the_others_are_counted(project):
    project.record("in/a.wav")
    labels = project.write("labels/a.txt", "0\t2\tspeech\n3\t5\tspeech\n")
    corpus, (first, second) = transcribe(project, spans=labels.parent)
    labels.write_text("0.02\t2.25\tspeech\n3.3\t5\tspeech\n")
    with pytest.warns(smd.SmdWarning, match="your columns for 1 of the earlier clips fit no new"):
        assert project.clips().set_aside == 1
    assert [clip.text for clip in corpus] == ["words 0", None] and first.id not in project.audio()
    assert project.rows("set_aside.jsonl") == [{"id": second.id, "text": "words 1"}]


def test_a_table_with_the_ids_of_another_processor_finds_its_clips(project):
    project.record("in/a.wav")
    labels = project.write("labels/a.txt", "0.5\t2\tspeech\n")
    (clip,) = project.clips(spans=labels.parent)
    table = project.write("t.csv", f"id,text\n{clip.recording}-000000510-000001990,hello\n")
    added = smd.Corpus(project.corpus).add(table)
    assert (added.clips, added.set_aside, project.rows()[0]["text"]) == (1, 0, "hello")


def test_no_cut_writes_the_additions_and_they_are_flushed(project, monkeypatch):
    project.record("in/a.wav")
    flushed, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (flushed.add(os.fstat(fd).st_ino), fsync(fd)))
    transcribe(project)
    (file,) = project.corpus.glob(".smd/added/*")
    (record,) = project.corpus.glob(".smd/clips/*")
    before = file.stat()
    assert {before.st_ino, file.parent.stat().st_ino, record.stat().st_ino} <= flushed
    with pytest.warns(smd.SmdWarning, match="set_aside.jsonl"):
        project.clips(max_duration=2, replace=True)
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("channels", [1, 2])
def test_a_removed_stretch_stays_removed_on_every_channel(project, channels):
    project.record("in/a.wav", channels=channels)
    corpus, (speech, _) = transcribe(project)
    corpus.remove(speech.id)
    with pytest.warns(smd.SmdWarning) if channels > 1 else warnings.catch_warnings(action="error"):
        project.clips(channel="each", replace=True)
    assert [clip.label for clip in corpus] == ["music"] * channels
    assert [clip.text for clip in corpus] == (["words 1"] if channels == 1 else [None, None])
    assert not (project.corpus / "speech").exists()
    assert corpus.restore() == channels and len(list(project.corpus.glob("speech/*"))) == channels


def test_removing_one_side_of_a_call_leaves_the_other(project):
    project.record("in/a.wav", channels=2)
    left, *others = project.clips(channel="each")
    smd.Corpus(project.corpus).remove(left.id)
    assert list(project.audio()) == [clip.id for clip in others]


@pytest.mark.parametrize("layout", ["files", "tar", "offsets"])
def test_the_latest_removal_is_undone_with_its_columns(project, layout, cli):
    project.record("in/a.wav")
    project.record("in/b.wav")
    corpus, clips = transcribe(project, layout=layout, measures="snr")
    rows, audio = project.rows(), [clip.samples().tobytes() for clip in clips]
    corpus.remove(clips[0].id)
    removed = cli("corpus", "remove", project.corpus, "--where", "label = 'music'")
    assert removed.stdout == "2 clips removed\n" and "smd corpus restore" in removed.stderr
    assert cli("corpus", "restore", project.corpus).stdout == "2 clips restored\n"
    assert [clip.id for clip in corpus] == [clip.id for clip in clips[1:]]
    corpus.remove(clips[-1].recording)
    assert corpus.restore([clips[0].id, clips[-1].recording]) == 3
    assert project.rows() == rows and [clip.samples().tobytes() for clip in corpus] == audio
    with pytest.raises(smd.UsageError, match="nothing is removed"):
        corpus.restore()


def test_a_clip_whose_source_is_away_is_restored_when_that_is_seen(project):
    source = project.record("in/a.wav")
    corpus, (speech, _) = transcribe(project)
    source.rename(project.root / "moved.wav")
    with pytest.warns(smd.SmdWarning, match="you will need their sources, which are gone"):
        corpus.remove(speech.id)
    with pytest.raises(smd.BatchError, match="source is missing; run smd clips on its new place"):
        corpus.restore()
    assert len(project.rows()) == 1
    assert [clip.text for clip in project.clips("moved.wav")] == ["words 0", "words 1"]


@pytest.mark.parametrize("at_once", [False, True])
def test_purging_leaves_no_word_of_a_removed_recording(project, at_once):
    project.record("in/a.wav")
    project.record("in/b.wav")
    corpus, clips = transcribe(project, manifests=["kaldi", "nemo"])
    corpus.add(project.write("t.csv", f"id,text\n{clips[0].id},secret\n{clips[2].id},open\n"))
    corpus.remove(clips[0].recording, purge=at_once)
    assert not (project.corpus / "set_aside.jsonl").exists()
    if not at_once:
        assert b"secret" in everything_in(project.corpus)
        corpus.remove(purge=True)
    left = everything_in(project.corpus)
    assert not any(word in left for word in (b"secret", b"words 0", b"words 1"))
    assert b"words 2" in left and [clip.text for clip in project.clips()] == ["open", "words 3"]


def test_a_replaced_value_and_a_dropped_column_can_be_had_back(project):
    project.record("in/a.wav")
    corpus, (speech, _) = transcribe(project)
    before = project.rows()
    slip = corpus.add(project.write("t.csv", f"id,text\n{speech.id},oops\n"))
    assert (slip.replaced, project.rows()[0]["text"]) == (1, "oops")
    corpus.add(slip.earlier_values)
    assert project.rows() == before
    corpus.add(corpus.remove_columns("text"))
    assert project.rows() == before


def test_a_spreadsheets_error_overwrites_nothing(project):
    project.record("in/a.wav")
    corpus, (speech, music) = transcribe(project)
    table = project.write("t.csv", f"id,text\n{speech.id},#NAME?\n{music.id},#1 hit!\n")
    with pytest.warns(smd.SmdWarning, match=r"t.csv:2: #NAME\? is a spreadsheet's error"):
        corpus.add(table)
    assert [clip.text for clip in corpus] == ["words 0", "#1 hit!"]


def test_text_cannot_take_the_place_of_a_measures_numbers(project):
    project.record("in/a.wav")
    clip = project.clips(measures="music")[0]
    corpus, before = smd.Corpus(project.corpus), project.rows()
    with pytest.raises(smd.InputError, match=r"fills 'music' with numbers.* another name"):
        corpus.add(project.write("t.csv", f"id,text,Music\n{clip.id},hi,jazz\n"))
    assert project.rows() == before
    corpus.add(project.write("t.csv", f"id,snr\n{clip.id},good\n"))
    with pytest.raises(smd.BatchError, match="fills 'snr' with numbers"):
        corpus.add(measures="snr")
    assert corpus.stats("music < 2").total.clips == 2


def test_a_column_has_one_spelling_in_the_whole_corpus(project):
    project.record("in/a.wav")
    project.record("in/b.wav")
    clips, corpus = project.clips(), smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", f"id,Checked\n{clips[0].id},yes\n"))
    corpus.add(project.write("t.csv", f"id,checked\n{clips[-1].id},no\n"))
    assert [row.get("Checked") for row in project.rows()] == ["yes", None, None, "no"]
    assert not any("checked" in row for row in project.rows())


def test_tables_join_on_a_source_or_any_column_and_cover_later_clips(project):
    project.record("in/one/a.wav")
    project.record("in/b.wav")
    project.clips(labels="speech")
    corpus = smd.Corpus(project.corpus)
    corpus.add(project.write("t.csv", "Source,speaker\none/a.wav,s1\nb,s2\n"), on="source")
    corpus.add(project.write("t.csv", "speaker,new_speaker,age\ns1,Ann,30\n"), on="speaker")
    corpus.add(project.write("t.csv", "speaker,new_speaker\ns1,Ann Lee\n"), on="speaker")
    corpus.add(project.write("t.csv", "speaker,town\nAnn Lee,Oslo\n"), on="speaker")
    project.clips(labels="music")
    found = [(clip.speaker, clip.get("age"), clip.get("town")) for clip in corpus]
    assert found == [("s2", None, None)] * 2 + [("Ann Lee", 30, "Oslo")] * 2
    with pytest.raises(smd.InputError, match="none of its values of speaker, such as 'Bob'"):
        corpus.add(project.write("t.csv", "speaker,age\nBob,3\n"), on="speaker")
    project.record("in/two/a.wav")
    project.clips()
    with pytest.raises(smd.InputError, match=r"a\.wav could be .* give more of its path"):
        corpus.add(project.write("t.csv", "source,age\na.wav,3\n"), on="source")


def test_a_spans_columns_become_its_clips_and_follow_corrections(project):
    project.record("in/a.wav")
    table = "start,end,label,text,id,mood\n0,1,speech,{},7,calm\n2,5.9,speech,Too long.,8,\n"
    labels = project.write("labels/a.csv", table.format("Helo."))
    export = project.clips(spans=labels.parent, max_duration=2, min_duration=0.5)
    (clip,) = export
    assert (clip.text, clip.mood, export.dropped["speech", "part of a text"]) == (
        "Helo.", "calm", pytest.approx(3.9),
    )  # fmt: skip
    inode = clip.path.stat().st_ino
    labels.write_text(table.format("Hello."))
    assert [clip.text for clip in project.clips()] == [
        "Hello."
    ] and clip.path.stat().st_ino == inode


def test_other_shares_say_that_test_clips_may_move(project):
    for name in "abcd":
        project.record(f"in/{name}.wav")
    project.clips()
    corpus = smd.Corpus(project.corpus)
    corpus.export(project.root / "v1", split="train=0.5,test=0.5")
    with pytest.warns(smd.SmdWarning, match="split before as test=0.5,train=0.5; other shares"):
        corpus.export(project.root / "v2", split="train=0.75,test=0.25")
