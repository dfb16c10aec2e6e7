import numpy as np
import pytest
import soxr

import smd_core as smd
from smd_core.audio.mix import Resampler, mono, resample

RATE = 16000


def noise(frames, channels, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, (frames, channels)).astype("f4")


def mix(*arrays, rate=RATE, channel=None):
    return np.concatenate(list(mono((smd.Block(a, rate) for a in arrays), RATE, channel)))


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_the_mix_is_the_mean_resampled(channels):
    samples = noise(50_000, channels)
    expected = soxr.resample(samples.mean(axis=1), 44100, RATE)
    np.testing.assert_allclose(mix(samples, rate=44100), expected, atol=1e-6)


@pytest.mark.parametrize("rate", [1000, 8000, 16000, 44100, 48000])
@pytest.mark.parametrize("channels", [1, 2, 5])
def test_block_sizes_and_memory_order_change_nothing(rate, channels):
    samples = noise(2 * rate + 17, channels, rate)
    samples[rate // 3 : rate, -1] = -samples[rate // 3 : rate, 0]
    cuts = np.sort(np.random.default_rng(channels).integers(len(samples), size=40))
    pieces = np.split(np.asfortranarray(samples), [0, 1, *cuts])
    assert np.array_equal(mix(*pieces, rate=rate), mix(samples, rate=rate))


@pytest.mark.parametrize("frames", [1, 100, 30_001])
def test_opposite_polarity_does_not_cancel(frames):
    voice = noise(frames, 1)
    assert np.array_equal(mix(np.hstack([voice, -voice])), voice[:, 0])


def test_polarity_is_followed_as_it_changes():
    voice = noise(3 * RATE, 1)
    samples = np.hstack([voice, voice])
    samples[RATE : 2 * RATE, 1] *= -0.8
    gain = (mix(samples) / voice[:, 0]).reshape(3, -1)
    np.testing.assert_allclose(gain[:, RATE // 8 : -RATE // 8].T / [1, 0.9, 1], 1, rtol=1e-5)


def test_wide_stereo_is_not_taken_for_opposite_polarity():
    samples = noise(5 * RATE, 2) @ np.array([[1, -0.3], [-0.3, 1]], "f4")
    np.testing.assert_allclose(mix(samples), samples.mean(axis=1), atol=1e-7)


def test_rate_and_channels_may_change():
    blocks = [smd.Block(noise(44100, 2), 44100), smd.Block(noise(8000, 1), 8000)]
    for channel in (None, 1):
        assert sum(map(len, mono(blocks, RATE, channel))) == 2 * RATE


def test_a_channel_is_picked():
    samples = noise(100, 3)
    assert np.array_equal(mix(samples, channel=2), samples[:, 2])


@pytest.mark.parametrize(
    ("channels", "channel", "present"),
    [(1, 1, "only channel 0"), (2, 2, "channels 0 to 1"), (2, -1, "channels 0 to 1")],
)
def test_a_missing_channel_is_an_error(channels, channel, present):
    with pytest.raises(smd.InputError, match=f"no channel {channel}: the audio has {present}"):
        mix(noise(100, channels), channel=channel)


@pytest.mark.parametrize("new_rate", [16000, 44100])
def test_streaming_equals_resampling_at_once(new_rate):
    samples = noise(30_000, 3)
    expected, pieces = soxr.resample(samples, 44100, new_rate), np.array_split(samples, 7)
    resampler = Resampler(44100, new_rate, 3)
    pushed = [*map(resampler.push, pieces), resampler.flush()]
    for result in (pushed, list(resample(pieces, 44100, new_rate))):
        np.testing.assert_allclose(np.concatenate(result), expected, atol=1e-6)
