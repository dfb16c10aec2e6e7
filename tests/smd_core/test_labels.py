import os
import random
import shutil

import pytest

import smd_core as smd
from smd_core import Span
from smd_core.labels import find_labels, overlaps, usual_spelling, write_labels
from smd_core.labels.downloads import download_stem
from smd_core.labels.lookup import labels_named
from smd_core.registry import as_registry

SPANS = [
    Span(0, 1.2345678, "speech", 0.9),
    Span(1.2345678, 4, "speech+music", 0.8),
    Span(4, 5, "noise", 0.7),
    Span(6, 7, "silence"),
]


def save(path, spans=SPANS, format=None):
    write_labels(spans, path, "show", format, as_registry())
    return path


def find(base):
    return find_labels(base, as_registry())


@pytest.fixture
def tidied(tmp_path):
    def run(*rows):
        path = tmp_path / "show.txt"
        path.write_text("".join(f"{start}\t{end}\t{label}\n" for start, end, label in rows))
        return [(span.start, span.end, span.label) for span in smd.read_labels(path)]

    return run


@pytest.mark.parametrize(
    ("name", "beginning"),
    [
        ("a.labels.txt", "0.000000\t"),
        ("a.TXT", "0.000000\t"),
        ("a.b.CSV", "start,end"),
        ("a.Ina.csv", "labels\t"),
        ("a.textgrid", "File type"),
        ("a.vtt", "WEBVTT"),
    ],
)
def test_the_ending_picks_the_format(tmp_path, name, beginning):
    assert save(tmp_path / name).read_text().startswith(beginning)


def test_a_named_format_beats_the_ending(tmp_path):
    assert save(tmp_path / "a.txt", format="RTTM").read_text().startswith("SPEAKER show")


def test_an_unknown_ending_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(smd.UsageError, match=r"a\.mp3: no label format .*\.csv"):
        save(tmp_path / "a.mp3")
    assert not list(tmp_path.iterdir())


def test_a_missing_or_unreadable_file_is_named(tmp_path):
    with pytest.raises(smd.InputError, match=r"gone\.csv: No such file"):
        smd.read_labels(tmp_path / "gone.csv")
    with pytest.raises(smd.InputError, match=r"a\.ffmetadata: smd reads .*\.rttm"):
        smd.read_labels(save(tmp_path / "a.ffmetadata"))


def test_a_plugins_format_is_found_read_and_checked(tmp_path):
    class Plugin:
        @smd.hookimpl
        def smd_writers(self):
            def read(path):
                return [Span(float(path.read_text()), 2, "Music")]

            return {"mine": smd.LabelFormat(".mine", lambda spans, name: iter(()), read)}

    registry = as_registry([Plugin()])
    path = tmp_path / "show.mine"
    path.write_text("1")
    assert find_labels(tmp_path / "show.mp3", registry) == path
    assert smd.read_labels(path, plugins=registry) == [Span(1, 2, "music")]
    path.write_text("nan")
    with pytest.raises(smd.InputError, match="runs from nan to 2"):
        smd.read_labels(path, plugins=registry)


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        (" Speech ", "speech"),
        ("MUSIC.", "music"),
        ("ｎｏｉｓｅ", "noise"),
        ("Speech + Music", "speech+music"),
        ("music & speech", "speech+music"),
        ("Speech and Music", "speech+music"),
        (" Jingle ", "Jingle"),
        ("ge\u0301ne\u0301rique", "générique"),
        ("Speech + Noise", "Speech + Noise"),
    ],
)
def test_usual_spelling(typed, usual):
    assert usual_spelling(typed) == usual


def test_speech_over_music_is_both(tidied):
    assert tidied((5, 6, "Speech"), (0, 10, "music"), (8, 12, "speech")) == [
        (0, 5, "music"),
        (5, 6, "speech+music"),
        (6, 8, "music"),
        (8, 10, "speech+music"),
        (10, 12, "speech"),
    ]


def test_one_label_is_joined_where_it_overlaps_but_not_where_it_touches(tidied):
    rows = (0, 2, "a"), (0, 2, "a"), (1, 3, "a"), (3, 4, "a")
    assert tidied(*rows) == [(0, 3, "a"), (3, 4, "a")]


def test_a_slip_of_the_hand_shortens_the_earlier_span(tidied):
    rows = (0, 2.01, "speech"), (2, 3.001, "music"), (3, 4, "noise")
    assert tidied(*rows) == [(0, 2, "speech"), (2, 3, "music"), (3, 4, "noise")]


