import json
import pickle
import shutil
import zipfile
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import GaussianNB

import smd_core as smd
from smd_core.learning.time_metrics import compare
from smd_core.testing import bursts_then_chord

RATE = 8000
PIPELINE = {"sample_rate": RATE, "features": ["lef", "mler"], "classifier": "logistic"}
BOTH = bursts_then_chord(20, RATE)
SOUNDS = {"speech": BOTH[: 10 * RATE], "music": BOTH[10 * RATE :]}


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE)


@pytest.fixture
def clips(tmp_path):
    for label, sound in SOUNDS.items():
        for index in range(4):
            write(tmp_path / "clips" / label.title() / f"{index}.wav", sound[index * 999 :][:24000])
    return tmp_path / "clips"


def with_plugins(**hooks):
    things = {hook: smd.hookimpl(lambda named=named: named) for hook, named in hooks.items()}
    return [SimpleNamespace(**things)]


def test_the_commands_train_segment_and_evaluate(cli, clips, tmp_path):
    (tmp_path / "my.yaml").write_text(json.dumps(PIPELINE))
    write(tmp_path / "show.wav", BOTH)
    assert cli("train", clips, "-p", "my.yaml", "-o", "my.smd", cwd=tmp_path).returncode == 0
    spans = cli("segment", "show.wav", "-p", "my.smd", cwd=tmp_path).stdout.splitlines()
    assert [line.split("\t")[2] for line in spans] == ["speech", "music"]
    for pipeline, cross_validated in [("my.yaml", True), ("my.smd", False)]:
        figures = json.loads(cli("evaluate", clips, "-p", pipeline, "--json", cwd=tmp_path).stdout)
        assert figures["cross_validated"] == cross_validated
        assert figures["confusion"]["speech"] == {"music": 0, "speech": 12}
        assert (figures["accuracy"], figures["deviation"], figures["auc"]) == (1, 0, 1)


def test_training_never_saves_over_the_pipeline_file(cli, clips, tmp_path):
    (tmp_path / "my.yaml").write_text(json.dumps(PIPELINE))
    assert cli("train", clips, "-p", "my.yaml", "-o", "my.yaml", cwd=tmp_path).returncode == 2
    assert json.loads((tmp_path / "my.yaml").read_text()) == PIPELINE


def test_mixed_silent_unlabelled_and_repeated_windows_are_dropped(tmp_path):
    write(tmp_path / "show.wav", np.concatenate([BOTH[5 * RATE : 15 * RATE], np.zeros(4 * RATE)]))
    (tmp_path / "show.txt").write_text("0\t5\tspeech\n5\t7\tmusic\n8\t14\tmusic\n")

    def start(chunk: smd.Chunk):
        return chunk.windows()[0] / RATE

    pipeline = {"sample_rate": RATE, "window": 2, "hop": 0.5, "features": ["start"]}
    plugins = with_plugins(smd_features={"start": start})
    examples = smd.extract_examples(tmp_path, pipeline, plugins=plugins)
    starts = {label: examples.rows[examples.labels == label, 0].tolist() for label in SOUNDS}
    assert starts["speech"] == [0, 0.25, 0.75, 1.25, 1.75, 2.25, 2.75, 3.25]
    assert starts["music"] == [4.75, 5.25, 7.75, 8.25, 8.75]


def test_a_recording_without_labels_is_not_named_after_its_folder(tmp_path):
    write(tmp_path / "monday/a.wav", BOTH)
    write(tmp_path / "tuesday/b.wav", BOTH)
    (tmp_path / "monday/a.labels.txt").write_text("0\t10\tspeech\n10\t20\tmusic\n")
    with pytest.warns(smd.SmdWarning, match="lack of labels.*b.wav"):
        assert smd.train(tmp_path, PIPELINE).labels == ("music", "speech")


def test_a_stray_label_file_does_not_turn_clips_into_recordings(clips):
    (clips / "Speech/0.labels.txt").write_text("0\t1\tspeech\n1\t3\tnoise\n")
    with pytest.raises(smd.InputError, match=r"also label files such as .*0.labels.txt"):
        smd.train(clips, PIPELINE)


def test_a_corpus_keeps_its_labels_and_its_clips_stay_with_their_source(tmp_path):
    for name, gain in {"a": 1, "b": 0.9}.items():
        write(tmp_path / f"in/{name}.wav", BOTH * gain)
        (tmp_path / f"in/{name}.txt").write_text("0\t10\tDJ/host\n10\t20\tmusic\n")
    smd.export_clips(tmp_path / "in", tmp_path / "corpus", spans=tmp_path / "in", max_duration=4)
    examples = smd.extract_examples(tmp_path / "corpus", PIPELINE)
    assert set(examples.labels) == {"DJ/host", "music"}
    assert set(examples.groups) == {0, 1}


def test_transcripts_beside_clips_are_not_label_files(clips):
    (clips / "Speech/0.txt").write_text("It was the best of times.\n")
    assert smd.train(clips, PIPELINE).summary == {
        "recordings": 8,
        "rows": {"music": 12, "speech": 12},
    }


def test_a_bad_clip_is_reported_and_the_rest_are_used(cli, clips, tmp_path):
    (clips / "Music/bad.wav").write_text("not audio")
    result = cli("train", clips, "-p", "mler", "-o", tmp_path / "my.smd")
    assert result.returncode == 1
    assert "bad.wav" in result.stderr
    assert smd.load(tmp_path / "my.smd").summary["recordings"] == 8


