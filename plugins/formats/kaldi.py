"""Kaldi's data directory."""

import math
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from .manifests import Files, Row, duration

_LINES = {
    "wav.scp": "id || ' ' || audio",
    "reco2dur": "id || ' ' || seconds",
    "utt2dur": "id || ' ' || seconds",
    "segments": "id || ' ' || id || ' 0 ' || seconds",
    "utt2spk": "id || ' ' || speaker",
    "utt2label": "id || ' ' || label",
    "text": "id",
}


def write(rows: Iterable[Row], folder: Path) -> Files:
    """A Kaldi data directory in kaldi/, with the recording as speaker and labels in utt2label."""
    import sqlite3

    folder = folder.resolve()
    # Kaldi needs byte order. A nameless database sorts on disk, in flat memory.
    with closing(sqlite3.connect("")) as clips:
        clips.execute(
            "CREATE TABLE clip (id PRIMARY KEY, speaker, audio, seconds, label) WITHOUT ROWID"
        )
        clips.executemany(
            "INSERT INTO clip VALUES (?, ?, ?, ?, ?)", (_clip(row, folder) for row in rows)
        )

        def select(columns: str) -> sqlite3.Cursor:
            return clips.execute(f"SELECT {columns} FROM clip ORDER BY id")

        for name, columns in _LINES.items():
            yield f"kaldi/{name}", (f"{line}\n" for (line,) in select(columns))
        yield "kaldi/spk2utt", _inverse(select("speaker, id"))


def _clip(row: Row, folder: Path) -> tuple[str, ...]:
    seconds = math.ceil(duration(row) * 1e6) / 1e6  # rounded up, as some readers truncate
    label = re.sub(r"\s+", "_", row["label"])
    speaker = row["id"].rpartition("-")[0]
    return row["id"], speaker, _audio(row, f"{folder}/{row['path']}"), f"{seconds:.6f}", label


def _audio(row: Row, path: str) -> str:
    """The clip itself if it is mono 16-bit WAV, or else a command that makes it so."""
    word = _shell_word(path)
    if word == path and path.endswith(".wav") and (row["channels"], row["bits"]) == (1, 16):
        return path
    return f"ffmpeg -nostdin -v error -i {word} -ac 1 -c:a pcm_s16le -bitexact -f wav - |"


def _shell_word(path: str) -> str:
    if path.isprintable() and "~" not in path:
        return shlex.quote(path)
    # wav.scp can hold neither a line break nor a tilde, so the shell spells them out.
    octal = re.sub(rb"[^\w/.-]", lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return f"\"$(printf '{octal.decode()}')\""


def _inverse(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    for speaker, own in groupby(pairs, key=lambda pair: pair[0]):
        yield f"{speaker} {' '.join(clip for _, clip in own)}\n"
