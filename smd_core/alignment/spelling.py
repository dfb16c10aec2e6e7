"""A text in the letters that an aligner hears."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

Codes = NDArray[np.uint8]

ANY = 255  # stands for a few letters of a number or a sign, which is not spoken as it is written
_SPOKEN_SIGNS = "%&+=@§°‰"
_DOUBLED = re.compile(rb"([^\0\xff])(?=\1)|(?<=[^\0])([^\0\xff])(?=\0\2)")


class Spelling(dict[int, str]):
    """Turns texts into the aligner's columns. Its letters stay, and others are romanised."""

    def __init__(self, alphabet: str) -> None:
        self._columns = {letter: chr(column) for column, letter in enumerate(alphabet, 1)}
        self[ord("\n")] = "\0"

    def __missing__(self, point: int) -> str:
        character = chr(point)
        kind = unicodedata.category(character)
        if character in self._columns:
            columns = self._columns[character]
        elif kind[0] == "N" or kind == "Sc" or character in _SPOKEN_SIGNS:
            columns = 2 * chr(ANY)
        elif kind[0] in "LM":
            columns = "".join(self._columns.get(c, "") for c in anyascii(character).lower())
        else:
            columns = ""
        self[point] = columns
        return columns

    def spell_words(self, words: Iterable[str]) -> list[bytes]:
        """Each word's columns. A doubled letter is one sound, so it counts once.

        That holds from word to word too, unless it would leave a word without letters.
        """
        text = unicodedata.normalize("NFC", "\n".join(words)).lower()
        return _DOUBLED.sub(b"", text.translate(self).encode("latin-1")).split(b"\0")

    def spell(self, text: str) -> Codes:
        return np.frombuffer(b"".join(self.spell_words(["".join(text.split())])), np.uint8)
