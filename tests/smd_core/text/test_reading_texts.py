"""Texts in each format, as people have them, and which one belongs to a recording."""

import textwrap
import zipfile

import pytest

import smd_core as smd
from smd_core.registry import as_registry
from smd_core.text import decoding, find_text, read_text

PROSE = [
    "It was late when Mr. Brown and his well-known dog came to London by the slow train.",
    "Nobody met them, so they walked along the Thames to Chelsea, where Anna lived.",
    "She was out.",
]


@pytest.fixture
def read(tmp_path):
    def read(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_text(tmp_path / name)

    return read


def texts(sentences):
    return [sentence.text for sentence in sentences]


@pytest.mark.parametrize("width", [30, 41, 56, 72, 1000])
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n\r\n"])
def test_wrapping_changes_no_sentence(read, width, gap):
    paragraph = textwrap.fill(" ".join(PROSE), width)
    assert texts(read("a.txt", gap.join(["I", *[paragraph] * 3]))) == ["I", *PROSE * 3]


def test_a_sentence_knows_its_line_and_paragraph(read):
    found = read("a.txt", "Title\n\n* * *\n\nOne [a long\nnote] goes\non. Two.\n\n\nThree.")
    assert [(s.text, s.place, s.paragraph, s.start) for s in found] == [
        ("Title", "line 1", 0, None),
        ("One goes on.", "line 5", 1, None),
        ("Two.", "line 7", 1, None),
        ("Three.", "line 10", 2, None),
    ]


def test_each_line_of_a_bare_transcript_is_a_sentence(read):
    lines = ["so we went down to the river", "and there it was in the water", "a very big fish"] * 3
    assert texts(read("a.txt", "\n".join(lines))) == lines


def test_verse_runs_on_to_its_full_stop(read):
    verse = "The sun is low upon the hill\nAnd all the fields are grey,\nThe mill is still.\n"
    whole = " ".join(verse.split())
    assert texts(read("a.txt", verse)) == [whole]
    prose = textwrap.fill(" ".join(PROSE * 3), 70)
    assert texts(read("a.txt", f"{prose}\n\n{verse}"))[-1] == whole
    assert texts(read("a.html", verse.replace("\n", "<br>"))) == [whole]


def test_a_word_that_is_broken_at_a_line_end_is_whole_again(read):
    text = "An exam-\nple, the exam-\nple of a man: a sea-\nman, Anglo-\nSaxon, at sea, "
    text += "for ex-\nample, an example un-\nheard."
    whole = "An example, the example of a man: a sea-man, Anglo-Saxon, at sea, for example, "
    assert texts(read("a.txt", text)) == [whole + "an example unheard."]


def test_wrapped_chinese_gains_no_spaces(read):
    assert texts(read("a.txt", "今天天气很好，我们\n一起去公园。他也来\n了。")) == [
        "今天天气很好，我们一起去公园。",
        "他也来了。",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings(read, encoding):
    assert texts(read("a.TXT", "Été.\r\nOui.", encoding)) == ["Été.", "Oui."]


def test_markdown(read):
    page = (
        "---\ntitle: Hidden\n---\n# The *Start*\n\nSee [the sea](http://x.y/z.html)[^1] and\n"
        "Rome. ![A map](m.png)It is **big**.\n\n```\ncode()\n```\n\n- One\n- Two &amp; three\n"
    )
    assert [(s.text, s.place) for s in read("a.md", page)] == [
        ("The Start", "line 4"),
        ("See the sea and Rome.", "line 6"),
        ("It is big.", "line 7"),
        ("One", "line 13"),
        ("Two & three", "line 14"),
    ]


def test_html(read):
    page = """<html><head><meta charset="iso-8859-1"><title>No</title><style>p {}</style>
    <body><nav><nav>No</nav>No</nav><h1>Café</h1>
    <p><img alt="T" src="t.png">he 1<sup>st</sup> whale<sup>3</sup> had 5 m<sup>2</sup> of
    <span class="pagenum">12</span>Skin.<a href="#n1">1</a> It&rsquo;s <i
    >b</i>ig.<p>A line,<br>And more.<br><br>last <ruby>word<rt>no</rt></ruby>"""
    assert [(s.text, s.place) for s in read("a.html", page, "cp1252")] == [
        ("Café", "line 2"),
        ("The 1st whale had 5 m² of Skin.", "line 3"),
        ("It’s big.", "line 4"),
        ("A line, And more.", "line 5"),
        ("last word", "line 5"),
    ]


@pytest.mark.parametrize("damage", ["<![x y]>", "<!-- open", "<a " * 50_000], ids=range(3))
def test_damaged_html_gives_its_words(read, damage):
    assert texts(read("a.html", f"<p>Fine.{damage}")) == ["Fine."]


def write_epub(path, **more):
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:c"><rootfiles>'
        '<rootfile full-path="OPS/book.opf"/></rootfiles></container>',
        "OPS/book.opf": """<package xmlns="http://www.idpf.org/2007/opf"><manifest>
            <item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
            <item id="z" href="text/z%201.xhtml" media-type="application/xhtml+xml"/>
            <item id="n" href="n.xhtml" media-type="application/xhtml+xml" properties="nav"/>
            </manifest><spine><itemref idref="n"/><itemref idref="z"/><itemref idref="a"/></spine>
            </package>""",
        "OPS/n.xhtml": "<p>Contents</p>",
        "OPS/a.xhtml": '<title/><p>Sec<span epub:type="pagebreak" title="2"/>ond.</p>',
        "OPS/text/z 1.xhtml": '<p>First<a epub:type="noteref" href="n.xhtml">iv</a>.</p>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in (files | more).items():
            book.writestr(name, content)
    return path


def test_an_epub_is_read_in_the_order_of_its_spine(tmp_path):
    assert [(s.text, s.place) for s in read_text(write_epub(tmp_path / "a.epub"))] == [
        ("First.", "z 1.xhtml, line 1"),
        ("Second.", "a.xhtml, line 1"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("META-INF/encryption.xml", '<e><CipherReference URI="OPS/a.xhtml"/></e>', "DRM"),
        ("OPS/book.opf", "<package", "damaged"),
        ("META-INF/container.xml", "<container/>", "damaged"),
        ("OPS/a.xhtml", " " * 10_000, "MB of text"),
    ],
    ids=["locked", "cut short", "no package", "too large"],
)
def test_a_bad_epub_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(decoding, "LARGEST", 9_000)
    with pytest.raises(smd.InputError, match=message):
        read_text(write_epub(tmp_path / "a.epub", **{name: content}))


def test_cues_become_sentences_with_hinted_times(read):
    srt = (
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>We went to</i>\n\n"
        "2\n00:00:02,000 --> 00:00:04,000 X1:4\nRome. Fine\n\n"
        "3\n00:01:00,000 --> 00:01:02,000\n- (laughs) Who?\n- JOHN: Me.\n"
        "4\n00:01:03,000 --> 00:01:04,000\n[applause]\n\n"
        "5\n00:01:05,000 --> 00:01:06,000\n1984\n"
    )
    assert [(s.text, s.place, s.start, s.end) for s in read("a.srt", srt)] == [
        ("We went to Rome.", "00:00:01", 1, 3),
        ("Fine", "00:00:02", 3.2, 4),
        ("Who?", "00:01:00", 60, 61.143),
        ("Me.", "00:01:00", 61.143, 62),
        ("1984", "00:01:05", 65, 66),
    ]


def test_webvtt(read):
    vtt = (
        "WEBVTT - a talk\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "<v Ann>Fish &amp; chips,\n\nNOTE not\nspoken\n\nnext\n00:02.000 --> 00:03.000\n"
        "<v Bob>or <c.red>not</c>.\n"
    )
    assert texts(read("a.vtt", vtt)) == ["Fish & chips,", "or not."]


def test_rolling_captions_give_each_word_once(read):
    vtt = (
        "WEBVTT\nKind: captions\n\n00:00.000 --> 00:02.000\n \nso<00:00.500><c> we went</c>\n\n"
        "00:02.000 --> 00:02.010\nso we went\n \n\n00:02.010 --> 00:04.000\nso we went\nto town\n\n"
        "00:04.000 --> 00:04.010\nto town\n \n\n00:04.010 --> 00:06.000\nto town\nby bus\n"
    )
    assert texts(read("a.vtt", vtt)) == ["so we went", "to town", "by bus"]


def test_a_speaker_may_repeat_a_line(read):
    srt = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\nNo!\n\n" for n in (1, 2, 3))
    assert texts(read("a.srt", srt)) == ["No!"] * 3


def test_lrc(read):
    lrc = "[ar:Nobody]\n[offset:+500]\n[00:01.50][00:09.50]Oh <00:02.00>yes\n[00:05.50]No\n[00:07]"
    found = [(s.text, s.start, s.end) for s in read("a.lrc", lrc)]
    assert found == [("Oh yes", 1, 5), ("No", 5, 6.5), ("Oh yes", 9, 9)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "One.\nCafé.", "line 2: this is not UTF-8"),
        ("a.txt", "[music]\n* * *", "no words"),
        ("a.pdf", "%PDF", "names end in .txt"),
        ("a.epub", "Not a ZIP file", "no EPUB"),
        ("a.html", "<meta charset=klingon>", "'klingon' is unknown"),
        ("a.srt", "Only words.", "found no times"),
        ("a.srt", "1\n00:00:01,000 --> 00:0x:02,000\nHi", "line 2"),
        ("a.srt", "1\n00:00:03,000 --> 00:00:02,000\nHi", "a later end"),
    ],
)
def test_a_bad_text_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(smd.InputError, match=message):
        read(name, content, "cp1252")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["s1/talk.SRT", "talk.txt"], "s1/talk.SRT"),
        (["talk.epub", "talk.labels.txt", "talk.labels (1).txt", "talk.2.txt"], "talk.epub"),
        (["talk.mp3.txt", "talk.txt"], "talk.mp3.txt"),
        (["talk.txt", "talk.en.srt"], "talk.txt"),
        (["talk.pt-BR.vtt", "talk.wav.txt", "talk.labels.txt"], "talk.pt-BR.vtt"),
        (["talk.en.srt", "talk.fr.srt"], "may both be its text"),
        (["talks.txt"], "no text for it"),
    ],
)
def test_which_text_belongs_to_a_recording(tmp_path, files, expected):
    (tmp_path / "s1").mkdir()
    for name in files:
        (tmp_path / name).touch()
    if expected in files:
        assert find_text(tmp_path, "s1/talk.mp3", as_registry(())) == tmp_path / expected
        assert find_text(tmp_path / expected, "other.mp3", as_registry(())) == tmp_path / expected
    else:
        with pytest.raises(smd.InputError, match=expected):
            find_text(tmp_path, "s1/talk.mp3", as_registry(()))
