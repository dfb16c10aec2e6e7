"""Putting a timeline, its audio and the files in assets/ together as one HTML text."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path
from string import Template

from smd_core.display.colours import USUAL, label_colours, spare_colours
from smd_core.engine.levels import FRAME_RATE
from smd_core.review_page.preview import OVERLAP_SECONDS, PIECE_SECONDS
from smd_core.spans import MUSIC, SPEECH
from smd_core.timeline import Timeline

ASSETS = files("smd_core.review_page") / "assets"
SCRIPTS = (
    "helpers", "spans", "draft", "levels", "preview", "player", "view", "labels", "overview",
    "trace", "queue", "pointer", "keyboard", "commands", "review",
)  # fmt: skip
UNLABELLED = ""


def page_html(
    timeline: Timeline,
    labels: Iterable[str],
    download: str,
    pieces: Sequence[Path],
    folder: str | None,
) -> str:
    """The page, which offers `labels` and saves a label file called `download`.

    The `pieces` of audio are embedded, unless they are in a `folder` beside the page.
    """
    offered = {*labels, *timeline.totals()}
    if offered & {SPEECH, MUSIC}:
        offered |= set(USUAL)  # so that the number keys mean the same on every such page
    names = [piece.name for piece in pieces]
    spans = list(_rows(timeline))
    colours = label_colours(offered)
    unused = (colour for colour in spare_colours() if colour not in colours.values())
    recording = {
        "name": timeline.name,
        "fileName": download,
        "identity": hashlib.sha256(json.dumps([timeline.name, names, spans]).encode()).hexdigest(),
        "spans": spans,
        "colours": list(colours.items()),
        "spareColours": list(islice(unused, 100)),
        "levels": _base64(timeline.levels.tobytes()),
        "levelRate": FRAME_RATE,
        "preview": {
            "pieces": names,
            "seconds": PIECE_SECONDS,
            "overlap": OVERLAP_SECONDS,
            "folder": folder,
        },
    }
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in SCRIPTS),
        # Without a "<", no name or label can end the script element or open a comment in it.
        recording=json.dumps(recording, separators=(",", ":")).replace("<", r"\u003c"),
        pieces="" if folder else "\n".join(map(_piece_element, pieces)),
    )


def piece_script(piece: Path) -> str:
    """A piece as a script in the folder beside the page, for assets/preview.js to load."""
    return f'document.currentScript.audio = "{_base64(piece.read_bytes())}";\n'


def _piece_element(piece: Path) -> str:
    return f'<script type="text/plain" id="{piece.name}">{_base64(piece.read_bytes())}</script>'


def _rows(timeline: Timeline) -> Iterator[tuple[float, float, str, float | None]]:
    """The spans for the page. Each gap between them becomes an unlabelled span."""
    rated = any(span.confidence != 1 for span in timeline)
    reached = 0.0
    for span in timeline:
        start, end = round(span.start, 6), round(span.end, 6)
        if start > reached:
            yield reached, start, UNLABELLED, None
        yield start, end, span.label, round(span.confidence, 4) if rated else None
        reached = end
    duration = len(timeline.levels) / FRAME_RATE
    if not reached or duration - reached > 2 / FRAME_RATE:  # the last frame may be short
        yield reached, duration, UNLABELLED, None


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
