import re

import numpy as np
import pytest

import smd_core as smd
from smd_core.audio.checks import checked
from smd_core.audio.source import as_source, is_audio, open_audio
from smd_core.registry import as_registry

SECOND = smd.Block(np.zeros((8000, 1), "f4"), 8000)


def opened(source, sample_rate=None):
    return open_audio(as_source(source, sample_rate), as_registry())


@pytest.mark.parametrize(("name", "cause"), [("gone.mp3", "No such file"), ("", "Is a directory")])
def test_the_system_s_refusal_comes_with_the_name(tmp_path, name, cause):
    expected = re.escape(f"{tmp_path / name}: {cause}")
    with pytest.raises(smd.InputError, match=expected), opened(tmp_path / name):
        pass


@pytest.mark.parametrize("error", [smd.InputError("a label file"), OSError(28, "disk full")])
def test_the_caller_s_own_errors_pass_unchanged(sample, error):
    with pytest.raises(type(error)) as caught, opened(sample):
        raise error
    assert caught.value is error


@pytest.mark.parametrize(("source", "cause"), [([0.0], "type list"), (np.zeros(9), "sample_rate=")])
def test_a_wrong_source_is_a_usage_error(source, cause):
    with pytest.raises(smd.UsageError, match=cause), opened(source):
        pass


def test_open_audio_is_passed_through():
    audio = smd.Audio(iter([SECOND]))
    with opened(audio) as again:
        assert again is audio


def test_recordings_are_known_by_their_suffix(tmp_path):
    names = ["a.MP3", "a.wav", "a.m4b", "cover.jpg", "list.m3u8", "notes.txt"]
    assert [name for name in names if is_audio(tmp_path / name, as_registry())] == names[:3]


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e30])
def test_wild_samples_are_silenced_in_a_copy(wild):
    samples = np.full((8000, 2), 0.5, "f4")
    samples[4000, 1] = wild
    _, block, damage = checked([SECOND, smd.Block(samples, 8000)])
    assert (block.samples[4000].tolist(), block.samples.sum()) == ([0.5, 0], 7999.5)
    assert (damage.start, damage.end) == (1.5, 1.5 + 1 / 8000)
    assert samples[4000, 1] != 0


def test_a_burst_of_damage_is_reported_once_and_soon():
    items = [SECOND, smd.Damage(1, 1.2, "a"), SECOND, smd.Damage(2, 2.5, "b"), SECOND, SECOND]
    result = list(checked([*items, smd.Damage(4, 4, "a")]))
    damage = [(index, item) for index, item in enumerate(result) if item is not SECOND]
    assert damage == [(3, smd.Damage(1, 2.5, "a; b")), (5, smd.Damage(4, 4, "a"))]
