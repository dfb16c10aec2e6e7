import csv
import json
import signal
import subprocess

import numpy as np
import pytest
import soundfile

import smd_core as smd


@pytest.mark.quick
def test_segment_prints_what_it_saves(shop):
    shop.record("in/cd/a.wav")
    printed = shop.run("segment in/cd/a.wav").stdout
    assert [line.split("\t")[2] for line in printed.splitlines()] == ["speech", "music"]
    assert shop.run("segment in in/cd/a.wav").stdout == printed
    assert shop.run("segment in -o out -f audacity -f RTTM").stdout == ""
    assert shop.files("out")["cd/a.labels.txt"].decode() == printed
    assert shop.files("out")["cd/a.rttm"].startswith(b"SPEAKER")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("segment in", 2, "add -o DIR"),
        ("segment in/a.wav -f csv -f json", 2, "add -o DIR"),
        ("segment in/a.wav --raw 8000", 2, "--raw"),
        ("segment in -o out --shard 3", 2, "I/N"),
        ("segment in -o in/a.wav", 2, "is a file"),
        ("clips in -o out --label speech,music", 2, "--label speech --label music"),
        (
            "clips in -o out --max-duration 0",
            2,
            "greater than or equal to 0.05",
        ),
        ("segment gone.wav -f csv", 1, "gone.wav"),
        ("clips gone.wav -o out", 1, "gone.wav"),
    ],
)
def test_mistakes_are_named_and_write_nothing(shop, words, status, message):
    shop.record("in/a.wav", "in/b.wav")
    result = shop.run(words, status)
    assert message in result.stderr and not result.stdout
    assert not (shop.root / "out").exists()


def test_spans_are_printed_while_the_pipe_is_open_and_a_closed_output_ends_it(shop):
    shop.record("a.wav", seconds=60)
    pcm = soundfile.read(shop.root / "a.wav", dtype="int16")[0].tobytes()
    live = shop.start("segment - --raw 16000", stdin=subprocess.PIPE)
    live.stdin.write(pcm * 2)
    live.stdin.flush()
    assert live.stdout.readline().endswith(b"\tspeech\n")
    live.stdout.close()
    live.stdin.close()
    assert live.wait(timeout=60) == 141
    assert live.stderr.read() == b""


@pytest.mark.parametrize("options", ["", "--raw 16000", "-o out"])
def test_ctrl_c_ends_an_idle_pipe_and_keeps_what_was_heard(shop, options):
    shop.record("a.wav", seconds=20)
    live = shop.start(
        f"segment - -f json {options}",
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    live.stdin.write((shop.root / "a.wav").read_bytes()[:-32_001])
    live.stdin.flush()  # all but a pipe's worth, 2 s, has now been read
    live.send_signal(signal.SIGINT)
    assert live.wait(timeout=60) == 130
    text = shop.files("out")["stdin.json"] if "-o" in options else live.stdout.read()
    assert 16.5 < json.loads(text)["spans"][-1]["end"] < 19.1
    assert live.stderr.read() == b""


def test_the_summary_has_no_empty_rows(shop):
    shop.record("a.wav")
    (shop.root / "a.txt").write_text("0\t2\tspeech\n2\t2.2\tmusic\n")
    summary = shop.run("clips a.wav -o out --spans a.txt").stdout
    assert "0:00:02" in summary and "0:00:00" not in summary and "dropped" not in summary


def test_the_summary_names_the_recordings_that_gave_no_clip(shop):
    for name, end in ("a", 3), ("b", 1):
        shop.record(f"{name}.wav")
        (shop.root / f"{name}.txt").write_text(f"0\t{end}\tspeech\n{end}\t6\tmusic\n")
    command = "clips a.wav b.wav -o out --spans . --label speech --keep duration>2"
    *_, heading, only = shop.run(command).stdout.splitlines()
    assert heading == "no clip from 1 recording"
    assert only.endswith("b.wav  music: not asked for; speech: fails duration>2")


def test_standard_input_can_be_saved_and_cut(shop):
    shop.record("a.wav")
    for command in ("segment", "clips"):
        with (shop.root / "a.wav").open("rb") as file:
            summary = shop.run(f"{command} - -o out", stdin=file).stdout
    assert summary.startswith("2 clips from 1 recording\n")
    assert b"speech" in shop.files("out")["stdin.labels.txt"]
    assert json.loads(shop.files("out")["manifest.jsonl"].splitlines()[0])["id"].startswith(
        "stdin_"
    )
    assert shop.run("clips - -o out", 1, input="text").stderr.startswith("smd: error: stdin: ")


def test_features_are_saved_exactly(shop):
    shop.record("a.wav", seconds=130)
    shop.pipeline.write_text("features: [med, lef]\n")
    expected = smd.extract_features(shop.root / "a.wav", shop.pipeline)
    shop.run("features a.wav -o out")
    shop.run("features a.wav -o out -f csv")
    with np.load(shop.root / "out/a.features.npz") as saved:
        np.testing.assert_array_equal(saved["rows"], expected.rows)
        np.testing.assert_array_equal(saved["times"], expected.times)
        assert tuple(saved["columns"]) == expected.columns == ("med", "lef")
    header, *rows = csv.reader(shop.files("out")["a.features.csv"].decode().splitlines())
    assert header == ["start", "end", "med", "lef"]
    table = np.array(rows, float)
    np.testing.assert_array_equal(table[:, 2:].astype(expected.rows.dtype), expected.rows)
    np.testing.assert_allclose(table[:, :2], expected.times)


def test_a_condition_that_drops_every_clip_gives_one_warning(shop):
    shop.record("in/a.wav")
    (line,) = shop.run("clips in -o out --keep duration>99").stderr.splitlines()
    assert line.startswith("smd: warning: no clip passes --keep")
    looser = shop.run("clips in -o out --keep duration>1 --replace")
    assert looser.stdout.startswith("2 clips") and not looser.stderr


def test_a_misspelt_diarizer_gets_a_plain_question(shop):
    shop.record("in/a.wav")
    result = shop.run("clips in -o out --speakers atuo", status=2)
    assert result.stderr.endswith("a path: unknown diarizer 'atuo'; did you mean 'auto'?\n")
