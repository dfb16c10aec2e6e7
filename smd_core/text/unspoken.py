"""What is written but not read aloud, and so must not be in a clip's text."""

import regex

_SUPERSCRIPT = "[⁰¹²³⁴-⁹]"
_INSIDE = r"(?:[^][]|\[[^][]*+\])*+"  # a note may hold another note's mark
_EDITED_LETTERS = regex.compile(r"\[(\p{L})\](?=\p{Ll})|(?<=\p{Ll})\[(s|e?d|es|ing)\]")
_UNSPOKEN = regex.compile(
    rf"\[\^{_INSIDE}\]:|\[{_INSIDE}\]|［[^［］]*+］|\{{\d+\}}"
    rf"|(?<=\p{{L}}{{3}}|[\p{{P}}\p{{M}}\p{{Han}}]){_SUPERSCRIPT}++"  # but "m²" is spoken
    r"|[†‡¶♩-♬🎵🎶\ufe0f]++"
    r"|(?<!\d\s?)\*++|\*++(?!\s?\d)"  # but "2 * 3" is spoken
    r"|(?<![^\W_])_++|_++(?![^\W_])"  # _italics_
)
_INVISIBLE = regex.compile(r"[\0-\x08\x0e-\x1b\x7f\xad\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_GAP = "\0"
_GAP_BEFORE_MARK = regex.compile(rf"(?<![ {_GAP}])[ {_GAP}]*{_GAP}(?=[,.;:!?)])")


def without_unspoken(text: str) -> str:
    """`text` without footnote marks, [remarks], music notes, and the marks for italics.

    Line breaks are kept, even those within a remark, so that every word stays on its line.
    """
    text = _EDITED_LETTERS.sub(r"\1\2", _INVISIBLE.sub("", text))  # "[T]he" is read as "The"
    text, count = _UNSPOKEN.subn(lambda found: "\n" * found[0].count("\n") + _GAP, text)
    return _GAP_BEFORE_MARK.sub("", text).replace(_GAP, "") if count else text
