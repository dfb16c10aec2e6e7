"""Sentences, clauses and what is not spoken."""

import random
from itertools import pairwise

import pytest

from smd_core.text import clause_breaks, join_sentences, read_text, without_unspoken

# A bar marks each break.
SENTENCES = [
    "Call me Ishmael. |Some years ago I sailed. |Why? |Who knows!",
    "Mr. Smith met Dr. J. R. Jones at St. Paul's. |They left at 3.30 p.m. on the dot.",
    "It cost $3.50, i.e. too much. |See No. 5, p. 12 of example.org. |That was 1999. |Go.",
    "“Who is it?” she asked. |“Me.” |He didn't. |(It was late.) |'Go!' |They went.",
    "Well... perhaps. |Wait . . . |Then it fell?! |Yes.",
    "« Tu viens ? » dit-il. |« Jamais ! » |M. Dupont partit. |Quoi ? |Rien.",
    "Am 3. Oktober kam z. B. Prof. Weiß. |„Geh!“ |Er ging. |»Wohin?« |»Fort.«",
    "—¿Vienes? —preguntó la Sra. Ruiz. |¡Claro! |—Bien.",
    "А. С. Пушкин жил на ул. Мойки. |Это всё.",
    "यह घर है। |डॉ. शर्मा आए॥ |क्या? |हाँ।",
    "আমি যাই।|তুমি এসো।",
    "هل أنت هنا؟ |نعم. |یہ گھر ہے۔ |ٹھیک",
    "他来了。|“你好！”|她说。|圆周率是3.14。|好吗?|好。",
    "「行こう。」と彼は言った。|はい！|そうです。",
    "네. |알겠습니다. |가요.",
    "ሰላም ነው። |Բարեւ։ |ហើយ។ |End",
    "a transcript in small letters. |it goes on. |and on",
]
CLAUSES = [
    "When it rains, |we stay; |when not: |we go.",
    "It cost 1,234.50 at 10:30 in 1914–18 for the well-known man.",
    "Years ago—|never mind--|I left – |or fled |(so they say) |at last.",
    "“Stop,” |he said, |“now!”",
    "« Viens, » |dit-il ; |puis : |« Non ! »",
    "— Oui, |dit Mr. Smith.",
    "他来了，|我走了；|好、|坏。",
    "جاء، |ثم ذهب؛ |وانتهى.",
    "ฉันไปตลาด |แล้วกลับบ้าน",
]


@pytest.mark.parametrize("marked", SENTENCES)
def test_sentences_end_where_a_reader_ends_them(marked, tmp_path):
    (tmp_path / "a.txt").write_text(marked.replace("|", ""), encoding="utf-8")
    found = [sentence.text for sentence in read_text(tmp_path / "a.txt")]
    assert found == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize("marked", CLAUSES)
def test_clauses(marked):
    text = marked.replace("|", "")
    edges = [0, *clause_breaks(text), len(text)]
    clauses = [text[start:end] for start, end in pairwise(edges)]
    assert clauses == marked.split("|")


def test_sentences_are_joined_as_their_script_does():
    assert join_sentences(["One.", "Two."]) == "One. Two."
    assert join_sentences(["他来了。", "“你好！”", "她说。"]) == "他来了。“你好！”她说。"


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("The whale[12] sank.[a] So† it* goes.²", "The whale sank. So it goes."),
        ("Thanks [applause], all [Footnote 1: see [2]].", "Thanks, all."),
        ("♪ La la ♪", "La la"),
        ("It was _very_ *odd*, my_name.", "It was very odd, my_name."),
        ("[T]he 5 m² room³ is 2 * 3 (or so).", "The 5 m² room is 2 * 3 (or so)."),
        ("hy\xadphen می\u200cروم", "hyphen می\u200cروم"),
    ],
)
def test_what_is_not_spoken_is_left_out(written, spoken):
    assert " ".join(without_unspoken(written).split()) == spoken


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html", ".srt"])
def test_no_letter_is_lost_or_moved_whatever_the_punctuation(suffix, tmp_path):
    rng = random.Random(0)
    pieces = [*"..,,!?;…。।—“”«»\"' \n", "\n\n", " ", " ", "Mr", "word", "Word", "字", "घर"]
    for _ in range(100):
        text = "Go " + "".join(rng.choices(pieces, k=60))
        path = tmp_path / f"a{suffix}"
        path.write_text("0:01.0 --> 0:09.0\n" * (suffix == ".srt") + text, encoding="utf-8")
        sentences = read_text(path)
        found = "".join(sentence.text for sentence in sentences)
        assert list(filter(str.isalnum, found)) == list(filter(str.isalnum, text))
        for sentence in sentences:
            assert sentence.text == " ".join(sentence.text.split())
            breaks = clause_breaks(sentence.text)
            assert all(a < b for a, b in pairwise([0, *breaks, len(sentence.text)]))
