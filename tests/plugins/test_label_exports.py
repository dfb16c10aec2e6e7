"""What ELAN, Label Studio, Audition, Audacity and Excel export."""

import json
from itertools import combinations

import pytest

import smd_core as smd
from smd_core import Span

EXPECTED = [Span(0, 8.25, "music"), Span(8.25, 3723.004, "speech")]
ANNOTATIONS = [("default", 0, 8250, "music"), ("default", 8250, 3723004, "speech")]


@pytest.fixture
def read(tmp_path):
    def run(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return smd.read_labels(tmp_path / name)

    return run


def clock(ms):
    return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02}"


# As ELAN's Transcription2TabDelimitedText writes them, and in its order.
FORMATS = {
    "hh:mm:ss.ms": lambda ms: f"{clock(ms)}.{ms % 1000:03}",
    "ss.msec": lambda ms: str(ms / 1000),
    "msec": str,
    "PAL": lambda ms: f"{clock(ms)}:{ms % 1000 // 40:02}",
}
CHOICES = [c for n in (1, 2, 3, 4) for c in combinations(FORMATS, n) if c != ("PAL",)]
KINDS = ("Begin Time", "End Time", "Duration")


def times(begin, end, formats, kinds=KINDS):
    values = dict(zip(KINDS, (begin, end, end - begin), strict=True))
    return [FORMATS[format](values[kind]) for kind in kinds for format in formats]


def table(rows, delimiter="\t"):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def elan_rows(annotations, formats=("hh:mm:ss.ms", "ss.msec"), kinds=KINDS, lead=2, more=()):
    return [
        [*[tier, ""][:lead], *times(begin, end, formats, kinds), value, *more]
        for tier, begin, end, value in annotations
    ]


@pytest.mark.parametrize("formats", CHOICES, ids="+".join)
@pytest.mark.parametrize(("lead", "kinds"), [(2, 3), (2, 2), (1, 3), (0, 3)])
def test_elan_with_a_row_for_each_annotation(read, formats, lead, kinds):
    rows = elan_rows(ANNOTATIONS, formats, KINDS[:kinds], lead)
    media = '"#file:///C:/My, audio/show.wav -- offset: 0"\n\n'
    assert read("show.txt", media + table(rows)) == EXPECTED
    quoted = [[cell if cell[:1].isdigit() else f'"{cell}"' for cell in row] for row in rows]
    assert read("show.csv", table(quoted, ",")) == EXPECTED


@pytest.mark.parametrize("formats", CHOICES, ids="+".join)
@pytest.mark.parametrize("kinds", [KINDS, KINDS[:2], KINDS[::2]], ids="+".join)
def test_elan_with_a_column_for_each_tier(read, formats, kinds):
    header = [f"{kind} - {format}" for kind in kinds for format in formats]
    rows = [
        [*header, "songs", "voices"],
        [*times(0, 8250, formats, kinds), "music", ""],
        [*times(8250, 3723004, formats, kinds), "", "speech"],
    ]
    assert read("show.txt", table(rows) + "\n") == EXPECTED


def test_elan_s_tiers_name_empty_annotations_and_a_transcript_is_left_out(read):
    empty = [("music", 0, 2000, ""), ("speech", 1000, 3000, ""), ("default", 4000, 5000, "")]
    labels = [span.label for span in read("show.txt", table(elan_rows(empty)))]
    assert labels == ["music", "speech+music", "speech", "unnamed"]
    tiers = [("words", 9000, 9500, '"Hello'), *(("Labels", *rest) for _, *rest in ANNOTATIONS)]
    assert read("show.txt", table(elan_rows(tiers))) == EXPECTED


def test_elan_s_export_of_several_files(read):
    other = [("default", 0, 1000, "noise")]
    rows = elan_rows(other, more=["b.eaf", r"C:\a\b.eaf"])
    rows += elan_rows(ANNOTATIONS, more=["show.eaf", r"C:\a\show.eaf"])
    assert read("show.txt", table(rows)) == EXPECTED
    rows = [['"#show.eaf"'], *elan_rows(ANNOTATIONS), [], ['"#b.eaf"'], *elan_rows(other)]
    assert read("show.txt", table(rows)) == EXPECTED
    with pytest.raises(smd.InputError, match="2 recordings"):
        read("all.txt", table(rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(elan_rows(ANNOTATIONS, ["msec"], KINDS[:2], 1)), "seconds or milliseconds"),
        (table(elan_rows(ANNOTATIONS, ["PAL"])), "line 1: the start '00:00:00:00' is not a time"),
        (table(elan_rows(ANNOTATIONS)) + "broken off\n", "line 3: the start ''"),
        (table(elan_rows(ANNOTATIONS[:1])) + "default\t\tsoon\tx\n", "line 2: the start 'soon'"),
        ("Begin Time - msec\tEnd Time - msec\ttier\n#REF!\t5\ta\n", "line 2: the start '#REF!"),
        ("a.wav\t0.0\t1.0\tspeech\nb.wav\t2.0\t3.0\tmusic\n", "found no row"),
        ("speech\t0.0\t1.0\t0.9\n", "found no row"),
    ],
)
def test_tables_like_elan_s_are_refused_where_they_are_unclear(read, text, message):
    with pytest.raises(smd.InputError, match=message):
        read("show.txt", text)