def test_too_little_data_says_just_that(clips, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(smd.InputError, match="empty: no recordings"):
        smd.train(tmp_path / "empty", PIPELINE)
    with pytest.raises(smd.InputError, match="no labels found"):
        smd.train(clips / "Music", PIPELINE)
    shutil.rmtree(clips / "Music")
    with pytest.raises(smd.InputError, match="two or more labels, but the data has only 'speech'"):
        smd.train(clips, PIPELINE)
    write(clips / "music/0.wav", SOUNDS["music"][:RATE])
    with pytest.raises(smd.InputError, match="too few clips of 'music'"):
        smd.train(clips, PIPELINE)
    with pytest.raises(smd.InputError, match="too few clips or recordings to cross-validate"):
        smd.evaluate(clips, PIPELINE)


def test_cross_validation_keeps_a_recording_on_one_side():
    # Only remembering a recording can beat chance here, as the labels are random.
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 5)
    labels = random.choice(["music", "speech"], 200)[groups]
    examples = smd.Examples(random.random((200, 3))[groups], labels, groups, ("a", "b", "c"))
    result = smd.evaluate(examples, PIPELINE | {"classifier": "knn"}, repeats=2)
    assert len(result.truth) == 2 * len(labels)
    assert 0.35 < result.accuracy().mean < 0.65
    counts = [list(row.values()) for row in result.confusion().values()]
    assert counts == confusion_matrix(result.truth, result.predicted).tolist()


def test_time_scores_by_hand():
    truth = [smd.Span(0, 10, "speech"), smd.Span(10, 20, "music"), smd.Span(25, 30, "noise")]
    found = [(0, 10.4, "speech"), (10.4, 15, "music"), (15, 22, "speech"), (22, 30, "silence")]
    scores = compare(truth, [smd.Span(*span) for span in found])
    assert scores.error == pytest.approx((0.15 + 5) / 24.5)
    assert scores.boundary_f1 == pytest.approx(2 / 3)


@dataclass
class Forest(smd.SklearnClassifier):
    trees: int = 5

    def build(self):
        return RandomForestClassifier(self.trees)


@pytest.mark.parametrize("classifier", [Forest, GaussianNB])
def test_scikit_learn_classifiers_survive_saving(classifier, clips, tmp_path):
    plugins = with_plugins(smd_classifiers={"mine": classifier})
    examples = smd.extract_examples(clips, PIPELINE)
    smd.train(examples, PIPELINE | {"classifier": "mine"}, plugins=plugins).save(tmp_path / "m.smd")
    oracle = RandomForestClassifier(5, random_state=0) if classifier is Forest else GaussianNB()
    rows = np.random.default_rng(0).random((50, 2))
    expected = oracle.fit(examples.rows, examples.labels).predict_proba(rows)
    assert smd.load(tmp_path / "m.smd", plugins=plugins).probabilities(rows) == pytest.approx(
        expected
    )


def test_rehearsal_keeps_old_labels_when_a_new_one_is_learnt(tmp_path):
    def examples(*centres):
        random = np.random.default_rng(0)
        rows = np.concatenate([random.normal(centre, 0.1, (50, 2)) for _, centre in centres])
        labels = np.repeat([label for label, _ in centres], 50)
        return smd.Examples(rows, labels, np.arange(len(rows)), ("lef", "mler"))

    first = smd.train(examples(("music", (0, 0)), ("speech", (1, 0))), PIPELINE | {"rehearse": 20})
    first.save(tmp_path / "first.smd")
    second = smd.train(examples(("applause", (0, 1))), tmp_path / "first.smd")
    guesses = second.probabilities(np.array([[0, 0], [1, 0], [0, 1.0]])).argmax(axis=1)
    assert [second.labels[guess] for guess in guesses] == ["music", "speech", "applause"]


FEATURE = """
import smd_core as smd

@smd.feature(version={version})
def peak(window):
    return [window.samples.max()]

@smd.hookimpl
def smd_features():
    return {{"peak": peak}}
"""


def test_a_model_says_what_to_install_or_retrain(clips, tmp_path):
    plugin, saved = tmp_path / "peak.py", tmp_path / "my.smd"
    plugin.write_text(FEATURE.format(version=1))
    model = smd.train(clips, PIPELINE | {"features": ["peak"]}, plugins=[plugin])
    model.save(saved)
    assert pickle.loads(pickle.dumps(model)).fingerprint() == model.fingerprint()
    with pytest.raises(smd.PipelineError, match=r"needs the feature 'peak'; pass --plugin peak.py"):
        smd.load(saved)
    plugin.write_text(FEATURE.format(version=22))
    with pytest.raises(smd.PipelineError, match=r"version 1 of .* version 22 .* `smd train DATA"):
        smd.segment(BOTH, saved, plugins=[plugin], sample_rate=RATE)
    assert smd.train(clips, saved, plugins=[plugin]).trained


def repacked(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, content)
    return target


def test_unusable_model_files_are_refused(clips, tmp_path):
    good, bad = tmp_path / "good.smd", tmp_path / "bad.smd"
    smd.train(clips, PIPELINE).save(good)
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    header = json.loads(zipfile.ZipFile(good).read("model.json"))
    cases = {
        "would unpack to": {"classifier/bias_.npy": bytes(2**25)},
        "allow_pickle": {"classifier/bias_.npy": (tmp_path / "objects.npy").read_bytes()},
        "needs a newer smd": {"model.json": json.dumps(header | {"format_version": 99})},
    }
    for message, members in cases.items():
        with pytest.raises(smd.PipelineError, match=message):
            smd.load(repacked(good, bad, lambda old, members=members: old | members))
    bad.write_bytes(good.read_bytes()[:-40])
    with pytest.raises(smd.PipelineError, match="not a whole smd model"):
        smd.load(bad)
