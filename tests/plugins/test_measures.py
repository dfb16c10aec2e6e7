"""The built-in measures, on audio whose value is known."""

import re
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy import interpolate, signal, stats

import smd_core as smd
from smd_core.clips.clip import OWN_COLUMNS
from smd_core.corpus.measures import Measures
from smd_core.registry import Step, as_registry

RATE = 24000


@pytest.fixture(scope="module")
def programme(sample):
    samples, rate = soundfile.read(sample, dtype="float32")
    return soxr.resample(samples, rate, RATE)


@pytest.fixture(scope="module")
def speech(programme):
    return programme[9 * RATE : 22 * RATE]


def measured(name, samples, rate=RATE, **columns):
    row = dict.fromkeys(OWN_COLUMNS) | {"start": 0.0, "sample_rate": rate, "channels": 1} | columns
    measures = Measures([Step(name, {})], as_registry())
    return measures.columns(smd.Clip.from_row(row, Path()), samples.astype(np.float32))[name]


def hiss(count, tilt=0.0):
    """Noise whose power falls as frequency to the `tilt`, above 100 Hz."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(count))
    noise = np.fft.irfft(spectrum / np.fft.rfftfreq(count, 1 / RATE).clip(100) ** (tilt / 2), count)
    return noise / noise.std()


def with_noise(speech, noise, snr):
    return speech + noise * speech.std() / noise.std() * 10 ** (-snr / 20)


def through(ffmpeg, path, samples, *options):
    """The samples after FFmpeg has stored them at `path`."""
    command = [ffmpeg, "-v", "error", "-f", "f32le", "-ar", str(RATE), "-i", "-", *options, path]
    subprocess.run(command, input=samples.astype(np.float32).tobytes(), check=True)
    stored, rate = soundfile.read(path)
    return soxr.resample(stored, rate, RATE)


@pytest.mark.parametrize("snr", [5, 15, 25, 35])
@pytest.mark.parametrize("tilt", [0, 1, 2])
def test_snr_is_that_of_the_mixture(speech, snr, tilt):
    mixture = with_noise(speech, hiss(len(speech), tilt), snr)
    assert measured("snr", mixture) == pytest.approx(snr, abs=2)


@pytest.mark.parametrize("snr", [5, 15, 25])
def test_snr_in_real_steady_noises(shared, speech, snr):
    errors = []
    for path in sorted((shared / "data/esc10_fold5/noise").iterdir()):
        noise, rate = soundfile.read(path)
        tenths = noise[: len(noise) // 50 * 50].reshape(50, -1).var(axis=1)
        if tenths.max() < 4 * tenths.min():  # of a second
            noise = np.resize(soxr.resample(noise, rate, RATE), len(speech))
            errors.append(measured("snr", with_noise(speech, noise, snr)) - snr)
    assert len(errors) >= 10 and np.abs(errors).max() < 4


@pytest.mark.parametrize("snr", [5, 15, 25])
def test_snr_hears_a_noise_that_passes(speech, snr):
    noise = np.zeros(len(speech))
    noise[4 * RATE : 6 * RATE] = hiss(2 * RATE, 1)
    assert measured("snr", with_noise(speech, noise, snr)) == pytest.approx(snr, abs=4)


@pytest.mark.parametrize("snr", [10, 15, 25])
@pytest.mark.parametrize("tilt", [0, 1, 2, 3])
def test_a_gate_does_not_hide_the_noise_under_the_words(tmp_path, ffmpeg, speech, snr, tilt):
    mixture = with_noise(speech, hiss(len(speech), tilt), snr)
    gate = f"agate=range=0.001:ratio=100:release=60:threshold={2.5 * (mixture - speech).std()}"
    gated = through(ffmpeg, tmp_path / "a.wav", mixture, "-af", gate)
    pauses = [np.percentile(one.reshape(-1, 480).std(axis=1), 3) for one in (gated, mixture)]
    assert pauses[0] < pauses[1] / 10
    assert measured("snr", gated) == pytest.approx(snr, abs=4)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 48000])
def test_snr_holds_at_any_rate(speech, rate):
    voice = soxr.resample(speech, RATE, rate)
    assert abs(measured("snr", with_noise(voice, hiss(len(voice)), 15), rate) - 15) < 3


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.ones(RATE // 100), np.zeros(1)])
def test_silence_and_an_instant_have_no_values(samples):
    for name in "snr", "reverberation", "bandwidth":
        assert measured(name, samples) is None


def test_reverberation_is_that_of_the_room(speech):
    times, true, found = np.arange(2 * RATE) / RATE, [], []
    for seconds, wet in product([0.3, 0.6, 1.2], [0.3, 1, 3]):
        response = hiss(len(times)) * 1e-3 ** (times / seconds)
        response *= wet / np.linalg.norm(response)
        response[0] = 1
        early, late = (part @ part for part in np.split(response, [RATE // 20]))
        true.append(10 * np.log10(late / early))
        found.append(measured("reverberation", signal.fftconvolve(speech, response)[: len(speech)]))
    assert stats.spearmanr(true, found).statistic > 0.9
    assert np.median(np.abs(np.subtract(found, true))) < 3
    assert measured("reverberation", with_noise(speech, hiss(len(speech)), 20)) < -20


def test_snr_ignores_the_level_an_offset_and_silence_that_an_editor_added(speech):
    mixture = with_noise(speech, hiss(len(speech)), 20)
    expected = pytest.approx(measured("snr", mixture), abs=0.5)
    assert measured("snr", mixture / 1000) == expected
    assert measured("snr", mixture + 0.2) == expected
    assert measured("snr", np.pad(mixture, RATE)) == expected


@pytest.mark.parametrize("rate", [16000, 24000, 48000])
@pytest.mark.parametrize("snr", [100, 35])
def test_a_telephone_call_shows_at_any_rate_and_under_faint_hiss(speech, rate, snr):
    call = soxr.resample(soxr.resample(speech, RATE, 8000), 8000, rate)
    assert 3400 < measured("bandwidth", with_noise(call, hiss(len(call)), snr), rate) <= 4000


@pytest.mark.parametrize("kind", ["previous", "linear", "cubic"])
@pytest.mark.parametrize(("earlier", "rate"), [(8000, 16000), (8000, 44100), (11025, 24000)])
def test_the_images_of_crude_upsampling_are_no_bandwidth(speech, kind, earlier, rate):
    call = soxr.resample(speech[: 5 * RATE], RATE, earlier)
    places = np.arange(0, len(call) - 1, earlier / rate)
    upsampled = interpolate.interp1d(np.arange(len(call)), call, kind)(places)
    assert measured("bandwidth", upsampled, rate) == pytest.approx(earlier / 2, rel=0.1)


@pytest.mark.parametrize("suffix", ["mp3", "opus"])
def test_images_show_after_a_codec(tmp_path, ffmpeg, speech, suffix):
    upsampled = soxr.resample(speech, RATE, 8000).repeat(3)
    assert measured("bandwidth", through(ffmpeg, tmp_path / f"a.{suffix}", upsampled)) == 4000


@pytest.mark.parametrize("hertz", [2000, 5500, 8000])
def test_bandwidth_is_where_a_filter_cut(speech, hertz):
    for sound in speech, hiss(len(speech)) / 10:
        cut = signal.lfilter(signal.firwin(301, hertz, fs=RATE), 1, sound)
        assert measured("bandwidth", cut) == pytest.approx(hertz, abs=250)


def test_a_full_band_is_half_the_rate():
    assert measured("bandwidth", hiss(RATE, 1) / 10) == RATE / 2


@pytest.mark.parametrize("share", [0.002, 0.01, 0.1])
@pytest.mark.parametrize("gain", [1, 0.3])
def test_clipping_is_the_share_that_was_clipped(speech, share, gain):
    clipped = gain * np.clip(speech / np.quantile(np.abs(speech), 1 - share), -1, 1)
    assert measured("clipping", clipped) == pytest.approx(share, rel=0.1)
    one_side = np.column_stack([clipped, speech])
    assert measured("clipping", one_side) == pytest.approx(share / 2, rel=0.1)


@pytest.mark.parametrize("suffix", ["wav", "mp3", "opus"])
@pytest.mark.parametrize("share", [0.03, 0.2])
def test_clipping_survives_resampling_a_gain_and_a_codec(tmp_path, ffmpeg, speech, suffix, share):
    loud = np.clip(speech / np.quantile(np.abs(speech), 1 - share), -1, 1) / 3
    stored = through(ffmpeg, tmp_path / f"a.{suffix}", loud, "-ar", "48000", "-b:a", "64k")
    stored[RATE] = 1  # a click that stands over the flat tops
    found = measured("clipping", soxr.resample(stored, RATE, 16000), 16000)
    assert found == pytest.approx(share, rel=0.35)


@pytest.mark.parametrize("share", [0.03, 0.2])
@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("wav", "-af highpass=45"),
        ("wav", "-af highpass=110 -ar 48000"),
        ("wav", "-af highpass=200"),
        ("wav", "-af highpass=80:poles=1"),
        ("wav", "-af highpass=70,highpass=70"),
        ("mp3", "-af highpass=80 -b:a 128k"),
        ("opus", "-application voip -b:a 64k"),
    ],
)
def test_clipping_survives_a_low_cut(tmp_path, ffmpeg, speech, share, suffix, options):
    path, options = tmp_path / f"a.{suffix}", options.split()
    loud = np.clip(speech / np.quantile(np.abs(speech), 1 - share), -1, 1) / 3
    assert share / 3 < measured("clipping", through(ffmpeg, path, loud, *options)) < share * 1.5
    assert measured("clipping", through(ffmpeg, path.with_stem("clean"), speech, *options)) == 0


@pytest.mark.parametrize("suffix", ["wav", "mp3", "opus"])
def test_a_limiter_is_no_clipping(tmp_path, ffmpeg, speech, suffix):
    loud = speech * 3 / np.abs(speech).max()
    limited = through(ffmpeg, tmp_path / f"a.{suffix}", loud, "-af", "alimiter=limit=0.7:level=0")
    assert measured("clipping", limited) < 0.001


def test_rounded_peaks_are_not_clipped(programme):
    time = np.arange(RATE) / RATE
    tones = [0.5 * np.sin(2 * np.pi * hertz * time) for hertz in (50, 100, 440, 1000, 3000)]
    dither = np.rint(hiss(RATE)) / 32768
    for sound in [*tones, dither, programme / 10 + 0.3, programme / np.abs(programme).max()]:
        assert measured("clipping", sound) == 0


@pytest.mark.parametrize(
    ("rate", "gains"),
    [
        (8000, [1]),
        (16000, [0.1]),
        (22050, [1]),
        (44100, [1, 0.5]),
        (48000, [1, -1]),
        (48000, [1] * 6),
    ],
)
def test_loudness_is_ffmpegs(tmp_path, ffmpeg, programme, rate, gains):
    stretch = soxr.resample(programme[38 * RATE : 52 * RATE], RATE, rate)  # it holds silence
    rumble = 0.05 * np.sin(2 * np.pi * 25 * np.arange(len(stretch)) / rate)
    frames = np.column_stack([np.roll(stretch + rumble, 99 * i) * g for i, g in enumerate(gains)])
    soundfile.write(tmp_path / "a.wav", frames, rate, "FLOAT")
    command = [ffmpeg, "-i", tmp_path / "a.wav", "-af", "ebur128", "-f", "null", "-"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    expected = float(re.findall(r"I:\s+(\S+) LUFS", report)[-1])
    assert measured("loudness", frames, rate) == pytest.approx(expected, abs=0.15)


def test_the_standards_tone_has_the_standards_loudness():
    tone = np.sin(2 * np.pi * 997 * np.arange(96000) / 48000)
    assert smd.loudness(tone, 48000) == pytest.approx(-3.01, abs=0.01)
    assert smd.loudness(tone[:4800], 48000) == pytest.approx(-3.01, abs=0.02)
    assert smd.loudness(tone * 1e-4, 48000) is None


@pytest.mark.parametrize(
    "azimuths",
    [
        (30, -30, 0, None, 110, -110),
        (30, -30, 0, None, 180, 90, -90),
        (30, -30, 0, None, 135, -135, 90, -90),
    ],
    ids=["5.1", "6.1", "7.1"],
)
def test_each_loudspeaker_has_the_standards_weight(azimuths):
    """BS.1770-4, annex 3: 1.5 dB more from 60 to 120 degrees, and nothing for the LFE."""
    tone = np.sin(2 * np.pi * 997 * np.arange(48000) / 48000)
    for alone, azimuth in zip(np.eye(len(azimuths)), azimuths, strict=True):
        found = smd.loudness(np.outer(tone, alone), 48000)
        if azimuth is None:
            assert found is None
        else:
            assert found == pytest.approx(-3.01 + 1.5 * (60 <= abs(azimuth) <= 120), abs=0.02)


def test_three_seconds_of_music_show_in_a_long_clip_of_speech(programme, speech):
    spoilt = speech.copy()
    spoilt[5 * RATE : 8 * RATE] += 0.4 * programme[2 * RATE : 5 * RATE]
    assert measured("music", speech) < 0.2
    assert measured("music", spoilt) > 0.6


def test_speech_ratio_counts_speech_over_music_but_not_music_or_silence(programme):
    assert measured("speech_ratio", programme[29 * RATE : 38 * RATE]) > 0.9
    # From 38 s: 4.9 s of music, 3 s of silence, 9.1 s of speech.
    assert measured("speech_ratio", programme[38 * RATE : 55 * RATE]) == pytest.approx(
        0.54, abs=0.05
    )


@pytest.fixture
def reported(shared, tmp_path):
    """The clips that a pipeline cuts from a file that once got past its filters."""

    def cut(name, pipeline="tts", **options):
        folder = tempfile.mkdtemp(dir=tmp_path)
        source = shared / "data/reported" / name
        return list(smd.export_clips(source, folder, pipeline, jobs=1, **options))

    return cut


@pytest.mark.parametrize(
    ("name", "pipeline", "column", "low", "high"),
    [
        ("overdriven.flac", "tts", "clipping", 0.15, 0.25),
        ("overdriven.flac", "asr", "clipping", 0.15, 0.25),
        ("gated_noise.opus", "tts", "snr", 9, 17),
        ("phone_upsampled.flac", "tts", "bandwidth", 3600, 4100),
    ],
)
def test_spoilt_recordings_give_no_clip(reported, name, pipeline, column, low, high):
    assert not reported(name, pipeline)
    assert low < np.mean([clip[column] for clip in reported(name, pipeline, keep="true")]) < high


@pytest.mark.parametrize("name", ["news1", "audiobook"])
def test_tts_takes_studio_speech_for_clean(shared, tmp_path, name):
    clips = smd.export_clips(shared / f"data/talk/{name}.opus", tmp_path, "tts", jobs=1)
    lost = sum(time for (_, reason), time in clips.dropped.items() if reason.startswith("fails"))
    assert lost < 0.05 * sum(clip.duration for clip in clips)


def test_tts_leaves_out_the_sentence_under_applause(reported):
    clips = reported("applause_over_speech.opus")
    assert clips and all(clip.end < 12.2 or clip.start > 15.8 for clip in clips)


def test_tts_reaches_its_loudness_despite_clicks(reported):
    clips = reported("quiet_with_clicks.flac")
    assert len(clips) > 1 and all(abs(clip.loudness + 23) < 0.2 for clip in clips)
