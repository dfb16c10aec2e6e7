"""Label files as people save and type them."""

import pytest

import smd_core as smd
from smd_core import Span

EXPECTED = [Span(0, 12.5, "speech"), Span(12.5, 3723.25, "music")]
SHORT_GRID = '''File type = "ooTextFile"
Object class = "TextGrid"

0 3723.25 <exists> 3 ! 3 tiers
"TextTier" "marks" 0 3723.25 1
5 "cough"
"IntervalTier" "voices" 0 3723.25 2
0 1.25e1 "Speech"
12.5 3723.25 ""
"IntervalTier" "songs" 0 3723.25 2
0 12.5 " "
12.5 3723.25 "music"'''


@pytest.fixture
def read(tmp_path):
    def run(ending, text, encoding="utf-8"):
        path = tmp_path / f"show.{ending}"
        path.write_bytes(text.encode(encoding))
        return smd.read_labels(path)

    return run


def rttm(*rows):
    return "".join(
        f"SPEAKER {name} 1 {start} {duration} <NA> <NA> {label} <NA> <NA>\n"
        for name, start, duration, label in rows
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("txt", "12,500000\t3723,250000\tMusic\n\n0,000000\t12,500000\t speech \n"),
        ("txt", "0\t12.5\tspeech\n\\\t80.0\t4000.0\n3\tcough\n4\t4\t\n12.5\t3723.25\tmusic"),
        ("txt", "0 12,5 speech\n  12,5   3723,25 music\n"),
        ("txt", "My radio show\n0\t12.5\tspeech\n12.5\t\t3723.25 music\n"),
        ("txt", "start end label\n0:00 0:12.5 speech\n0:12.5 1:02:03.25 music\n"),
        ("txt", "# draft\n0\t12.5\tspeech\tloud\n#5\t6\tnoise\n12.5\t3,723.25\tmusic\n"),
        ("txt", '"0"\t"12.5"\t"speech"\n"12.5"\t"3723.25"\t"music"\n'),
        ("txt", "０\t１２．５\tspeech\n12.5 s\t3723.25 s\tmusic\n"),
        ("csv", "0,12.5,speech\n12.5,3723.25,music\n"),
        ("csv", "0, 12.5, speech\n12.5, 3723.25, music\n"),
        ("csv", "start, end, label\n0, 12.5, speech\n12.5, 3723.25, music\n"),
        ("txt", "0\t12,5\tspeech\n12,5\t3 723,25\tmusic\n"),
        ("csv", "speech,0,12.5\nmusic,12.5,3723.25\n"),
        ("csv", "sep=;\nLabel;End;Start\nspeech;12,5;0\n;;\nmusic;3.723,25;12,500\n"),
        ("csv", 'Episode 12,\n,start,end,label\n0,0,"12,5",speech\n1,"12,5","3723,25",music\n'),
        ("csv", "Start (ms),Duration (ms),Class,Text\n0,12500,speech,Hi\n12500,3710750,music,\n"),
        ("csv", "label,start,end\nspeech,0,12.5\nlabel,start,end\nmusic,12.5,3723.25\n"
                "Total,12.5,3735.75"),
        ("csv", "labels\tstart\tstop\nfemale\t0.0\t12.5\nmusic\t12.5\t3723.25\n"),
        ("csv", "file,onset,offset,label\nshow.wav,0,12.5,speech\nb.wav,0,9,noise\n"
                "show.wav,12.5,3723.25,music\n"),
        ("segments", "0,12.5,speech\n12.5,3723.25,music\n"),
        ("json", '[{"start": 0, "end": "12,5", "label": "speech"},\n'
                 '{"Label": "music", "Start": 12.5, "Duration": 3710.75, "confidence": null}]'),
        ("rttm", ";; two shows\nSPKR-INFO show 1 <NA> <NA> <NA> unknown speech <NA>\n"
                 + rttm(("b", 0, 99, "noise"), ("show", 0, 12.5, "speech"))
                 + "NON-SPEECH show 1 12.5 3710.75 <NA> music <NA> <NA>\n"),
        ("TextGrid", SHORT_GRID),
    ],
)  # fmt: skip
def test_every_spelling_gives_the_same_spans(read, ending, text, encoding, newline):
    assert read(ending, text.replace("\n", newline), encoding) == EXPECTED


