"""The twelve features against their recipes, written plainly in double precision."""

import numpy as np
import pytest
import scipy.signal
from scipy.fft import dct

import smd_core as smd
from smd_plugins.features import smd_features
from smd_plugins.features.emd import methods
from smd_plugins.features.emd.sift import emd

RATE = 8000
FEATURES = smd_features()


@pytest.fixture(scope="module")
def samples():
    time = np.arange(12001) / RATE
    rumble = scipy.signal.lfilter([1], [1, -0.99], np.random.default_rng(0).normal(size=len(time)))
    return (0.01 * rumble + 0.1 * np.sin(2500 * time) * np.sin(9 * time)).astype(np.float32)


def log(values):
    return np.log(np.maximum(values, 1e-12))


def framed(signal, size=240, hop=120):
    return np.array([signal[i : i + size] for i in range(0, len(signal) - size + 1, hop)])


def frame_cepstra(signal):
    corners = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 4000 / 700), 42) / 2595) - 1)
    bins = np.arange(129)[:, None] * RATE / 256
    rising = (bins - corners[:-2]) / (corners[1:-1] - corners[:-2])
    falling = (corners[2:] - bins) / (corners[2:] - corners[1:-1])
    power = np.abs(np.fft.rfft(framed(signal) * scipy.signal.windows.hamming(240), 256)) ** 2
    return dct(log(power @ np.minimum(rising, falling).clip(0)), norm="ortho")[:, :39]


def cepstra(signals):
    return np.ravel([frame_cepstra(signal).mean(axis=0) for signal in signals])


def across(tracks, scale=lambda values: values):
    means = np.transpose([framed(track).mean(axis=1) for track in tracks])
    return dct(scale(means), norm="ortho").mean(axis=0)


def unit(samples):
    centred = samples - samples.mean(dtype=float)
    return centred / np.abs(centred).max()


def hilbert(modes):
    analytic = scipy.signal.hilbert(modes)
    hertz = np.gradient(np.unwrap(np.angle(analytic)), axis=1) * RATE / (2 * np.pi)
    return np.abs(analytic), hertz.clip(0, RATE / 2) * modes.any(axis=1, keepdims=True)


def energy_separation(s):
    hertz = []
    for n in np.arange(len(s)).clip(2, len(s) - 2):
        energy = s[n] ** 2 - s[n - 1] * s[n + 1]
        change = (s[n] - s[n - 1]) ** 2 - (s[n - 1] - s[n - 2]) * (s[n + 1] - s[n])
        hertz.append(max(-1, min(1, 1 - change / (2 * energy))) if energy > 1e-12 else 1)
    return np.arccos(hertz) * RATE / (2 * np.pi)


def detrended(x, modes):
    crossings = [np.sum(mode[1:] * mode[:-1] < 0) for mode in modes]
    slow = [
        mode for mode, count in zip(modes, crossings, strict=True) if count < crossings[0] / 100
    ]
    assert slow
    return x - (x - modes.sum(axis=0)) - sum(slow)


RECIPES = {
    "mfcc": lambda x, modes: cepstra([x]),
    "emdcc": lambda x, modes: across(modes**2, log),
    "imfcc": lambda x, modes: dct(log(np.mean(modes**2, axis=1)), norm="ortho"),
    "emd_mfcc": lambda x, modes: cepstra(methods.ceemd(x, 10)),
    "smfcc": lambda x, modes: cepstra([detrended(x, modes)]),
    "esa_ifcc": lambda x, modes: across(map(energy_separation, modes)),
    "ht_iacc": lambda x, modes: across(hilbert(modes)[0], log),
    "ht_ifcc": lambda x, modes: across(hilbert(modes)[1]),
    "htia_mfcc": lambda x, modes: cepstra(hilbert(modes)[0]),
    "htif_mfcc": lambda x, modes: cepstra(hilbert(modes)[1]),
}
TWELVE = [*RECIPES, "lf_mia", "lf_mif"]


