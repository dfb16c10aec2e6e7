"""Writing the page and its audio. Only an earlier page and its audio may be replaced."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from smd_core.errors import UsageError
from smd_core.files import atomic
from smd_core.review_page.document import Document, piece_script
from smd_core.review_page.preview import PIECE_NAME

MARK = b'<meta name="generator" content="smd review">'
MOST_EMBEDDED_BYTES = 16_000_000


def check_target(page: Path) -> None:
    if page.is_dir():
        raise UsageError(f"{page} is a folder; name the page, such as {page / 'review.html'}")
    if page.is_file() and page.stat().st_size:
        with page.open("rb") as file:
            if MARK not in file.read(200):
                raise UsageError(f"{page} exists and is no review page; choose another name")
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{page}: the page's name must end in .html, or no browser will show it")


def write_page(page: Path, document: Document, pieces: Sequence[Path]) -> None:
    """Write the new audio, then the page, then delete the old audio, so the page always plays."""
    folder = page.with_name(f"{page.name}.audio")
    beside = sum(piece.stat().st_size for piece in pieces) > MOST_EMBEDDED_BYTES
    scripts = {folder / f"{piece.name}.js": piece for piece in pieces if beside}
    for script, piece in scripts.items():
        _write(script, piece_script(piece))
    _write(page, document.html(pieces, folder.name if beside else None))
    for script in folder.glob("*.js"):
        if re.fullmatch(PIECE_NAME, script.stem) and script not in scripts:
            script.unlink()
            with suppress(OSError):  # fails unless the folder is now empty
                folder.rmdir()


def _write(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")