def test_thousands_of_slips_at_one_time_are_not_compared_with_each_other(tidied, monkeypatch):
    compared, owner = [], overlaps._owner
    monkeypatch.setattr(overlaps, "_owner", lambda *a: compared.append(len(a[0])) or owner(*a))
    rows = [(n / 1e6, 0.01 + n / 1e6, f"label {n}") for n in range(2000)]
    assert [label for *_, label in tidied(*rows)] == [label for *_, label in rows]
    assert sum(compared) < 10 * len(rows)


def test_a_conflict_is_an_error_with_its_time(tidied):
    with pytest.raises(smd.InputError, match=r"'speech' and 'silence' overlap from 3\.000 to 5\.0"):
        tidied((0, 5, "speech"), (3, 8, "silence"))


@pytest.mark.parametrize("seed", range(30))
def test_overlaps_resolve_as_they_would_second_by_second(tidied, seed):
    rng = random.Random(seed)
    labels = ["speech", "music", "speech+music"]
    rows = [(*sorted(rng.sample(range(30), 2)), rng.choice(labels)) for _ in range(5)]
    result = tidied(*rows)
    assert result == sorted(result)
    for second in range(30):
        drawn = {label for start, end, label in rows if start <= second < end}
        expected = ["speech+music"] if len(drawn) > 1 else list(drawn)
        assert [label for start, end, label in result if start <= second < end] == expected


@pytest.mark.parametrize(
    "ending", [".labels.txt", ".txt", ".CSV", ".tExtGrid", ".mp3.labels.txt", ".ina.csv", ".rttm"]
)
def test_the_label_file_is_found_among_similar_names(tmp_path, ending):
    for other in ("ep[1].txt", "ep[1].2.3.txt", "ep[1].2.wav.labels.txt", "ep[1].2.vtt"):
        save(tmp_path / other)
    assert find(tmp_path / "ep[1].2.mp3") is None
    path = save(tmp_path / f"ep[1].2{ending}")
    assert find(tmp_path / "ep[1].2.mp3") == path


def test_a_missing_folder_has_no_labels(tmp_path):
    assert find(tmp_path / "gone" / "show.mp3") is None


def test_transcripts_and_metadata_are_passed_over(tmp_path):
    (tmp_path / "show.txt").write_text("Chapter 1\nFrom start to end, in 1,000,000 words.\n")
    (tmp_path / "show.json").write_text('{"segments": [{"start": 0, "end": 1, "text": "Hello"}]}')
    (tmp_path / "show.csv").write_text("artist,title\nMe,Song\n")
    assert find(tmp_path / "show.mp3") is None
    path = save(tmp_path / "show.rttm")
    assert find(tmp_path / "show.mp3") == path


@pytest.mark.parametrize("broken", ["0\t1\tspeech\n1\tx\tmusic\n", "a\tb\tspeech\n"])
def test_a_broken_file_is_not_passed_over(tmp_path, broken):
    save(tmp_path / "show.csv")
    (tmp_path / "show.labels.txt").write_text(broken)
    with pytest.raises(smd.InputError, match=r"show\.labels\.txt"):
        find(tmp_path / "show.mp3")


ENDINGS = [".csv", ".ina.csv", ".json", ".labels.txt", ".rttm", ".segments", ".TextGrid"]


def test_of_files_that_agree_the_fullest_is_chosen(tmp_path):
    for ending in ENDINGS:
        save(tmp_path / f"show{ending}")
    assert find(tmp_path / "show.mp3").name == "show.csv"
    (tmp_path / "show.csv").unlink()
    (tmp_path / "show.json").unlink()
    assert "speech+music" in [span.label for span in smd.read_labels(find(tmp_path / "show.mp3"))]


@pytest.mark.parametrize("edited", ENDINGS)
def test_files_that_disagree_are_an_error(tmp_path, edited):
    for ending in ENDINGS:
        os.utime(save(tmp_path / f"show{ending}"), (0, 0))
    save(tmp_path / f"show{edited}", [Span(0, 1, "speech"), *SPANS[1:]])
    with pytest.raises(smd.InputError, match=f"show{edited} disagrees with .* changed last"):
        find(tmp_path / "show.mp3")


def test_a_folder_is_listed_once_until_it_changes(tmp_path, monkeypatch):
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    os.utime(tmp_path, (0, 0))
    assert [find(tmp_path / f"{number}.mp3") for number in range(5)] == [None] * 5
    assert len(listed) == 1
    path = save(tmp_path / "3.txt")
    assert find(tmp_path / "3.mp3") == path


CORRECTED = [Span(0, 7, "jingle")]
AWKWARD = "Episode 12: What now?"


