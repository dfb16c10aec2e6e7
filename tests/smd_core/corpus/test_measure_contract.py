"""What a measure is given, and what it may give back."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import smd_core as smd
from smd_core.clips.clip import OWN_COLUMNS
from smd_core.corpus.measures import Measures
from smd_core.options import options_of
from smd_core.registry import Step, as_registry
from smd_core.testing import check_plugin
from smd_core.timeline import Probabilities

ROW = {"start": 2.0, "end": 3.0, "sample_rate": 8000, "channels": 1}
CLIP = smd.Clip.from_row(dict.fromkeys(OWN_COLUMNS) | ROW, Path())
SAMPLES = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


def plugin(**measures):
    return SimpleNamespace(smd_measures=smd.hookimpl(lambda: measures))


def columns(samples=SAMPLES, timeline=None, **measures):
    steps = [Step(name, {}) for name in measures]
    return Measures(steps, as_registry([plugin(**measures)])).columns(CLIP, samples, timeline)


def giving(result):
    return lambda clip, samples: result


def test_values_become_plain_json():
    given = {"a": np.float32(0.5), "b": np.nan, "c": np.array([1, np.inf]), "speaker": "Ann"}
    found = columns(one=giving(given), two=giving({"d": np.True_}))
    assert repr(found) == "{'a': 0.5, 'b': None, 'c': [1.0, None], 'speaker': 'Ann', 'd': True}"


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (0.5, "returned float, not a dict"),
        ({"duration": 1}, "'duration', which smd itself fills"),
        ({"gain": 1}, "'gain', which smd itself fills"),
        ({3: 1}, "names are text"),
        ({"a": b"x"}, "a bytes, which JSON cannot hold"),
        ({"taken": 2}, "'first' and 'second' both give the column 'taken'"),
    ],
)
def test_a_wrong_result_is_refused_by_name(result, message):
    with pytest.raises(smd.PluginError, match=message):
        columns(first=giving({"taken": 1}), second=giving(result))


def test_a_measure_cannot_change_the_audio():
    with pytest.raises(smd.PluginError, match=r"'mute', on the clip at 2\.00 s.*read-only"):
        columns(mute=lambda clip, samples: samples.fill(0))


def test_opposed_channels_do_not_cancel():
    def both(clip, samples, channels):
        return {"rms": samples.std(), "shape": channels.shape}

    found = columns(np.column_stack([SAMPLES, -SAMPLES]), both=both)
    assert found == {"rms": pytest.approx(SAMPLES.std()), "shape": [8000, 2]}


def heard(clip, samples, timeline, *, label="music"):
    return {"p": timeline.probabilities.of(label, 0, 1).mean()}


def test_the_timeline_is_the_clips_part_of_the_recordings_and_no_option():
    cells = np.array([[1, 0], [1, 0], [0.25, 0.75], [1, 0]], np.float16)
    known = Probabilities(("speech", "music"), cells, 1.0)
    timeline = smd.Timeline((smd.Span(0, 4, "speech"),), probabilities=known)
    assert columns(timeline=timeline, heard=heard) == {"p": 0.75}
    assert list(options_of(heard, "measure")) == ["label"]


def test_without_probabilities_the_clip_is_labelled():
    own = smd.segment(SAMPLES, sample_rate=8000).probabilities.of("music", 0, 1).mean()
    drawn = smd.Timeline((smd.Span(0, 4, "music"),))
    assert columns(timeline=drawn, heard=heard) == columns(heard=heard) == {"p": own}


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        (giving({}), "no columns"),
        (lambda clip, samples: {"x": 1 / float(samples.max())}, "on silence"),
        (lambda clip, samples: {"x": samples[1000]}, r"on 0\.01 s of audio"),
        (lambda clip, samples: {f"at{clip.sample_rate}": 1}, "it gave the columns"),
        (lambda clip, samples: {"x": np.random.default_rng().random()}, "other values"),
    ],
)
def test_the_kit_finds_a_faulty_measure(measure, message):
    with pytest.raises(AssertionError, match=message):
        check_plugin("faulty", plugins=[plugin(faulty=measure)])
