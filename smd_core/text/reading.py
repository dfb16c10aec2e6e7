"""Reading a text in the format that its name stands for."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from smd_core.errors import InputError
from smd_core.text import epub, markup, plain, subtitles
from smd_core.text.cues import read_cues
from smd_core.text.decoding import decode, read_bytes
from smd_core.text.sentences import Paragraph, Sentence, split_paragraphs


def _plain(path: Path) -> Iterable[Paragraph]:
    return plain.paragraphs(decode(read_bytes(path), path))


def _markdown(path: Path) -> Iterable[Paragraph]:
    return markup.markdown_paragraphs(decode(read_bytes(path), path))


def _html(path: Path) -> Iterable[Paragraph]:
    return markup.html_paragraphs(markup.decode_html(read_bytes(path), path))


def _subtitles(path: Path) -> Iterable[Paragraph]:
    return subtitles.paragraphs(read_cues(path))


READERS: dict[str, Callable[[Path], Iterable[Paragraph]]] = {
    ".txt": _plain,
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".epub": epub.paragraphs,
    **dict.fromkeys((".srt", ".vtt", ".lrc"), _subtitles),
}


def read_text(path: str | os.PathLike[str]) -> Sequence[Sentence]:
    """The sentences of plain text, Markdown, HTML, an EPUB, or SRT, WebVTT or LRC subtitles.

    A file that cannot be read, or has no words, raises `InputError`.
    """
    path = Path(path)
    reader = READERS.get(path.suffix.lower() or ".txt")
    if reader is None:
        raise InputError(
            f"{path}: smd reads texts whose names end in {', '.join(READERS)}; save it as one"
        )
    try:
        sentences = tuple(split_paragraphs(reader(path)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not sentences:
        raise InputError(f"{path}: it holds no words")
    return sentences
