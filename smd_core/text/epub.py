"""EPUB: a ZIP file of pages, which its package file lists in reading order."""

import posixpath
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from smd_core.errors import InputError
from smd_core.text.decoding import check_size
from smd_core.text.markup import decode_html, html_paragraphs
from smd_core.text.sentences import Paragraph

ENCRYPTION = "META-INF/encryption.xml"
# zipfile raises RuntimeError for a password or an unknown compression, and KeyError for no member.
_DAMAGE = (BadZipFile, EOFError, KeyError, RuntimeError, ElementTree.ParseError, zlib.error)


def paragraphs(path: Path) -> Iterator[Paragraph]:
    try:
        with ZipFile(path) as book:
            pages = _pages(book, path)
            check_size(sum(book.getinfo(page).file_size for page in pages), path)
            if not _encrypted(book, path).isdisjoint(pages):
                raise InputError(f"{path}: it is locked by DRM; use a copy that is not")
            for page in pages:
                html = decode_html(book.read(page), f"{path}, {page}")
                yield from html_paragraphs(html, posixpath.basename(page))
    except _DAMAGE as error:
        cause = str(error).strip('"')
        raise InputError(f"{path}: this is no EPUB, or a damaged one: {cause}") from None


def _pages(book: ZipFile, path: Path) -> list[str]:
    """The names of the pages in reading order, without the table of contents."""
    root = _xml(book, "META-INF/container.xml", path).find(".//{*}rootfile")
    name = "" if root is None else root.get("full-path", "")
    package = _xml(book, name, path)
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    spine = (items.get(entry.get("idref")) for entry in package.iterfind("{*}spine/{*}itemref"))
    return [
        posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(item.get("href", ""))))
        for item in spine
        if item is not None
        and "html" in item.get("media-type", "")
        and "nav" not in item.get("properties", "").split()
    ]


def _encrypted(book: ZipFile, path: Path) -> set[str]:
    """The names of the encrypted files. In a book without DRM they are only fonts."""
    if ENCRYPTION not in book.namelist():
        return set()
    references = _xml(book, ENCRYPTION, path).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _xml(book: ZipFile, name: str, path: Path) -> ElementTree.Element:
    check_size(book.getinfo(name).file_size, path)
    return ElementTree.fromstring(book.read(name))
