import subprocess
import sys

import numpy as np
import pytest

import smd_core as smd
from smd_plugins.features.energy import lef, med, med_finds_speech, mler


def bursts(seconds, rate, seed=0):
    random = np.random.default_rng(seed)
    gains = np.repeat(10 ** random.uniform(-2, 0, int(seconds * 20) + 1), rate // 20 + 1)
    count = int(seconds * rate)
    return (0.2 * gains[:count] * random.standard_normal(count)).astype(np.float32)


def whole(samples, rate, hop=1.0, window=1.0):
    hop, window = round(hop * rate), round(window * rate)
    return smd.Chunk(samples, rate, 0, range(-(-len(samples) // hop)), hop, window, True)


def energies(samples, rate, start, stop):
    """Of the frames between two whole seconds."""
    edges = [n * rate // 100 for n in range(100 * start, 100 * stop + 1)]
    frames = np.split(samples.astype(float), edges)[1:-1]
    offset = np.mean([frame.mean() for frame in frames])
    return np.array([np.mean((frame - offset) ** 2) for frame in frames])


@pytest.mark.parametrize("rate", [8000, 22050])
def test_follow_the_papers_definitions(rate):
    samples = bursts(8, rate)
    chunk = whole(samples, rate)
    rows = np.hstack([lef(chunk), mler(chunk, delta=0.1), med(chunk, normalisation=5)])
    for second, row in enumerate(rows):
        own = energies(samples, rate, second, second + 1)
        start = min(max(second - 2, 0), 3)
        expected = [
            np.mean(np.sqrt(own) < 0.5 * np.sqrt(own).mean()),
            np.mean((np.sign(0.1 * own.mean() - own) + 1) / 2),
            500 * own.min() / energies(samples, rate, start, start + 5).sum(),
        ]
        np.testing.assert_allclose(row, expected, rtol=1e-4)


@pytest.mark.parametrize("feature", [lef, mler, med])
def test_level_and_dc_offset_change_nothing(feature):
    samples = bursts(6, 16000)
    plain, moved = (feature(whole(x, 16000)) for x in (samples, samples / 4 + 0.3))
    assert np.ptp(plain) > 0
    np.testing.assert_allclose(moved, plain, rtol=1e-3)


@pytest.mark.parametrize(("rate", "hop", "window"), [(16000, 0.5, 2.5), (22050, 0.333, 0.777)])
def test_the_engines_chunks_give_the_rows_of_one_piece(rate, hop, window):
    samples = bursts(200.123, rate)
    pipeline = {"sample_rate": rate, "window": window, "hop": hop, "classifier": "logistic"}
    pipeline["features"] = ["lef", "mler", "med"]
    rows = smd.extract_features(samples, pipeline, sample_rate=rate).rows
    chunk = whole(samples, rate, hop, window)
    np.testing.assert_allclose(rows, np.hstack([lef(chunk), mler(chunk), med(chunk)]), rtol=1e-6)


@pytest.mark.parametrize("gain", [1, 0])
def test_the_early_exit_agrees_with_thresholding(gain):
    samples = gain * bursts(10, 8000)
    densities = med(whole(samples, 8000))[:, 0]
    mean = energies(samples, 8000, 0, 10).mean()
    for threshold in [0, *np.geomspace(1e-4, 1e-2, 15)]:
        windows = (energies(samples, 8000, second, second + 1) for second in range(10))
        answers = [med_finds_speech(window, mean, threshold) for window in windows]
        assert answers == list(densities < threshold)


def test_the_early_exit_reads_no_further_than_it_must():
    frames = iter([1.0, 0.001, 2.0])
    assert med_finds_speech(frames, 1.0, 0.01)
    assert list(frames) == [2.0]


def test_med_loads_no_heavy_library():
    script = """
import sys, numpy, smd_core as smd
smd.segment(numpy.random.default_rng(0).uniform(-1, 1, 64000), "med", sample_rate=16000)
assert not {"numba", "scipy", "sklearn", "onnxruntime"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
