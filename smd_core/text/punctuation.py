"""Where sentences and clauses end, in any script and without knowing the language.

A doubtful full stop is passed over: two sentences in one clip do no harm, but half a sentence does.
"""

from collections.abc import Iterable, Iterator, Sequence

import regex

_STOP = r"[\p{Sentence_Terminal}…།༎]"
_COMMA = r"[\p{Terminal_Punctuation}--\p{Sentence_Terminal}]"
_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}ー、-〿！-･]"  # written without spaces
_SPACED_BY_CLAUSE = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# “ closes a German quotation but opens a Chinese one. French puts a space before ».
_CLOSERS = r"""(?:[\p{Pe}\p{Pf}]|[\p{Pi}"'](?!\w)|\s[»›](?!\w))*+"""

_SENTENCE_END = regex.compile(rf"(?P<stop>{_STOP}(?:\s?{_STOP})*+)(?P<closers>{_CLOSERS})\s*+")
_CLAUSE_END = regex.compile(
    rf"(?:{_COMMA}|[!?…)]|\.\.\.){_CLOSERS}\s++(?![!?:;.—–])"
    rf"|[，、；：！？）]{_CLOSERS}"
    r"|(?<=[^\s\d—―-])(?:[—―]++|--++)(?=[\w\p{Pi}])"
    r"|\s(?:[—–―]++|-++)\s"
    r"|(?<=\w)\s(?=\()"
    rf"|(?<={_SPACED_BY_CLAUSE})\s(?={_SPACED_BY_CLAUSE})",
    regex.V1,
)
_TITLES = (
    "Adm Capt Capts Cdr Col Dott Dra Esq Fig Gen Gov Hon Ing Jr Maj Messrs Mevr Mlle Mme Mons Pres "
    "Prof Profa Rep Rev Sen Sig Sra Sres Srta Sta Ste Ud Uds Vol "
    "al bzw ca cf dhr dr ggf inż mevr mgr mr mrs np prof sog tzw ul vgl viz vs "
    "акад гр им проф св см тов ул"
)
_ABBREVIATION = regex.compile(
    r"(?r)(?<![\w'’])(?:"
    r"(?![\p{Hangul}\p{Han}])\p{L}\p{M}*"  # an initial, or the end of "U.S." or "e.g."
    r"|\p{Lu}(?<![AEIOUY])[b-df-hj-np-tv-xz]{1,3}"  # no vowel, as in "Mrs." or "St."
    r"|(?<![.,:])\d{1,2}"  # an ordinal, as in "3. Oktober"
    rf"|{'|'.join(_TITLES.split())})"
)
_SHORT_WORD = regex.compile(r"(?r)(?<!\w)\p{L}{1,3}")
_NEXT_LETTER = regex.compile(r"\W{0,8}(\w)")
_GOES_ON = regex.compile(rf"(?r)(?:{_COMMA}|\p{{Pd}})\W{{0,2}}", regex.V1)
_MARK = regex.compile(r"\p{Terminal_Punctuation}")
_TIGHT_BREAK = regex.compile(
    rf"(?<={_WIDE}[“”]?)\n(?=[“”]?{_WIDE})|(?<=\S(?:—|--)|\w-)\n(?=\w)",
)
_SAMPLE = 200_000  # characters that are enough to tell how a text is punctuated
_LONGEST_STANZA = 60  # lines
_LONGEST_CLAUSE = 150  # characters; prose has a mark every 40 to 80


def sentence_breaks(paragraph: str) -> Iterator[int]:
    """The offset at which each sentence but the first begins."""
    has_capitals = not _next_letter(paragraph, 0).islower()
    for end in _SENTENCE_END.finditer(paragraph):
        if end.end() < len(paragraph) and _ends_sentence(end, has_capitals):
            yield end.end()


def clause_breaks(sentence: str) -> list[int]:
    """The offset at which each clause but the first begins."""
    first = _NEXT_LETTER.search(sentence)
    ends = (found.end() for found in _CLAUSE_END.finditer(sentence, first.end() if first else 0))
    return [end for end in ends if _next_letter(sentence, end)]


def join_sentences(texts: Iterable[str]) -> str:
    """Sentences, clauses or lines as one line, with a space wherever their script has one."""
    lines = "\n".join(filter(None, (" ".join(text.split()) for text in texts)))
    return _TIGHT_BREAK.sub("", lines).replace("\n", " ") if "\n" in lines else lines


def goes_on(line: str, following: str) -> bool:
    """Whether punctuation or case shows that a sentence runs on from `line` to the next."""
    return _next_letter(following.lstrip(), 0).islower() or bool(_GOES_ON.match(line.rstrip()))


def is_verse(lines: Sequence[str]) -> bool:
    """Whether lines are a stanza: none begins in lower case, although one ends in a comma."""
    return (
        len(lines) <= _LONGEST_STANZA
        and not any(_next_letter(line.lstrip(), 0).islower() for line in lines)
        and any(line.rstrip().endswith((",", ";")) for line in lines)
    )


def is_punctuated(text: str) -> bool:
    sample = text[:_SAMPLE]
    return len(_MARK.findall(sample)) * _LONGEST_CLAUSE >= len(sample)


def is_prose(text: str) -> bool:
    """Whether sentences are marked as in a book. In a bare transcript only its lines mark them."""
    sample = text[:_SAMPLE]
    firsts = [_next_letter(sample, end.end()) for end in _SENTENCE_END.finditer(sample)]
    return is_punctuated(sample) and 2 * sum(map(str.islower, firsts)) <= len(firsts)


def _ends_sentence(end: regex.Match[str], has_capitals: bool) -> bool:
    text, stop, after = end.string, end["stop"], end.end()
    following = _next_letter(text, after)
    if text[after] in ",;:،，、" or (end["closers"] and following in ("と", "っ")):
        return False
    if not text[after - 1].isspace() and stop[-1] in ".!?…．":
        # Only scripts without spaces go straight on, and "3.14" or "example.org" is one word.
        return stop[-1] != "…" and bool(regex.match(_WIDE, text[after]) and not following.isdigit())
    if following.islower() and (has_capitals or end["closers"]):
        return False
    if stop != "." or end["closers"]:
        return True
    before = text[max(0, end.start() - 12) : end.start()]
    is_reference = following.isdigit() and _SHORT_WORD.match(before)  # as in "No. 5"
    return not (is_reference or _ABBREVIATION.match(before))


def _next_letter(text: str, offset: int) -> str:
    found = _NEXT_LETTER.match(text, offset)
    return found[1] if found else ""
