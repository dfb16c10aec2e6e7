"""Spans with a text and other columns: subtitles, timed transcripts and tables."""

import json
import random
from itertools import pairwise

import av
import pytest

import smd_core as smd
from smd_core import Span
from smd_core.batch.inputs import Recording
from smd_core.batch.label_folder import LabelFolder
from smd_core.errors import unknown
from smd_core.registry import as_registry

SAID = [(1, 3.5, "speech", '"Good evening," she said.'), (4, 6, "speech", "Come in.")]
SRT = (
    '1\n00:00:01,000 --> 00:00:03,500\n"Good evening,"\n<i>she said.</i>\n\n'
    "2\n00:00:03,600 --> 00:00:03,900\n[door]\n\n3\n00:00:04,000 --> 00:00:06,000\n- Come in.\n"
)
SEGMENTS = [{"start": a, "end": b, "text": f" {text}", "tokens": [1]} for a, b, _, text in SAID]
TRANSCRIPTS = {
    "srt": SRT,
    "vtt": "WEBVTT\n\n" + SRT.replace(",0", ".0").replace(",5", ".5"),
    "lrc": f"[ti:A]\n[00:01.00]{SAID[0][3]}\n[00:03.50]\n[00:04.00]Come in.\n[00:06.00]",
    "json": json.dumps({"text": "All of it.", "segments": SEGMENTS}),
    "tsv": f"start\tend\ttext\n1000\t3500\t{SAID[0][3]}\n4000\t6000\tCome in.\n",
    "csv": 'Start,End,Transcript\n1,3.5,"""Good evening,"" she said."\n3.5,4,\n4,6,Come in.\n',
}
SENTENCES = [
    *("Come in.", "=1+1 is two", 'He said "no", twice; a|b.', "1 < 2 & AT&T <b> &amp;", "1984"),
    *("他来了。", "هل أنت هنا؟", "a --> b", '"Yes," he said', "music to my ears"),
]


@pytest.fixture
def read(tmp_path):
    def run(ending, text):
        (tmp_path / f"show.{ending}").write_text(text, encoding="utf-8")
        return smd.read_labels(tmp_path / f"show.{ending}")

    return run


def said(spans):
    return [(span.start, span.end, span.label, span.text) for span in spans]


def spoken(start, end, text, **columns):
    return Span(start, end, "speech", columns={"text": text, **columns})


@pytest.mark.parametrize("ending", TRANSCRIPTS)
def test_a_transcript_is_speech_with_its_text(read, ending):
    assert said(read(ending, TRANSCRIPTS[ending])) == SAID


@pytest.mark.parametrize("header", ["", "start\tend\tlabel\n"])
def test_sentences_that_were_typed_as_labels_are_texts(read, header):
    rows = f"0\t1\tMusic\n1\t3.5\t{SAID[0][3]}\n4\t6\tCome in.\n6\t7\tyes\n"
    expected = [(0, 1, "music", ""), *SAID, (6, 7, "speech", "yes")]
    assert said(read("txt", header + rows)) == expected


def test_names_stay_labels(read):
    spans = read("txt", "0\t1\tadv.\n1\t2\tStation jingle\n2\t3\tDr. Who\n")
    assert [span.label for span in spans] == ["adv.", "Station jingle", "Dr. Who"]
    spans = read("csv", "start,end,text\n0,1,speech\n1,2,Music\n2,3,jingle\n")
    assert said(spans) == [(0, 1, "speech", ""), (1, 2, "music", ""), (2, 3, "jingle", "")]


def test_a_quotation_over_two_rows_swallows_neither(read):
    spans = read("tsv", 'start\tend\ttext\n0\t1.5\t"Come in\n2\t3\tand sit."\n')
    assert [span.text for span in spans] == ['"Come in', 'and sit."']


def test_other_columns_are_kept(read):
    expected = [{"text": "12", "speaker": "1", "score": 0.5, "code": "007"}, {"code": "8"}]
    table = ";start;end;label;text;Speaker;score;code\n0;0;1;ad;12;1;0,5;007\n1;1;2;ad;;;;8\n"
    assert [span.columns for span in read("csv", table)] == expected
    rows = [{"start": n, "end": n + 1, "label": "ad", **row} for n, row in enumerate(expected)]
    assert [span.columns for span in read("json", json.dumps(rows))] == expected


def test_voices_and_songs(read):
    vtt = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>Hi.\n\n00:02.000 --> 00:03.000\n♪ La la ♪\n"
    assert [(span.label, span.columns) for span in read("vtt", vtt)] == [
        ("speech", {"text": "Hi.", "speaker": "Ann"}),
        ("music", {"text": "La la"}),
    ]


