from xml.etree import ElementTree

import numpy as np

from smd_core import Span, Timeline
from smd_core.display.colours import USUAL


def shown(timeline):
    return ElementTree.fromstring(timeline._repr_html_())


def test_spans_lie_where_they_are_in_time_and_gaps_stay_empty():
    page = shown(Timeline((Span(0, 30, "speech"), Span(60, 90, "music")), "show"))
    bands = [(g.get("fill"), g[1].get("x"), g[1].get("width")) for g in page.iter("g")]
    assert bands == [(USUAL["speech"], "0", "300"), (USUAL["music"], "600", "300")]
    assert "speech 0:30.0" in "".join(page.itertext())


def test_names_and_labels_stay_text():
    page = shown(Timeline((Span(0, 1, '</svg>"&'),), "<script>"))
    assert (page.find(".//b").text, page.find(".//title").text) == ("<script>", '</svg>"&')


def test_ten_hours_stay_small_and_show_each_stretch_s_main_label():
    spans = [
        Span(second + start, second + end, label)
        for second in range(36000)
        for start, end, label in ((0, 0.3, "music"), (0.3, 1, "speech"))
    ]
    timeline = Timeline(tuple(spans), levels=np.full(3_600_000, -30, np.int8))
    assert len(timeline._repr_html_()) < 20_000
    assert [title.text for title in shown(timeline).iter("title")] == ["speech"]


def test_an_empty_timeline_says_so():
    assert "no spans" in "".join(shown(Timeline(())).itertext())
