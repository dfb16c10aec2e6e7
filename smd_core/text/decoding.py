"""A text file's characters, within the limit on its size."""

import codecs
import re
from pathlib import Path

from smd_core.errors import InputError

LARGEST = 100_000_000  # bytes; War and Peace has 3 million


def check_size(size: int, name: object) -> None:
    if size > LARGEST:
        raise InputError(
            f"{name}: it holds over {LARGEST // 10**6} MB of text; give each recording its own part"
        )


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(LARGEST + 1)
    check_size(len(content), path)
    return content


def decode(content: bytes, name: object, encoding: str = "utf-8") -> str:
    """The text with \\n for every line ending. A byte-order mark overrules `encoding`."""
    if content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        encoding = "utf-16"
    elif content.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding.upper()} text; save it as UTF-8"
        ) from None
    except (LookupError, UnicodeError):
        raise InputError(
            f"{name}: its encoding {encoding!r} is unknown; save it as UTF-8"
        ) from None
    if "\0" in text:
        raise InputError(f"{name}: this is not UTF-8 text; save it as UTF-8")
    return re.sub(r"\r\r?\n|\r", "\n", text)