def dated(path, time, spans=SPANS):
    os.utime(save(path, spans), (time, time))
    return path


@pytest.mark.parametrize("number", [" (1)", "(1)", "-2", " 2", " (1) (12)"])
@pytest.mark.parametrize("name", ["show", "show (1)", AWKWARD])
def test_a_numbered_download_replaces_older_files_with_a_warning(tmp_path, name, number):
    dated(tmp_path / f"{name}.labels.txt", 1)
    dated(tmp_path / f"{name}.csv", 1)
    path = dated(tmp_path / f"{download_stem(name)}.labels{number}.txt", 2, CORRECTED)
    with pytest.warns(smd.SmdWarning, match=r"latest download.* in place of .*\.csv, .*\.txt"):
        assert find(tmp_path / f"{name}.mp3") == path
    assert find(tmp_path / "other.mp3") is None


def test_the_latest_download_has_the_highest_number_and_the_latest_time(tmp_path):
    dated(tmp_path / "show.labels (9).txt", 1)
    path = dated(tmp_path / "show.labels (10).txt", 1, CORRECTED)
    with pytest.warns(smd.SmdWarning):
        assert find(tmp_path / "show.mp3") == path
    for newer in ("show.labels (9).txt", "show.labels.txt"):
        dated(tmp_path / newer, 2)
        with pytest.raises(smd.InputError, match=r"disagrees with show\.labels \(10\)\.txt"):
            find(tmp_path / "show.mp3")


def test_a_broken_download_is_not_passed_over(tmp_path):
    save(tmp_path / "show.labels.txt")
    (tmp_path / "show.labels (1).txt").write_text("oops")
    with pytest.raises(smd.InputError, match=r"show\.labels \(1\)\.txt"):
        find(tmp_path / "show.mp3")


def test_names_that_browsers_would_confuse_keep_their_own_downloads(tmp_path):
    names = ["a?", "a*", "a%", "a  b", "a\u00a0b", ".a", "é" * 110, "é" * 111, "aux"]
    paths = [save(tmp_path / f"{download_stem(name)}.labels.txt") for name in names]
    assert [find(tmp_path / f"{name}.mp3") for name in names] == paths
    assert len(set(paths)) == len(names)


@pytest.mark.parametrize("ending", [".labels.txt", ".labels (1).txt"])
def test_a_file_that_a_browser_renamed_is_named_in_an_error(tmp_path, ending):
    save(tmp_path / f"Episode 12_ What now_{ending}", CORRECTED)
    for _ in ("alone", "beside the old labels"):
        with pytest.raises(smd.InputError, match=r"What now_\.labels.* may be meant for Episode"):
            find(tmp_path / f"{AWKWARD}.opus")
        save(tmp_path / f"{AWKWARD}.labels.txt")


def test_accents_match_however_they_are_composed(tmp_path):
    path = save(tmp_path / "caf\u00e9.labels.txt")
    assert find(tmp_path / "cafe\u0301.mp3") == path


@pytest.mark.filterwarnings("error")
def test_a_newer_file_without_the_recording_s_suffix_is_mentioned(tmp_path):
    path = dated(tmp_path / "show.mp3.labels.txt", 2)
    dated(tmp_path / "show.labels.txt", 1, CORRECTED)
    assert find(tmp_path / "show.mp3") == path
    dated(tmp_path / "show.labels.txt", 3, CORRECTED)
    with pytest.warns(smd.SmdWarning, match=r"the newer .*show\.labels\.txt"):
        assert find(tmp_path / "show.mp3") == path


@pytest.mark.parametrize("name", ["show", AWKWARD])
def test_a_newer_download_with_a_suffix_is_mentioned(tmp_path, name):
    path = dated(tmp_path / f"{name}.labels.txt", 1)
    dated(tmp_path / f"{download_stem(name + '.wav')}.labels.txt", 2, CORRECTED)
    with pytest.warns(smd.SmdWarning, match=r"the newer .*\.wav\."):
        assert labels_named(tmp_path / name, as_registry()) == path


def test_a_download_above_its_recording_s_subfolder_is_mentioned(cli, sample, tmp_path):
    (tmp_path / "audio" / "season").mkdir(parents=True)
    shutil.copy(sample, tmp_path / "audio" / "season")
    assert cli("segment", tmp_path / "audio", "-p", "med", "-o", tmp_path / "out").returncode == 0
    save(tmp_path / "out" / "sample.labels.txt")
    with pytest.warns(smd.SmdWarning, match=r"move it to .*season.sample\.labels\.txt"):
        find(tmp_path / "out" / "season" / "sample.opus")
