"""NIST's Rich Transcription Time Marked format, which diarization tools use."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

import smd_core as smd

from .cells import Row, read_text, to_spans
from .times import in_milliseconds

# Whitespace shifts the columns. pyannote reads with pandas, which takes quotes for quoting and
# these whole words for missing values.
_UNSAFE = r'[\s%"]|^(?=(?i:#?n/?a|<na>|null|none|-?nan)$).'
_OTHER_TYPES = "SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX FILLER EDIT IP SU CB A/P SPKR-INFO"


def write(spans: Iterable[smd.Span], recording: str) -> Iterator[str]:
    """RTTM, with the label in the speaker's place."""
    for start, end, label in in_milliseconds(spans):
        times = f"{start / 1000:.3f} {(end - start) / 1000:.3f}"
        yield f"SPEAKER {_word(recording)} 1 {times} <NA> <NA> {_word(label)} <NA> <NA>\n"


def read(path: Path) -> list[smd.Span]:
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = ["" if field.upper() == "<NA>" else unquote(field) for field in line.split()]
        kind = fields[0].upper() if fields else "#"
        if kind.startswith((";", "#")) or kind in _OTHER_TYPES.split():
            continue
        if kind not in ("SPEAKER", "NON-SPEECH") or not 8 <= len(fields) <= 10:
            raise smd.InputError(
                f"{path}, line {number}: {line.strip()!r} is not RTTM; write "
                "SPEAKER NAME 1 START DURATION <NA> <NA> LABEL <NA> <NA>, with %20 for a space"
            )
        cells = {
            "recording": fields[1],
            "start": fields[3],
            "duration": fields[4],
            "label": fields[7 if kind == "SPEAKER" else 6],
            "confidence": "".join(fields[8:9]),
        }
        rows.append(Row(f"line {number}", cells))
    return to_spans(rows, path)


def _word(text: str) -> str:
    return re.sub(_UNSAFE, lambda found: "".join(f"%{b:02X}" for b in found[0].encode()), text)
