"""Plain text, whose line breaks may end a paragraph or only wrap it."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

from smd_core.text.punctuation import goes_on, is_prose, is_punctuated, is_verse
from smd_core.text.sentences import Line, Paragraph

WIDEST = 200  # characters; nobody wraps lines at more
FULL = 0.8  # the share of the width that a wrapped line fills, in a proportional font too

_WORD = regex.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = regex.compile(
    r"(?P<hyphen>[-‐\xad¬])(?= *\n)(?<=(?P<head>\w+).) *\n *(?P<tail>\p{Ll}\w*)(?P<rest>\S*)"
)


def paragraphs(text: str) -> Iterator[Paragraph]:
    """The paragraphs. Headings and the lines of a list or a bare transcript are one each."""
    lengths = [len(line.rstrip()) for line in text.split("\n")]
    width = _wrapping_width(lengths) if is_punctuated(text) else None
    prose = is_prose(text)
    lines = _mend_words(text).split("\n")

    def continues(before: int, index: int) -> bool:
        is_wrapped = width and lengths[before] + len(lines[index].split()[0]) >= FULL * width
        return bool(is_wrapped) or (prose and goes_on(lines[before], lines[index]))

    for _, indices in groupby(range(len(lines)), key=lambda index: lengths[index] > 0):
        block = [index for index in indices if lines[index].strip()]
        is_stanza = is_verse([lines[index] for index in block])
        paragraph: Paragraph = []
        for before, index in pairwise(block[:1] + block):
            if paragraph and not is_stanza and not continues(before, index):
                yield paragraph
                paragraph = []
            paragraph.append(Line(lines[index], f"line {index + 1}"))
        yield paragraph


def _wrapping_width(lengths: list[int]) -> int | None:
    """The width that most lines within paragraphs nearly fill, if there is one."""
    inner = sorted(length for length, following in pairwise(lengths) if length and following)
    if not inner:
        return None
    width = inner[len(inner) * 9 // 10]
    return width if width <= WIDEST and inner[len(inner) // 2] >= FULL * width else None


def _mend_words(text: str) -> str:
    """Move the rest of each word that is broken at a line's end up to its beginning.

    The text's other words tell "exam-ple", which loses its hyphen, from "well-known". A word that
    stands nowhere else follows the text's habit: printers break any word, editors only compounds.
    """
    broken = list(_BROKEN_WORD.finditer(text))
    if not broken:
        return text
    known = {word[0].lower() for word in _WORD.finditer(_BROKEN_WORD.sub("0\n", text))}

    def evidence(word: regex.Match[str]) -> int:
        """1 for a single word, -1 for a compound, and 0 if the text does not tell."""
        head, tail = word["head"].lower(), word["tail"]
        if word["hyphen"] in "\xad¬" or (head + tail in known and f"{head}-{tail}" not in known):
            return 1
        return -1 if f"{head}-{tail}" in known or {head, tail} <= known else 0

    habit = sum(map(evidence, broken))

    def mend(word: regex.Match[str]) -> str:
        hyphen = "" if (evidence(word) or habit) > 0 else word["hyphen"]
        return f"{hyphen}{word['tail']}{word['rest']}\n"

    return _BROKEN_WORD.sub(mend, text)
