"""Steps over a whole corpus, and measures that give the same whenever they run."""

import os
from collections.abc import Sequence
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import smd_core as smd
from smd_core.testing import check_plugin

RANK = '''
import smd_core as smd

def rank(corpus: smd.Corpus, *, first: int = 0) -> dict[str, dict[str, int]]:
    """Each clip's place by length."""
    clips = sorted(corpus, key=lambda clip: clip.duration)
    return {clip.id: {"rank": n} for n, clip in enumerate(clips, first)}

@smd.hookimpl
def smd_steps():
    return {"rank": rank}
'''


def plugin(kind, **things):
    return [SimpleNamespace(**{f"smd_{kind}s": smd.hookimpl(lambda: things)})]


def ranks(project):
    return [
        row["rank"]
        for row in sorted(project.rows(), key=lambda row: (row["duration"], row["rank"]))
    ]


def test_a_step_in_a_file_adds_a_column_follows_growth_and_is_in_the_card(project, cli):
    file = project.write("rank.py", RANK)
    project.record("in/a.wav")
    project.clips()
    added = cli("corpus", "add", project.corpus, "--step", "rank", "--plugin", file)
    assert (added.stdout, ranks(project)) == ("rank: added to 2 clips\n", [0, 1])
    project.record("in/b.wav", seconds=4)
    with pytest.raises(smd.UsageError, match=r"unknown step 'rank'.*--plugin"):
        project.clips()
    project.clips(plugins=[file], manifests="nemo")
    assert ranks(project) == [0, 1, 2, 3] and "rank" in project.rows("nemo.jsonl")[0]
    stamps = project.stamps()
    project.clips(plugins=[file])
    assert project.stamps() == stamps

    corpus = smd.Corpus(project.corpus, plugins=[file])
    corpus.remove(where="rank = 0")
    assert ranks(project) == [0, 1, 2]
    corpus.add(steps="rank", set={"rank.first": 1})
    assert ranks(project) == [1, 2, 3]
    corpus.export(project.root / "v1")
    assert "the step rank" in (project.root / "v1/README.md").read_text()


def test_a_sketch_must_be_an_array_whenever_it_is_made(project):
    def peak(clip, samples):
        return float(samples.max())

    @smd.sketches(peak)
    def peaks(corpus):
        return {clip.id: {"peak": corpus.sketch(peak, clip)} for clip in corpus}

    plugins, refusal = plugin("step", peaks=peaks), "'peak' returned float, not an array"
    project.record("in/a.wav")
    with pytest.raises(smd.SmdError, match=refusal):
        project.clips(plugins=plugins, steps="peaks")
    project.clips()
    with pytest.raises(smd.SmdError, match=refusal):
        smd.Corpus(project.corpus, plugins=plugins).add(steps="peaks")


def test_the_manifest_is_renewed_before_a_step_only_if_that_reads_it(project):
    lengths = []

    def lazy(corpus):
        lengths.append(len(project.rows()))
        return {clip.id: {"n": 1} for one in corpus.recordings() for clip in corpus.clips_of(one)}

    def reader(corpus):
        lengths.append(corpus.manifest.read_text().count('"n": 1'))
        return {}

    project.record("in/a.wav")
    project.clips()
    project.record("in/b.wav")
    project.clips(steps=["lazy", "reader"], plugins=plugin("step", lazy=lazy, reader=reader))
    assert lengths == [2, 4]


def test_python_limits_blas_for_measures_and_steps_as_the_command_does(project):
    def threads():
        return max(pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"])

    plugins = plugin("measure", measured=lambda clip, samples: {"measured": threads()})
    plugins += plugin("step", step=lambda corpus: {c.id: {"stepped": threads()} for c in corpus})
    project.record("in/a.wav")
    with threadpool_limits(2):
        project.clips(measures="measured", steps="step", plugins=plugins)
        assert threads() == 2
    assert {(row["measured"], row["stepped"]) for row in project.rows()} == {(1, 1)}


def test_a_step_is_told_what_changed_and_keeps_its_other_values(project):
    calls = []

    def count(corpus, changed: Sequence[str]):
        calls.append([name[0] for name in changed])
        clips = (clip for name in changed for clip in corpus.clips_of(name))
        return {clip.id: {"n": len(calls), "odd": None} for clip, _ in corpus.samples(clips)}

    plugins = plugin("step", count=count)
    for name in "ab":
        project.record(f"in/{name}.wav")
        project.clips(steps="count", plugins=plugins)
    assert [(row["n"], row["odd"]) for row in project.rows()] == [(1, None)] * 2 + [(2, None)] * 2
    min(project.corpus.glob(".smd/steps/*/*"), key=lambda f: "a_" not in f.read_text()).write_text(
        ""
    )
    with pytest.warns(smd.SmdWarning, match="is damaged"):
        project.clips(plugins=plugins)
    assert calls == [["a"], ["b"], ["a"]] and [row["n"] for row in project.rows()] == [3, 3, 2, 2]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda corpus: 1 / 0, "step 'bad' failed: ZeroDivisionError"),
        (lambda corpus: [], "returned list, not a dict by clip id"),
        (lambda corpus: {"x": {"a": 1}}, "'x', which is no clip's id"),
        (lambda corpus: {clip.id: {"path": "x"} for clip in corpus}, "smd itself fills"),
    ],
)
def test_a_faulty_step_is_named_and_costs_no_clip(project, step, message):
    project.record("in/a.wav")
    with pytest.raises(smd.BatchError, match=message):
        project.clips(steps="bad", plugins=plugin("step", bad=step), manifests="nemo")
    assert len(project.rows()) == len(project.rows("nemo.jsonl")) == 2


