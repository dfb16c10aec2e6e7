import os
import pty
import subprocess
import sys
from contextlib import suppress

import click
import pytest

from smd_core import UsageError
from smd_core.cli import smd


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"Notes on the recording.\n" * 50, "not")],
)
def test_an_unusable_file_gives_one_line_and_status_1(cli, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "book.mp3").write_bytes(content)
    result = cli("segment", "book.mp3", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("smd: error: book.mp3: ")
    assert cause in line.lower()


def test_a_misspelt_key_gives_one_line_and_status_2(cli, sample, tmp_path):
    (tmp_path / "my.yaml").write_text("extends: default\nsmother: viterbi\n")
    result = cli("segment", sample, "-p", "my.yaml", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    expected = "smd: error: my.yaml:2: smother: unknown key 'smother'; did you mean 'smoother'?\n"
    assert result.stderr == expected


def test_a_name_cannot_drive_the_terminal(cli, tmp_path):
    result = cli("segment", "a\n\x1b[2J.wav", cwd=tmp_path)
    assert result.stderr.startswith("smd: error: a\\n\\x1b[2J.wav: ")


def test_help_imports_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "smd_core", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "segment" in result.stdout
    assert "numpy" not in result.stderr


def test_progress_shows_on_a_terminal_and_stays_out_of_the_results(cli, sample):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "smd_core", "segment", sample]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as smd:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while part := os.read(screen, 4096):
                shown += part
        results = smd.stdout.read().decode()
    os.close(screen)
    assert b"0.02 of 0.02 h" in shown
    plain = cli("segment", sample)
    assert (results, plain.stderr) == (plain.stdout, "")


def test_an_option_for_one_value_is_refused_twice(cli, sample):
    result = cli("segment", "-p", "lef", sample, "--pipeline=med")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == "smd: error: --pipeline takes one value, but is given 2 times\n"


def test_repeats_are_refused_within_groups_too(monkeypatch):
    options = [["-o"], ["--each"], ["--flag"]]
    kinds = [{}, {"multiple": True}, {"is_flag": True}]
    params = [click.Option(names, **kind) for names, kind in zip(options, kinds, strict=True)]
    inner = click.Command("inner", params=params, callback=lambda **given: given)
    monkeypatch.setattr(smd, "get_command", lambda *_: click.Group("outer", [inner]))

    def run(line):
        return smd.main(line.split(), standalone_mode=False)

    assert run("outer inner -o -o --each a --each b --flag --flag")["each"] == ("a", "b")
    with pytest.raises(UsageError, match="-o takes one value"):
        run("outer inner -o a -ob")


def test_a_plain_run_imports_nothing_that_it_does_not_use(tmp_path, sample):
    program = (
        "import sys, smd_core as smd;"
        f"smd.export_clips({str(sample)!r}, {str(tmp_path)!r}, labels='speech');"
        "print({'pydantic', 'duckdb', 'regex', 'smd_core.alignment'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr
