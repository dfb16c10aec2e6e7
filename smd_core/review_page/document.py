"""Putting a page's data, its audio and the files in assets/ together as one HTML text."""

import base64
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

ASSETS = files("smd_core.review_page") / "assets"
SHARED_SCRIPTS = ("helpers", "keyboard", "pieces")


class Document(NamedTuple):
    """`kind` names the folder in assets/ that has page.html, page.css and the `scripts`."""

    kind: str
    scripts: Sequence[str]
    data: Mapping[str, Any]

    def html(self, pieces: Sequence[Path], folder: str | None) -> str:
        """The `pieces` of audio are embedded, unless they are in a `folder` beside the page."""
        scripts = [f"shared/{name}.js" for name in SHARED_SCRIPTS]
        scripts += [f"{self.kind}/{name}.js" for name in self.scripts]
        data = json.dumps({**self.data, "audioFolder": folder}, separators=(",", ":"))
        return Template(_asset("shared/frame.html")).substitute(
            style=_asset("shared/base.css") + _asset(f"{self.kind}/page.css"),
            body=_asset(f"{self.kind}/page.html"),
            # Without a "<", no text of a user's can end the script element or open a comment in it.
            data=data.replace("<", r"\u003c"),
            pieces="" if folder else "\n".join(map(_piece_element, pieces)),
            script="\n".join(map(_asset, scripts)),
        )


def piece_script(piece: Path) -> str:
    """A piece as a script in the folder beside the page, for assets/shared/pieces.js to load."""
    return f'document.currentScript.audio = "{as_base64(piece.read_bytes())}";\n'


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _piece_element(piece: Path) -> str:
    return f'<script type="text/plain" id="{piece.name}">{as_base64(piece.read_bytes())}</script>'


def _asset(name: str) -> str:
    return ASSETS.joinpath(*name.split("/")).read_text(encoding="utf-8")
