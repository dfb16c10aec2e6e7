"""`smd clips --text`, with recordings in the language of tones."""

import json
import shutil
from pathlib import Path

import pytest
import tone_speech
from tone_speech import Reading, sentences

import smd_core as smd

ALL_SPEECH = {"features": ["med"], "classifier": {"threshold": {"value": 1000}}}
CHAPTERS = {"one": sentences(1, 12, (12, 16)), "two": sentences(2, 12, (12, 16))}
BOOK = [*sentences(0, 30), *CHAPTERS["one"], *CHAPTERS["two"]]


@pytest.fixture(scope="module")
def chapters(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chapters")
    for name, texts in CHAPTERS.items():
        Reading().say("This recording is in the public domain.", *texts).save(
            folder / f"{name}.wav"
        )
    return folder


@pytest.fixture(autouse=True)
def in_folder(tmp_path, chapters, monkeypatch):
    shutil.copytree(chapters, tmp_path / "in")
    monkeypatch.chdir(tmp_path)


def write(name, texts):
    Path(name).write_text("\n\n".join(texts), encoding="utf-8")
    return name


def clips(inputs="in", **options):
    options = {"jobs": 1, "aligner": "tones", "plugins": [tone_speech.__file__]} | options
    return smd.export_clips(inputs, "corpus", ALL_SPEECH, **options)


def rows(export, name="manifest.jsonl"):
    return list(map(json.loads, (export.folder / name).read_text(encoding="utf-8").splitlines()))


def words(export):
    return " ".join(clip.text for clip in smd.Corpus(export.folder))


def files(export):
    return {
        clip.id: (clip.text, clip.path.stat().st_mtime_ns) for clip in smd.Corpus(export.folder)
    }


@pytest.mark.parametrize("layout", ["files", "tar", "offsets"])
def test_one_book_serves_a_folder_of_chapters(layout):
    export = clips(text=write("book.txt", BOOK), layout=layout, keep="text IS NOT NULL")
    assert words(export) == " ".join(BOOK[30:])
    assert all(len(clip.samples()) == clip.frames for clip in export)
    assert 2 * 2.4 < export.dropped["speech", "not in the text"] < 2 * 3.4  # with its pauses

    report = rows(export, "mismatches.jsonl")
    assert [(row["recording"][:3], row["reason"], row["place"]) for row in report] == [
        ("one", "not spoken", "line 1 to line 59"),
        ("one", "not in the text", "line 61"),
        ("two", "not in the text", "line 85"),
    ]
    assert (report[1]["start"], report[1]["end"]) == pytest.approx((0.5, 2.9), abs=0.51)


def test_text_between_and_after_chapters_is_reported_once():
    unread = sentences(5, 3)
    book = [*CHAPTERS["two"], *unread[:2], *CHAPTERS["one"], unread[2]]
    report = rows(clips(text=write("book.txt", book)), "mismatches.jsonl")
    assert [(row["place"], row["text"]) for row in report if row["reason"] == "not spoken"] == [
        ("line 25 to line 27", " ".join(unread[:2])),
        ("line 53", unread[2]),
    ]


def test_each_recording_finds_its_text_in_a_folder_and_one_without_fails_alone(tmp_path):
    (tmp_path / "texts").mkdir()
    write("texts/one.md", CHAPTERS["one"])
    with pytest.raises(smd.BatchError, match=r"two\.wav.*no text for it") as caught:
        clips(text="texts")
    assert words(caught.value.result) == " ".join(CHAPTERS["one"])
    write("texts/two.txt", CHAPTERS["two"])
    export = clips()
    assert (export.skipped, words(export)) == (1, " ".join(BOOK[30:]))


def test_a_corrected_text_changes_only_the_clips_that_it_touches():
    faulty = [*BOOK[:33], BOOK[33].replace(" ", " uh ", 1), *BOOK[34:38], *BOOK[39:]]
    before = files(first := clips(text=write("book.txt", faulty)))
    smd.Corpus("corpus").add(write("notes.csv", ["id,note", *(f"{id},heard" for id in before)]))
    assert len(rows(first, "mismatches.jsonl")) == 4

    write("book.txt", BOOK)
    after = files(export := clips())
    assert words(export) == " ".join(BOOK[30:])
    changed = [after[id][0] for id in after if after[id] != before.get(id)]
    assert len(changed) == 2 and BOOK[33] in changed[0] and BOOK[38] == changed[1]
    assert [clip.get("note") for clip in smd.Corpus("corpus")].count(None) == 1
    assert len(rows(export, "mismatches.jsonl")) == 3
    assert clips().skipped == 2


def test_a_wrong_text_gives_no_clip_and_takes_none_away(tmp_path):
    other = write("other.txt", sentences(9, 300))
    with pytest.raises(smd.BatchError, match=r"other\.txt does not seem to be") as caught:
        clips(text=other)
    assert not caught.value.result and not list(tmp_path.glob("corpus/*/*.flac"))

    before = files(export := clips(text=write("book.txt", BOOK)))
    with pytest.raises(smd.BatchError):
        clips(text=other)
    assert files(export) == before
    assert clips().skipped == 2


def test_each_recording_keeps_its_own_book_and_needs_it_no_more(tmp_path):
    clips("in/one.wav", text=write("first.txt", CHAPTERS["one"]))
    clips("in/two.wav", text=write("second.txt", CHAPTERS["two"]))
    assert clips().skipped == 2
    assert words(clips(replace=True, max_duration=12)) == " ".join(BOOK[30:])
    (tmp_path / "first.txt").unlink()
    assert clips().skipped == 2
    with pytest.raises(smd.BatchError, match=r"first\.txt.* gone; give --text"):
        clips(replace=True, max_duration=10)


def test_a_removed_clip_stays_removed_and_the_report_survives_changes():
    export = clips(text=write("book.txt", BOOK))
    report, gone = rows(export, "mismatches.jsonl"), export[0]
    smd.Corpus("corpus").remove([gone.id])
    write("book.txt", [*BOOK[:30], "Oh, " + BOOK[30], *BOOK[31:]])
    clips()
    write("book.txt", BOOK)
    assert gone.text not in words(clips())
    (export.folder / "mismatches.jsonl").unlink()
    assert rows(clips(), "mismatches.jsonl") == report


def test_clips_hold_one_speaker(tmp_path):
    reading = Reading().say(*(texts := sentences(3, 6, (4, 6))))
    reading.save("talk.wav")
    change = reading.said[3][1] - 0.25
    turns = ((0, change, "ann"), (change, reading.seconds - change, "bob"))
    lines = [
        f"SPEAKER talk 1 {start} {length} <NA> <NA> {who} <NA> <NA>" for start, length, who in turns
    ]
    export = clips("talk.wav", text=write("talk.txt", texts), speakers=write("talk.rttm", lines))
    assert [(clip.speaker[-3:], clip.text) for clip in export] == [
        ("ann", " ".join(texts[:3])),
        ("bob", " ".join(texts[3:])),
    ]


def test_workers_and_dask_cut_what_one_process_does(tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = rows(clips(text=write("book.txt", BOOK)))
    shutil.rmtree("corpus")
    assert rows(clips(text="book.txt", jobs=2)) == expected
    shutil.rmtree("corpus")
    options = {"n_workers": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(**options, protocol="tcp://", host="127.0.0.1") as cluster:
        assert rows(clips(text="book.txt", cluster=cluster.scheduler_address)) == expected


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"text": "book.txt", "spans": "in"}, "use one of them"),
        ({"text": "nowhere.txt"}, "no such folder or file"),
        ({"text": "book.pdf"}, "smd reads texts whose names end in"),
        ({"text": "book.txt", "aligner": "tomes"}, "did you mean 'tones'"),
        ({}, "add --text"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(options, problem, tmp_path):
    write("book.txt", BOOK), write("book.pdf", BOOK)
    with pytest.raises(smd.SmdError, match=problem) as caught:
        clips(**options)
    assert not isinstance(caught.value, smd.BatchError)
    assert not (tmp_path / "corpus" / "recipe.yaml").exists()


def test_a_corpus_without_texts_takes_them_only_with_replace():
    smd.export_clips("in", "corpus", ALL_SPEECH, jobs=1)
    with pytest.raises(smd.UsageError, match="text: null"):
        clips(text=write("book.txt", BOOK))
    assert words(clips(text="book.txt", replace=True)) == " ".join(BOOK[30:])