@pytest.mark.parametrize(
    ("ending", "text", "message"),
    [
        ("txt", "0\t1\ta\n\nnan\t2\tb\n", "line 3: the start 'nan' is not a time"),
        ("txt", "-1\t2\ta\n", "line 1: the start '-1' is not a time"),
        ("txt", "0\t1e999\ta\n", "line 1: the end '1e999' is not a time"),
        ("txt", "5\t2\ta\n", "line 1: the end '2' is before the start '5'"),
        ("csv", "start,end,label\n0,2,\n", "line 2: the label is missing"),
        ("txt", "\t1\ta\n1\t2\tb\n", "line 1: the start '' is not"),
        ("txt", "\t1\t\n1\t2\t\n", "line 1: the start '' is not"),
        ("txt", "about 0\t1\ta\n1\t2\tb\n", "line 1: the start 'about 0' is not"),
        ("txt", "0\t1\ta\n1\t1:75\tb\n", "line 2: the end '1:75' is not"),
        ("txt", "1\t1\ta\n2\t2\tb\n", "only points"),
        ("txt", "0.5\t1,234\ta\n", "line 1: the end '1,234' could be 1.234 or 1234"),
        ("csv", "start;end;label\n0,5;1.234;a\n", "line 2: the end '1.234' could be"),
        ("csv", "start,end,label\n#DIV/0!,1,a\n", "line 2: the start '#DIV/0!'"),
        ("csv", "start,end,label\n0,5,12,5,a\n", "line 2: '0,5,12,5,a' has too many columns"),
        ("csv", "0,5,12,5,a\n", "line 1: the columns .* are unclear"),
        ("csv", "Anfang,Dauer,Art\n0,1,a\n", "line 1: the columns .* are unclear"),
        ("csv", "start,end,text\n0,1,\n", "no row has a label or a text"),
        ("csv", "start,end\n0,1\n", "line 1: no column is headed 'label'"),
        ("csv", 'start,end,label\n0,1,"a\n1,2,b\n', "line 2: .*check its quotes"),
        ("csv", "start,end,label,confidence\n0,1,a,7\n", "line 2: the confidence '7'"),
        ("json", '[\n{"start": 0,', "line 2: this is not JSON"),
        pytest.param("json", "[" * 100_000 + "]" * 100_000, "nested too deeply", id="deep"),
        ("json", '[{"start": 0, "end": 1, "label": ["a"]}]', "span 1: the label must be a single"),
        ("json", '[{"start": NaN, "end": 1, "label": "a"}]', "span 1: the start 'NaN'"),
        ("json", '[{"start": 0, "end": 1, "label": "a"}, null]', "span 2: None needs"),
        ("rttm", rttm(("a", 0, 1, "x"), ("b", 1, 1, "x")), "2 recordings, such as 'a' and 'b'"),
        ("rttm", rttm(("my show", 0, 1, "x")), "line 1: .* %20 for a space"),
        ("rttm", rttm(("a", 5, -1, "x")), "line 1: the duration '-1'"),
        ("TextGrid", SHORT_GRID.replace("0 1.25e1", "-3 12.5"), "line 8: the start '-3'"),
        ("TextGrid", SHORT_GRID.rpartition("\n")[0], "line 11: expected a number, not the end"),
        ("TextGrid", SHORT_GRID + '\n1 2 "a"', "line 13: '1' comes after the last interval"),
        ("TextGrid", '"ooTextFile" "Pitch"', "no TextGrid"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, ending, text, message):
    with pytest.raises(smd.InputError, match=rf"show\.{ending}.*{message}"):
        read(ending, text)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_a_table_in_another_encoding_is_refused(read, encoding):
    with pytest.raises(smd.InputError, match="not UTF-8"):
        read("txt", "0\t1\tgénérique\n", encoding)


def test_the_peers_labels_map_back_only_in_their_layouts(read):
    def labels(*arguments):
        return [span.label for span in read(*arguments)]

    ina = "labels\tstart\tstop\nmale\t0\t1\nnoEnergy\t1\t29.080000000000002\n"
    assert labels("csv", ina) == labels("ina.csv", ina) == ["speech", "silence"]
    assert labels("segments", "0\t1\tother\n") == ["noise"]
    assert labels("csv", "start,end,label\n0,1,male\n1,2,other\n") == ["male", "other"]


def test_beside_a_labels_tier_only_speech_and_music_tiers_count(read):
    grid = SHORT_GRID.replace('"voices"', '"labels"')
    assert read("TextGrid", grid) == EXPECTED
    assert read("TextGrid", grid.replace('"music"', '"la la"')) == EXPECTED[:1]
