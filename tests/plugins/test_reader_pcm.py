"""The readers of uncompressed samples: soundfile, raw, array and pydub."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from reading_helpers import RATE, SIGNAL, Trickle, encode, hear

import smd_core as smd
from smd_core.registry import Step

STEREO = SIGNAL.reshape(-1, 2)
INTEGERS = (STEREO * 32768).astype("<i2")
PYDUB = Step("pydub", {})


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "a.wav", INTEGERS, RATE)
    return tmp_path / "a.wav"


def patch(path, at, value, size=4):
    data = path.read_bytes()
    path.write_bytes(data[:at] + value.to_bytes(size, "little") + data[at + size :])


@pytest.mark.parametrize("format", ["WAV", "W64", "AIFF", "CAF"])
@pytest.mark.parametrize(
    ("subtype", "bits"), [("PCM_16", 16), ("PCM_24", 24), ("ULAW", 16), ("FLOAT", 32)]
)
def test_soundfile_and_ffmpeg_agree(tmp_path, format, subtype, bits):
    soundfile.write(path := tmp_path / "a", STEREO, RATE, subtype, format=format)
    ours, theirs = (hear(path, reader=Step(name, {})) for name in ("soundfile", "pyav"))
    assert np.array_equal(ours.frames, theirs.frames)
    assert (ours.blocks[0].bits, theirs.blocks[0].bits, ours.damage) == (bits, bits, [])


@pytest.mark.parametrize("claim", [0, 20_000, 2**31 - 1, 2**32 - 1])
def test_a_header_that_was_never_finished_loses_nothing(wav, claim):
    patch(wav, 4, min(claim + 36, 2**32 - 1))
    patch(wav, 40, claim)
    heard = hear(wav)
    assert np.array_equal(heard.frames * 32768, INTEGERS)
    assert heard.damage == []


def test_a_tag_after_a_wav_is_not_audio(wav):
    wav.write_bytes(wav.read_bytes() + b"ID3\3\0\0\0\1\0\0" + b"x" * 2**14)
    assert np.array_equal(hear(wav).frames * 32768, INTEGERS)


@pytest.mark.parametrize(
    ("at", "size", "value", "cause"),
    [(24, 4, 1, "rate of 1 Hz"), (24, 4, 2 * 10**9, "rate of 2,0"), (22, 2, 500, "500 channels")],
)
def test_an_absurd_header_is_refused(wav, at, size, value, cause):
    patch(wav, at, value, size)
    with pytest.raises(smd.InputError, match=cause):
        hear(wav)


@pytest.mark.parametrize(("kind", "unneeded"), [("wav", "av"), ("mp3", "soundfile")])
def test_only_the_needed_decoder_is_imported(tmp_path, kind, unneeded):
    (tmp_path / "a").write_bytes(encode(kind))
    script = f"""
import pathlib, sys
from smd_core.audio.source import open_audio
from smd_core.registry import as_registry
with open_audio(pathlib.Path(sys.argv[1]), as_registry()) as audio:
    list(audio.blocks)
assert not {{"{unneeded}", "pydub"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a"], check=True)


@pytest.mark.parametrize("extra", [b"", b"\1"])
def test_raw_samples_may_be_split_between_reads(extra):
    heard = hear(smd.Pipe(Trickle(INTEGERS.tobytes() + extra, 333), RATE))
    assert np.array_equal(heard.mono * 32768, INTEGERS.ravel())
    assert len(heard.damage) == len(extra)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("u1", [0, 128, 192]),
        ("i1", [-128, 0, 64]),
        (">i2", [-(2**15), 0, 2**14]),
        ("u2", [0, 2**15, 3 * 2**14]),
        ("i4", [-(2**31), 0, 2**30]),
        *[(dtype, [-1, 0, 0.5]) for dtype in ("f2", "f4", ">f4", "f8")],
    ],
)
def test_arrays_are_scaled_by_their_type(dtype, values):
    frames = hear(np.array(values, dtype), RATE).frames
    assert (frames.dtype, frames.tolist()) == (np.float32, [[-1], [0], [0.5]])


def test_arrays_may_lie_either_way():
    assert np.array_equal(hear(INTEGERS.T, RATE).frames, hear(INTEGERS, RATE).frames)


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (np.zeros(9, np.int64), RATE, "not int64"),
        (np.zeros(9, complex), RATE, "not complex"),
        (np.zeros((2, 2, 9)), RATE, "one or two axes"),
        (np.zeros((100, 200)), RATE, "100 channels"),
        (np.zeros(0), RATE, "no samples"),
        (np.zeros((2, 0)), RATE, "0 channels"),
        (np.zeros(9), 0, "rate of 0 Hz"),
    ],
)
def test_an_array_that_is_no_audio_is_refused(array, rate, cause):
    with pytest.raises(smd.InputError, match=cause):
        hear(array, rate)


@pytest.mark.parametrize("width", [1, 2, 4])
def test_an_audio_segment_is_read(wav, width):
    from pydub import AudioSegment

    frames = hear(AudioSegment.from_wav(wav).set_sample_width(width)).frames
    np.testing.assert_allclose(frames, INTEGERS / 32768, atol=(width == 1) / 128)


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="pydub needs the ffmpeg programs")
def test_pydub_loads_a_file_when_asked_but_follows_no_playlist(tmp_path):
    (path := tmp_path / "a.mp3").write_bytes(encode("mp3"))
    np.testing.assert_allclose(hear(path, reader=PYDUB).frames, hear(path).frames, atol=1e-3)
    (path := tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile a.mp3\n")
    with pytest.raises(smd.InputError, match="playlist"):
        hear(path, reader=PYDUB)


def test_a_named_reader_leaves_other_sources_to_their_own():
    assert np.array_equal(hear(INTEGERS, RATE, PYDUB).frames * 32768, INTEGERS)