def test_a_label_that_is_a_number_is_no_duration(read):
    assert read("show.txt", "0\t1\t1\n1\t3\t2\n") == [Span(0, 1, "1"), Span(1, 3, "2")]


AUDITION = "Name\tStart\tDuration\tTime Format\tType\tDescription\n"


@pytest.mark.parametrize("name", ["show.csv", "show.txt"])
def test_audition_s_ranges_are_labelled_by_name(read, name):
    rows = [
        ["music", "0:00.000", "0:08.250", "decimal", "Cue", ""],
        ["Marker 02", "0:05.000", "0:00.000", "decimal", "Cue", ""],
        ["speech", "0:08.250", "1:01:54.754", "decimal", "Track", "a note"],
        ["", "1:02:04.000", "0:01.000", "decimal", "Cue"],
    ]
    assert read(name, AUDITION + table(rows)) == [*EXPECTED, Span(3724, 3725, "unnamed")]


def test_audition_s_samples_are_never_taken_for_seconds(read):
    assert read("show.csv", AUDITION + "music\t0\t396000\t48000 Hz\tCue\t\n") == EXPECTED[:1]
    with pytest.raises(smd.InputError, match=r"line 2: .*'30 fps'.*Decimal"):
        read("show.csv", AUDITION + "music\t00:00:00:00\t00:00:08:07\t30 fps\tCue\t\n")


def test_audacity_s_regions_without_a_name(read):
    spans = read("show.txt", "0.000000\t8.000000\t\n8.000000\t9.000000\n9\t9\t\n10\t11\tmusic\n")
    assert spans == [Span(0, 8, "unnamed"), Span(8, 9, "unnamed"), Span(10, 11, "music")]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_excel_s_unicode_text(read, encoding):
    text = '\ufeffstart\tend\tlabel\r\n0\t8,25\t"générique, ""long"""\r\n'
    assert read("show.txt", text, encoding) == [Span(0, 8.25, 'générique, "long"')]


def region(start, end, *labels):
    return {"start": start, "end": end, "channel": 0, "labels": list(labels)}


REGIONS = [region(0, 8.25, "Music"), region(8.25, 3723.004, "Speech")]
OTHER = [region(0, 1, "Noise")]
TRANSCRIPT = {"start": 8.25, "end": 3723.004, "channel": 0, "text": ["Hello"]}


def annotation(regions, **flags):
    return {"result": [{"from_name": "label", "value": value} for value in regions], **flags}


def full(audio, *annotations):
    return {
        "id": 1,
        "data": {"audio": audio},
        "annotations": list(annotations),
        "predictions": [annotation(OTHER)],
    }


def short(audio, regions):
    return {"audio": audio, "id": 1, "kind": regions, "annotation_id": 2, "lead_time": 4.288}


@pytest.mark.parametrize(
    "document",
    [
        [full("/data/upload/1/0a1b2c3d-any.wav", annotation([*REGIONS, TRANSCRIPT]))],
        full("any.wav", annotation(REGIONS)),
        [full("any.wav", annotation(OTHER, was_cancelled=True), annotation(REGIONS))],
        [full("any.wav", annotation(OTHER), annotation(REGIONS, ground_truth=True))],
        [full("any.wav", annotation(REGIONS), annotation(REGIONS[::-1]))],
        [short("any.wav", REGIONS) | {"words": ["Hello"], "mood": "calm"}],
        [short("/data/upload/1/0a1b2c3d-My_show_1.wav", REGIONS), short("b.wav", OTHER)],
        [short("/data/local-files/?d=a%2FMy%20show%20(1).wav", REGIONS), short("b.wav", OTHER)],
        [full("b.wav"), full("s3://audio/My show (1).mp3?version=a.b1", annotation(REGIONS))],
    ],
)
def test_label_studio_s_full_and_short_exports(read, document):
    assert read("My show (1).json", json.dumps(document)) == EXPECTED


def test_label_studio_s_regions_may_have_two_labels_or_none(read):
    document = [short("a.wav", [region(0, 1, "Speech", "Music"), region(1, 2)])]
    spans = read("show.json", json.dumps(document))
    assert spans == [Span(0, 1, "speech+music"), Span(1, 2, "unnamed")]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([short("a.wav", REGIONS), short("b.wav", OTHER)], "2 recordings, such as 'a.wav'"),
        ([short("show.wav", REGIONS), short("show.wav", OTHER)], "2 different annotations"),
        ([full("show.wav"), full("b.wav", annotation(OTHER))], "no annotation"),
        ([short("show.wav", [region(2, 1, "Music")])], "region 1: the end '1' is before"),
        ([short("a.txt", [region(0, 5, "Name") | {"text": "Hello"}])], "found no list"),
    ],
)
def test_label_studio_s_unclear_exports_are_refused(read, document, message):
    with pytest.raises(smd.InputError, match=message):
        read("show.json", json.dumps(document))


@pytest.mark.parametrize(
    "name", ["elan.txt", "elan_header.txt", "label_studio.json", "audition.csv"]
)
def test_the_shared_samples(shared, name):
    spans = smd.read_labels(shared / "data" / "failing" / f"show.{name}")
    assert [(span.end, span.label) for span in spans] == [(8, "music"), (18, "speech")]
