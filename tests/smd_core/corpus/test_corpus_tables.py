"""Tables as people, scripts and spreadsheets save them."""

import csv
import random

import pandas as pd
import pytest

import smd_core as smd
from smd_core.corpus.table import read_table

TEXT = '"Well," she said; fine'


def rows(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    return [row for _, row in read_table(tmp_path / "t")]


@pytest.mark.parametrize(
    "text",
    [
        'id,text,n\na,"""Well,"" she said; fine",1.5\n',
        '\ufeffID; Text; n\r\n\r\na;"""Well,"" she said; fine";1.5\r\n;;\r\n',
        f"id\ttext\tn\na\t{TEXT}\t1.5\n",
        'id\ttext\tn\na\t"""Well,"" she said; fine"\t1.5',
        'My transcripts\n,id,text,n\n0,a,"""Well,"" she said; fine",1.5\n',
        '{"id": "a", "text": "\\"Well,\\" she said; fine", "n": 1.5, "x": null}\n\n',
    ],
)
def test_each_way_of_saving_gives_the_same_row(tmp_path, text):
    assert rows(tmp_path, text) == [{"id": "a", "text": TEXT, "n": 1.5}]


def test_codes_and_spoken_numbers_stay_text(tmp_path):
    assert rows(tmp_path, "id,text,code,age\na,42,007,30\nb,7,12,\n") == [
        {"id": "a", "text": "42", "code": "007", "age": 30},
        {"id": "b", "text": "7", "code": "12"},
    ]


def test_an_open_quote_in_a_tsv_file_swallows_no_row(tmp_path):
    found = rows(tmp_path, 'id\ttext\na\t"He began\nb\tand ended."\n')
    assert [row["text"] for row in found] == ['"He began', 'and ended."']


@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_csv_module_writes_is_read(tmp_path, seed):
    rng = random.Random(seed)
    texts = ["x" + "".join(rng.choices('ab ,;"\n|é語=', k=12)) + "x" for _ in range(5)]
    with (tmp_path / "t").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=rng.choice(",;\t"))
        writer.writerows([["id", "text"], *enumerate(texts)])
    assert [row["text"] for _, row in read_table(tmp_path / "t")] == texts


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("a,hello\n", "utf-8", "first row must name the columns"),
        ("id,text\na,one, two\n", "utf-8", "t:2: it has more cells than the header"),
        ("id,text,text\n", "utf-8", "two columns are named 'text'"),
        ("id,text\n,hello\n", "utf-8", "t:2: this row has no id"),
        ("id,text\na,é\n", "latin-1", "save it as CSV UTF-8"),
        ('[\n{"id": "a"}]', "utf-8", "t:1: JSON Lines"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, text, encoding, message):
    with pytest.raises(smd.InputError, match=message):
        rows(tmp_path, text, encoding)


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_manifest_that_went_through_pandas_adds_only_the_new_column(project, name, cli):
    project.record("in/a.wav")
    project.clips(measures="snr")
    before = project.rows()
    frame = pd.read_json(project.corpus / "manifest.jsonl", lines=True).assign(text=["a", "b"])
    frame.to_csv(project.root / "t.csv")
    frame.to_json(project.root / "t.jsonl", orient="records", lines=True)
    result = cli("corpus", "add", project.corpus, project.root / name)
    assert (result.stdout, result.stderr) == ("text: added to 2 clips\n", "")
    assert project.rows() == [row | {"text": t} for row, t in zip(before, "ab", strict=True)]


def test_a_faulty_table_changes_nothing_and_strangers_are_counted(project):
    project.record("in/a.wav")
    first, second = (clip.id for clip in project.clips())
    corpus, before = smd.Corpus(project.corpus), project.rows()
    with pytest.raises(smd.InputError, match=f"t.csv:4: {first} is listed twice"):
        corpus.add(project.write("t.csv", f"id,text\n{second},a\n{first},b\n{first},c\n"))
    with pytest.raises(smd.InputError, match="none of its ids"):
        corpus.add(project.write("t.csv", "id,text\nother,a\n"))
    assert project.rows() == before
    with pytest.warns(smd.SmdWarning, match="1 of its ids, such as 'other'"):
        assert corpus.add(project.write("t.csv", f"id,text\nother,a\n{first},b\n")).clips == 1