def test_a_last_line_without_an_end_is_not_guessed(read):
    with pytest.warns(smd.SmdWarning, match="last line has no end"):
        assert said(read("lrc", "[00:01]One\n[00:02]Two")) == [(1, 2, "speech", "One")]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("3.7,6,speech,B,", [(0, 3.7, "speech", "A"), (3.7, 6, "speech", "B")]),
        ("2,6,speech,B,", [(0, 6, "speech", "A B")]),
        ("0,4,speech,A,", [(0, 4, "speech", "A")]),
        ("2,6,speech,,", [(0, 6, "speech", "")]),
        ("0,4,music,,", [(0, 4, "speech+music", "A")]),
        ("2,4,music,,", [(0, 2, "speech", ""), (2, 4, "speech+music", "")]),
    ],
)
def test_after_an_overlap_a_text_still_fits_its_span(read, second, expected):
    assert said(read("csv", f"start,end,label,text,note\n0,4,speech,A,x\n{second}\n")) == expected


@pytest.mark.parametrize("ending", ["srt", "vtt", "lrc", "TextGrid", "json", "csv", "tsv"])
def test_reading_undoes_writing(tmp_path, ending):
    rng, path = random.Random(0), tmp_path / f"show.{ending}"
    for _ in range(50):
        ticks = sorted(rng.sample(range(10**6), 6))
        spans = [spoken(a / 100, b / 100, rng.choice(SENTENCES)) for a, b in pairwise(ticks)]
        if ending not in ("srt", "lrc"):
            spans[0] = Span(spans[0].start, spans[0].end, "jingle")
        del spans[2]
        smd.Timeline(tuple(spans)).save(path)
        assert said(smd.read_labels(path)) == said(spans)


@pytest.mark.parametrize("ending", ["json", "csv", "tsv"])
def test_tables_keep_every_column(tmp_path, ending):
    spans = (Span(0, 1, "music"), spoken(1, 2, "- Hi", level=-20.5, speaker="=A"))
    smd.Timeline(spans).save(tmp_path / f"a.{ending}")
    assert [s.columns for s in smd.read_labels(tmp_path / f"a.{ending}")] == [{}, spans[1].columns]


@pytest.mark.parametrize("ending", ["srt", "vtt", "lrc"])
def test_ffmpeg_reads_the_texts(tmp_path, ending):
    spans = (spoken(1.5, 3, "Été & co."), spoken(3661, 3662.25, "他来了。"))
    smd.Timeline(spans).save(tmp_path / f"a.{ending}")
    with av.open(tmp_path / f"a.{ending}") as container:
        cues = [
            (float(cue.pts * cue.time_base), float(cue.duration * cue.time_base), bytes(cue))
            for cue in container.demux()
            if bytes(cue).strip()
        ]
    found = [
        (start, length, text.decode().strip().replace("&amp;", "&")) for start, length, text in cues
    ]
    assert found == [(span.start, span.duration, span.text) for span in spans]


def test_praatio_reads_the_texts(tmp_path):
    textgrid = pytest.importorskip("praatio.textgrid")
    smd.Timeline(tuple(spoken(a, b, text) for a, b, _, text in SAID)).save(tmp_path / "a.TextGrid")
    tier = textgrid.openTextgrid(tmp_path / "a.TextGrid", False).getTier("text")
    assert [tuple(entry) for entry in tier.entries] == [(a, b, text) for a, b, _, text in SAID]


def test_transcripts_serve_only_where_there_are_no_labels(tmp_path, read):
    def found(**options):
        recording = Recording(tmp_path / "show.mp3", "", "show.mp3", 0, 0)
        file = LabelFolder(tmp_path, as_registry(), **options).file_for(recording)
        return file and file.path.name

    read("en.srt", SRT)
    assert found() == "show.en.srt"
    for ending, text in TRANSCRIPTS.items():
        read(ending, text)
    assert said(smd.read_labels(tmp_path / found())) == SAID
    assert found(transcripts=False) is None
    read("srt", SRT.replace("Come", "Go"))
    with pytest.raises(smd.InputError, match=r"disagrees with show\.srt"):
        found()
    (tmp_path / "show.mp3.vtt").write_text("damaged")
    read("labels.txt", "0\t9\tmusic\n")
    assert found() == found(transcripts=False) == "show.labels.txt"


def test_a_list_of_labels_in_an_error_is_short():
    assert len(unknown("label", "x", [f"{n} {'long ' * 50}" for n in range(500)])) < 1500