@pytest.mark.parametrize("name", RECIPES)
def test_follows_its_recipe(name, samples):
    expected = RECIPES[name](unit(samples), emd(unit(samples), 10)[0])
    np.testing.assert_allclose(FEATURES[name](smd.Window(samples, RATE)), expected, atol=0.01)


@pytest.mark.parametrize(("name", "part"), [("lf_mia", 0), ("lf_mif", 1)])
def test_both_low_frequency_recipes(name, part, samples):
    def low_frames(sifts):
        tracks = hilbert(emd(unit(samples), 10, sifts)[0])[part][4:]
        return np.array([framed(track, 4000, 4000) for track in tracks])

    window = smd.Window(samples, RATE)
    literal = np.pad(dct(log(low_frames(None).mean(axis=2)), norm="ortho"), [(0, 0), (0, 7)])
    np.testing.assert_allclose(FEATURES[name](window, recipe="literal"), literal.ravel(), atol=1e-3)
    spectral = log(np.abs(dct(low_frames(50), norm="ortho")[:, :, :10])).mean(axis=1)
    np.testing.assert_allclose(FEATURES[name](window), spectral.ravel(), atol=0.01)


def test_deltas(samples):
    def slopes(values):
        return scipy.signal.savgol_filter(values, 5, 1, deriv=1, axis=0, mode="nearest")

    static = frame_cepstra(unit(samples))[:, :13]
    expected = [static.mean(0), slopes(static).std(0), slopes(slopes(static)).std(0)]
    row = FEATURES["mfcc"](smd.Window(samples, RATE), deltas=True)
    np.testing.assert_allclose(row, np.ravel(expected), atol=1e-3)


def test_a_tone_has_its_own_amplitude_and_frequency():
    tone = np.sin(2 * np.pi * 250 * np.arange(RATE) / RATE).astype(np.float32)
    for part, expected in [("signal", tone), ("amplitude", 1), ("frequency", 250)]:
        features = [{"imfs": {"part": part, "imfs": 3}}]
        pipeline = {"sample_rate": RATE, "window": 1.5, "features": features}
        rows = smd.extract_features(tone / 4, pipeline, sample_rate=RATE).rows.reshape(3, 12000)
        np.testing.assert_allclose(rows[0, :RATE], expected, atol=0.01)
        assert not rows[0, RATE:].any()
        assert not rows[1:].any()


def test_features_share_one_decomposition(samples, monkeypatch):
    calls, decompose = [], methods.decompose
    monkeypatch.setattr(methods, "decompose", lambda *a: calls.append(a) or decompose(*a))
    window = smd.Window(samples, RATE)
    for name in RECIPES.keys() - {"emd_mfcc"}:
        FEATURES[name](window)
    FEATURES["lf_mia"](window, recipe="literal")
    assert len(calls) == 1


def test_level_and_dc_offset_change_nothing(samples):
    rows = [
        FEATURES["emdcc"](smd.Window(x, RATE)) for x in (samples, samples.astype(float) / 8 + 0.25)
    ]
    np.testing.assert_allclose(*rows, atol=1e-6)


AWKWARD = {
    "silence": np.zeros(RATE),
    "constant": np.full(RATE, 0.3),
    "tone": np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE),
    "click": np.eye(1, RATE, 3000)[0],
    "a tenth of a second": np.random.default_rng(0).uniform(-1, 1, RATE // 10),
}
WIDTHS = {"mfcc": 39, "smfcc": 39, "lf_mia": 60, "lf_mif": 60, "lef": 1, "mler": 1, "med": 1}
WIDTHS |= dict.fromkeys(["emd_mfcc", "htia_mfcc", "htif_mfcc"], 390)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_audio_gives_finite_rows_of_the_usual_width(kind):
    names = [*TWELVE, "lef", "mler", "med"]
    pipeline = {"sample_rate": RATE, "window": 1, "hop": 1, "features": names, "classifier": "svm"}
    rows = smd.extract_features(AWKWARD[kind].astype(np.float32), pipeline, sample_rate=RATE).rows
    assert rows.shape == (1, sum(WIDTHS.get(name, 10) for name in names))
    assert np.isfinite(rows).all()