def test_a_step_that_fails_when_it_is_added_stays_out_of_the_recipe(project):
    project.record("in/a.wav")
    project.clips()
    with pytest.raises(smd.BatchError):
        smd.Corpus(project.corpus, plugins=plugin("step", bad=lambda corpus: 1 / 0)).add(
            steps="bad"
        )
    project.record("in/b.wav")
    assert len(project.clips()) == 4


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"audio_format": "mp3", "layout": "tar"},
        {"layout": "offsets", "sample_rate": 22050, "loudness": -20},
        {"audio_format": "wav", "sample_rate": 8000, "loudness": -40},
    ],
)
def test_a_measure_gives_the_same_while_cutting_and_later(project, sample, options):
    names = ["snr", "bandwidth", "loudness", "clipping", "speech_ratio", "music"]
    at_once = [dict(clip) for clip in project.clips(sample, "default", measures=names, **options)]
    project.corpus = project.root / "later"
    project.clips(sample, "default", **options)
    smd.Corpus(project.corpus).add(measures=names)
    assert project.rows() == at_once and len({row["music"] for row in at_once}) > 2


def test_a_measure_that_reads_the_text_follows_it_wherever_it_came_from(project):
    measured = []

    @smd.reads("text")
    def letters(clip, samples):
        measured.append(clip.text)
        return {"letters": len(clip.text)}

    @smd.made_by(lambda size: f"oracle-{size}")
    def say(clips: Sequence[smd.Clip], samples, *, size: str = "small"):
        return [{"text": f"one of {len(clips)}"} for _ in samples]

    plugins = plugin("measure", letters=letters, say=say)
    project.record("in/a.wav")
    clip = project.clips(measures=["letters", "say"], plugins=plugins)[0]
    corpus = smd.Corpus(project.corpus, plugins=plugins)
    corpus.add(project.write("t.csv", f"id,text\n{clip.id},mine\n"))
    assert [clip.letters for clip in corpus] == [4, 8] and corpus.made_by == {
        "text": "oracle-small"
    }
    assert measured == ["one of 2", "one of 2", "mine"]
    assert project.clips(plugins=plugins).skipped == 1


def hiss_in_edition(number):
    @smd.edition(number)
    def hiss(clip, samples):
        return {"hiss": number}

    return plugin("measure", hiss=hiss)


def test_a_later_edition_of_a_measure_reaches_every_clip_and_drops_none(project):
    project.record("in/a.wav")
    project.clips(keep="hiss < 3", plugins=hiss_in_edition(1))
    before = project.audio()
    assert {clip.hiss for clip in project.clips(plugins=hiss_in_edition(2))} == {1}
    project.record("more/b.wav")
    with pytest.warns(smd.SmdWarning, match="the method of hiss has changed"):
        project.clips("more", plugins=hiss_in_edition(2))
    assert [row["hiss"] for row in project.rows()] == [2] * 4

    smd.Corpus(project.corpus, plugins=hiss_in_edition(3)).add(measures="hiss")
    assert [row["hiss"] for row in project.rows()] == [3] * 4
    assert project.audio().items() > before.items()


def test_restoring_a_clip_mixes_no_editions(project):
    project.record("in/a.wav")
    project.record("in/b.wav")
    clip = project.clips(measures="hiss", plugins=hiss_in_edition(1))[0]
    corpus = smd.Corpus(project.corpus, plugins=hiss_in_edition(2))
    corpus.remove([clip.id])
    assert [row["hiss"] for row in project.rows()] == [1] * 3
    corpus.restore([clip.id])
    assert [row["hiss"] for row in project.rows()] == [2] * 4


@pytest.mark.filterwarnings("ignore:the method of hiss")
def test_a_clip_that_cannot_be_measured_again_has_no_value_until_it_can(project):
    source = project.record("in/a.wav")
    project.clips(measures="hiss", layout="offsets", plugins=hiss_in_edition(1))
    away = source.rename(project.root / "away")
    project.record("more/b.wav")
    with pytest.warns(smd.SmdWarning, match="source is missing.* it has no hiss"):
        project.clips("more", plugins=hiss_in_edition(2))
    assert [row["hiss"] for row in project.rows()] == [None, None, 2, 2]
    away.rename(source)
    project.clips(plugins=hiss_in_edition(2))
    assert [row["hiss"] for row in project.rows()] == [2] * 4


def test_the_kit_checks_a_step(project):
    check_plugin("rank", {"first": 1}, plugins=[project.write("rank.py", RANK)])
    dice = plugin(
        "step", dice=lambda corpus: {clip.id: {"n": os.urandom(8).hex()} for clip in corpus}
    )
    with pytest.raises(AssertionError, match="the same corpus gave other values"):
        check_plugin("dice", plugins=dice)


def test_an_export_holds_no_stale_values_of_a_step(project):
    plugins = [project.write("rank.py", RANK)]
    project.record("in/a.wav")
    project.clips(steps="rank", plugins=plugins)
    with pytest.warns(smd.SmdWarning, match="the step rank is behind"):
        smd.Corpus(project.corpus).remove(where="rank = 0")
    smd.Corpus(project.corpus, plugins=plugins).export(project.root / "v1")
    assert [clip.rank for clip in smd.Corpus(project.root / "v1")] == [0]


def test_a_condition_on_a_measure_that_has_not_run_says_how_to_add_it(project):
    project.record("in/a.wav")
    project.clips()
    with pytest.raises(smd.UsageError, match="smd corpus add --measure match adds it"):
        smd.Corpus(project.corpus).stats("match > 0.5")
