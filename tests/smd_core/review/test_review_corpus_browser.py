"""A corpus's review page as a person uses it, opened from disk in headless Chromium."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest
from browsing import download, press
from scipy.stats import binomtest, hypergeom

import smd_core as smd
from smd_core.review_page import page_files

expect = pytest.importorskip("playwright.sync_api", reason="needs the playwright package").expect

ARABIC = "ذهب الولد إلى المدرسة (BBC 3) ثم عاد."


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.html"


def saved(tab):
    rows = map(json.loads, download(tab).path().read_text("utf-8").splitlines())
    return {row.pop("id"): row for row in rows}


def selected(tab):
    return tab.evaluate("review.clip.id")


def test_verdicts_go_into_the_corpus_and_decide_the_export(visit, cli, sample, tmp_path, page):
    folder, text = tmp_path / "voice", '=1+1, "he" said | ثم عاد'
    smd.export_clips(sample, folder, "asr", max_duration=5, min_duration=1, jobs=1)
    bad, mended, good, *rest = (clip.id for clip in smd.review(folder, page))
    tab = visit(page)
    press(tab, "Space")
    tab.wait_for_function("review.player.progress > 0")
    press(tab, "x", "e")
    tab.keyboard.insert_text(text)
    press(tab, "Enter", "Enter")
    file = download(tab)
    assert file.suggested_filename == "voice.review.jsonl"
    file.save_as(tmp_path / file.suggested_filename)
    press(tab, "x")  # not saved

    added = cli("corpus", "add", folder, tmp_path / file.suggested_filename)
    assert (added.returncode, added.stderr) == (0, "")
    smd.Corpus(folder).export(tmp_path / "out")
    texts = {clip.id: clip.text for clip in smd.Corpus(tmp_path / "out")}
    assert texts == {mended: text, good: None} | dict.fromkeys(rest) and bad not in texts

    assert [clip.id for clip in smd.review(folder, page)] == rest
    tab.reload()
    expect(tab.locator("#summary")).to_contain_text("1 rejected before")
    expect(tab.locator("#share")).to_have_text(f"{2 / (2 + len(rest)):.0%}")
    assert saved(tab) == {rest[0]: {"rejected": True}}


def test_edits_survive_a_reload_and_a_new_page_and_reach_a_second_tab(visit, listed, page):
    corpus = listed({"text": "old", "snr": n} for n in range(6))
    ids = [clip.id for clip in smd.review(corpus, page)]
    first, second = visit(page), visit(page)
    press(first, "x", "e", "!")
    first.reload()  # in the middle of typing
    assert selected(first) == ids[2]
    expect(second.locator("#heard")).to_have_text("2 of 6 heard")
    smd.review(corpus, page, keep="snr = 0")
    assert saved(visit(page)) == {
        ids[0]: {"rejected": True},
        ids[1]: {"rejected": False, "text": "old!"},
    }
    smd.review(listed([{}] * 6, "other"), page)
    expect(visit(page).locator("#heard")).to_have_text("0 of 6 heard")


def test_mending_can_be_cancelled_replayed_left_and_undone(visit, listed, page):
    ids = [clip.id for clip in smd.review(listed([{"text": "a\r\nb"}] * 5), page)]
    tab = visit(page)
    press(tab, "e", "x", "Escape", "Enter")
    press(tab, "e", "x", "Tab", "Space", "1")
    tab.get_by_role("option").nth(2).click()
    press(tab, "e", "y")
    tab.get_by_role("button", name="Reject").click()
    press(tab, "x", "Control+z")
    assert selected(tab) == ids[3]
    assert saved(tab) == {
        ids[0]: {"rejected": False},
        ids[1]: {"rejected": False, "text": "a bx 1"},
        ids[2]: {"rejected": True, "text": "a by"},
    }


def test_holding_a_key_judges_one_clip(visit, listed, page):
    smd.review(listed([{}] * 5), page)
    tab = visit(page)
    for key in ["Enter"] * 3 + ["x"] * 3:
        tab.keyboard.down(key)
    expect(tab.locator("#heard")).to_have_text("2 of 5 heard")


def test_the_estimate_has_wilsons_interval_and_counts_no_picked_clip(visit, listed, page):
    smd.review(listed({"snr": n} for n in range(20_000)), page, sample=30)
    tab = visit(page)
    press(tab, *["Enter"] * 17, "x", "x", "e", "a", "Enter")
    low, high = binomtest(17, 20).proportion_ci(method="wilson")
    interval = f"{np.floor(100 * low):.0f}–{np.ceil(100 * high):.0f}%, with 95% confidence"
    expect(tab.locator("#interval")).to_have_text(interval)
    press(tab, "ArrowDown", "x", "x")
    expect(tab.locator("#basis")).to_contain_text("2 more will count")
    expect(tab.locator("#share")).to_have_text("85%")
    press(tab, "1", "Enter")
    expect(tab.locator("#heard")).to_have_text("23 of 30 heard")

    for clips, heard in (60, 40), (300, 200), (10**6, 200):
        intervals = tab.evaluate(
            "([n, all]) => Array.from({ length: n + 1 }, (_, good) => wilson(good, n, all))",
            [heard, clips],
        )
        coverage = [
            hypergeom(clips, good, heard).pmf(range(heard + 1))
            @ [one["low"] <= good / clips <= one["high"] for one in intervals]
            for good in np.linspace(clips / 2, clips * 0.98, 20).astype(int)
        ]
        assert 0.93 < np.mean(coverage) < 0.97


def test_a_corpus_that_is_heard_whole_needs_no_interval(visit, listed, page):
    smd.review(listed([{}] * 4), page)
    tab = visit(page)
    press(tab, "ArrowDown", "Enter", "x", "Enter", "Enter")  # the last goes to the skipped one
    expect(tab.locator("#estimate p").first).to_have_text("75% of all")


@pytest.mark.parametrize("name", ["match", "order", 'it\'s "$HOME" `id` <b>'])
def test_thresholds_set_by_ear_give_a_keep_that_keeps_those_clips(visit, listed, page, name):
    rng = np.random.default_rng(0)
    rows = [{"snr": n / 5, name: None if n % 9 == 0 else rng.random()} for n in range(200)]
    corpus = listed(rows)
    smd.review(corpus, page, sample=1, keep="snr < 30 OR snr > 35")
    tab = visit(page)
    tab.get_by_role("button", name="snr 10 to 12").click()
    first = selected(tab)
    tab.wait_for_function("id => review.clip.id !== id", arg=first)  # it plays on by itself
    assert all(10 <= rows[int(id[5:])]["snr"] < 12 for id in (first, selected(tab)))
    press(tab, "]", "ArrowRight", "[")  # a lower limit above the upper one takes its place
    tab.get_by_role("button", name=f"{name} 0.65 to 0.7").click()
    tab.get_by_role("button", name="Keep < 0.7").click()
    tab.reload()

    command = tab.locator("#keep").text_content()
    option, condition = shlex.split(command)
    assert option == "--keep" and ("$" not in command or command.startswith("--keep '"))
    kept = [r for r in rows if 12 <= r["snr"] < 30 or r["snr"] > 35 if (r[name] or 1) < 0.7]
    assert corpus.stats(keep=condition).total.clips == len(kept)
    expect(tab.locator("#kept")).to_contain_text(f"Keeps {len(kept)} clips")


def test_speakers_and_repeats_stand_side_by_side(visit, listed, page):
    rows = [{"speaker": name} for name in ["Ana"] * 3 + ["Bo"] * 2]
    smd.review(listed([*rows, {"repeat_of": "show-000000004"}]), page)
    tab = visit(page)
    press(tab, "3")
    ana, bo = (group.bounding_box() for group in tab.locator("#groups > *").all())
    assert ana["y"] == bo["y"] and ana["x"] < bo["x"]
    press(tab, "ArrowRight")
    expect(tab.locator("#facts")).to_contain_text("Bo")
    press(tab, "4")
    assert selected(tab) == "show-000000004"
    press(tab, "ArrowDown", "x")
    assert saved(tab) == {"show-000000005": {"rejected": True}}


def test_texts_stay_text_run_their_own_way_and_fit_a_phone(visit, listed, page):
    odd = "</script><b>x</b> $data " + "long" * 30
    rows = [{"text": ARABIC * 3, "speaker": odd, odd: n, "source": f"/{'s' * 99}"} for n in (1, 2)]
    corpus = listed([*rows, {"text": odd, "repeat_of": "show-000000000"}], "name" * 20)
    smd.review(corpus, page, keep=f"label <> '{odd}'")
    tab = visit(page)
    direction = "one => getComputedStyle(one).direction"
    for text, way in (ARABIC, "rtl"), (odd, "ltr"):
        words = tab.locator("[role=option] [dir]", has_text=text).first
        words.click()
        assert words.evaluate(direction) == tab.get_by_label("Text").evaluate(direction) == way
        expect(tab.get_by_label("Text")).to_have_value(re.compile(re.escape(text)))
    for width in 375, 920:
        tab.set_viewport_size({"width": width, "height": 700})
        for keys in "1", "m]", "3", "4":
            press(tab, *keys)
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, keys
            assert tab.get_by_label("Text").evaluate("t => t.scrollHeight <= t.clientHeight")
            expect(tab.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
    assert not tab.locator("b").count()


def test_missing_audio_is_reported_until_it_is_back(visit, listed, page, monkeypatch):
    monkeypatch.setattr(page_files, "MOST_EMBEDDED_BYTES", 0)
    corpus = listed([{}])
    smd.review(corpus, page)
    shutil.rmtree(page.with_name("page.html.audio"))
    tab = visit(page)
    expect(tab.get_by_role("alert")).to_contain_text("page.html.audio")
    smd.review(corpus, page)
    press(tab, "+", "Space")
    tab.wait_for_function("review.player.progress > 0.9")
    expect(tab.get_by_role("alert")).to_be_hidden()
    expect(tab.locator("#speed")).to_have_text("1.25×")
