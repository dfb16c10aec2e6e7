"""Encodings for clips. The same samples always give the same bytes."""

import errno
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import smd_core as smd

Write = Callable[[smd.Floats], None]
Writing = AbstractContextManager[Write]

MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
MAX_FLAC_RATE, MAX_VORBIS_RATE = 655_350, 192_000
MAX_WAV_BYTES = 2**32 - 2**12
FLAC_LEVEL = 4 / 8  # within 0.1% of the size at libFLAC's default of 5, in 15% less time
PIECE = 1 << 15  # frames that an encoder is given at once
_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
# Blocks have their channels in WAV's order. These are the ones that Vorbis wants in each place.
_VORBIS_ORDERS = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def flac(path: Path, sample_rate: int, channels: int, bits: int | None) -> Writing:
    """FLAC at the source's depth, up to 24 bits. A lossy source becomes 16-bit."""
    _check_channels("FLAC", channels)
    depth = min(24, _depth(bits))
    subtype = "PCM_S8" if depth == 8 else f"PCM_{depth}"
    options = {"format": "FLAC", "subtype": subtype, "compression_level": FLAC_LEVEL}
    return _libsndfile(path, sample_rate, channels, partial(_integers, bits=depth), options)


@contextmanager
def wav(path: Path, sample_rate: int, channels: int, bits: int | None) -> Iterator[Write]:
    """WAV at the source's depth, as floats above 24 bits. A lossy source becomes 16-bit."""
    depth, size = _depth(bits), 0
    subtype = {8: "PCM_U8", 32: "FLOAT"}.get(depth, f"PCM_{depth}")

    def convert(samples: smd.Floats) -> Any:
        nonlocal size
        size += samples.size * depth // 8
        if size > MAX_WAV_BYTES:
            raise smd.InputError(
                "a clip is too long for WAV's 4 GiB; use FLAC or a maximum duration"
            )
        return samples if depth == 32 else _integers(samples, depth)

    options = {"format": "WAV", "subtype": subtype}
    with _libsndfile(path, sample_rate, channels, convert, options) as write:
        yield write
    if depth == 32:
        _clear_peak_time(path)


@contextmanager
def vorbis(path: Path, sample_rate: int, channels: int, bits: int | None) -> Iterator[Write]:
    """Vorbis in Ogg, at quality 4."""
    options = {"format": "OGG", "subtype": "VORBIS", "compression_level": 0.6}
    reorder = partial(np.take, indices=_VORBIS_ORDERS.get(channels, range(channels)), axis=1)
    # From 40 kHz on, libvorbis takes six channels for 5.1 and keeps only the bass of the fourth.
    # Decoding does not depend on the rate, so it is told a lower one and the header is put right.
    told = min(sample_rate, 39_999) if channels == 6 else sample_rate
    with _libsndfile(path, told, channels, reorder, options) as write:
        yield write
    _mend_pages(path, sample_rate)


def mp3(path: Path, sample_rate: int, channels: int, bits: int | None) -> Writing:
    """MP3 at 96 kbit/s a channel, or 48 below 32 kHz. Surround sound is mixed down to stereo."""
    bit_rate = min(channels, 2) * (96_000 if sample_rate >= 32_000 else 48_000)
    return _ffmpeg(path, sample_rate, channels, "mp3", "libmp3lame", {"b": str(bit_rate)}, 2)


def opus(path: Path, sample_rate: int, channels: int, bits: int | None) -> Writing:
    """Opus at 64 kbit/s a channel. It is stored at 48 kHz, where all decoders agree."""
    return _opus(path, sample_rate, channels, {"b": str(64_000 * channels)})


def preview(path: Path, sample_rate: int, channels: int, bits: int | None) -> Writing:
    """Small Opus that is quick to make, for listening in a browser."""
    options = {
        "b": str(min(max(24_000, sample_rate * 3 // 2), 64_000) * channels),
        "compression_level": "0",
        "application": "lowdelay",
        "frame_duration": "60",
    }
    return _opus(path, sample_rate, channels, options)


def _opus(path: Path, sample_rate: int, channels: int, options: dict[str, str]) -> Writing:
    # FFmpeg's own mapping keeps every channel's whole band, but mixes up five or seven channels.
    mapping = {"mapping_family": "1"} if channels in (5, 7) else {}
    return _ffmpeg(path, sample_rate, channels, "opus", "libopus", options | mapping)


def _depth(bits: int | None) -> int:
    return min(32, -(-(bits or 16) // 8) * 8)


def _integers(samples: smd.Floats, bits: int) -> Any:
    """Round and clip to `bits`, in the high bits of the integers that libsndfile takes."""
    full_scale = 2 ** (bits - 1)
    scaled = samples * full_scale
    np.clip(np.rint(scaled, out=scaled), -full_scale, full_scale - 1, out=scaled)
    integers = scaled.astype(np.int16 if bits == 16 else np.int32, order="C")
    return integers if bits == 16 else integers << (32 - bits)


def _check_channels(name: str, channels: int) -> None:
    if channels > len(_LAYOUTS):
        raise smd.InputError(f"{name} cannot hold {channels} channels; use WAV or pick a channel")


def _next_rate(rates: Sequence[int], rate: int) -> int:
    return next((allowed for allowed in rates if allowed >= rate), rates[-1])


@contextmanager
def _in_pieces(encode: Write, channels: int) -> Iterator[Write]:
    """Feed `encode` pieces of one size, since a lossy encoder's bytes may depend on that."""
    piece, held = np.empty((PIECE, channels), np.float32), 0

    def write(samples: smd.Floats) -> None:
        nonlocal held
        while len(samples):
            count = min(PIECE - held, len(samples))
            piece[held : held + count], samples = samples[:count], samples[count:]
            held = (held + count) % PIECE
            if not held:
                encode(piece)

    yield write
    if held:
        encode(piece[:held])


@contextmanager
def _ffmpeg(
    path: Path,
    rate: int,
    channels: int,
    muxer: str,
    codec: str,
    options: dict[str, str],
    max_channels: int = len(_LAYOUTS),
) -> Iterator[Write]:
    import av

    _check_channels(muxer, channels)
    exact = {"fflags": "+bitexact"}  # no version strings, and no random serial number
    with av.open(f"file:{path}", "w", muxer, container_options=exact) as container:
        layout = _LAYOUTS[min(channels, max_channels) - 1]
        stream = container.add_stream(codec, rate, options | {"flags": "+bitexact"}, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.format = "fltp" if muxer == "mp3" else "flt"
        stream.codec_context.thread_count = 1
        written = 0

        def encode(samples: smd.Floats) -> None:
            nonlocal written
            frame = av.AudioFrame.from_ndarray(
                samples.reshape(1, -1), "flt", _LAYOUTS[channels - 1]
            )
            frame.sample_rate, frame.pts = rate, written
            written += len(samples)
            container.mux(stream.encode(frame))

        with _in_pieces(encode, channels) as write:
            yield write
        container.mux(stream.encode(None))


@contextmanager
def _libsndfile(
    path: Path,
    rate: int,
    channels: int,
    convert: Callable[[smd.Floats], Any],
    options: dict[str, Any],
) -> Iterator[Write]:
    """Encode with libsndfile. It can fail silently, so the file's end is read back to check."""
    import soundfile

    written = 0

    def encode(samples: smd.Floats) -> None:
        nonlocal written
        written += len(samples)
        try:
            file.write(convert(samples))
        except AssertionError as error:  # soundfile's word for a short write
            raise soundfile.SoundFileError from error

    name = path if os.name == "nt" else os.fsencode(path)
    try:
        with (
            soundfile.SoundFile(name, "w", rate, channels, **options) as file,
            _in_pieces(encode, channels) as write,
        ):
            yield write
        if written and not len(soundfile.read(name, start=written - 1)[0]):
            raise soundfile.SoundFileError
    except soundfile.SoundFileError as error:
        with path.open("ab") as again:  # most likely raises the system's own error
            again.write(bytes(1 << 16))
        raise OSError(errno.EIO, "the clip could not be written", str(path)) from error


def _clear_peak_time(path: Path) -> None:
    """Zero the time stamp that libsndfile writes in a float WAV, so that files are repeatable."""
    with path.open("r+b") as file:
        if (chunk := file.read(256).find(b"PEAK")) >= 0:
            file.seek(chunk + 12)
            file.write(bytes(4))


def _mend_pages(path: Path, sample_rate: int) -> None:
    """Set the rate of Vorbis in Ogg, and clear the random serial number that every page has."""
    with path.open("r+b") as file:
        while header := file.read(27):
            sizes = file.read(header[26])
            page = bytearray(header + sizes + file.read(sum(sizes)))
            page[14:18] = page[22:26] = bytes(4)
            if file.tell() == len(page):  # the first page holds the identification header
                page[40:44] = sample_rate.to_bytes(4, "little")
            # Ogg's CRC is zlib's, mirrored and without the inversions.
            mirrored = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
            page[22:26] = mirrored.to_bytes(4).translate(_REVERSED_BITS)
            file.seek(-len(page), os.SEEK_CUR)
            file.write(page)


AUDIO_FORMATS = {
    "flac": smd.AudioFormat(".flac", flac, partial(min, MAX_FLAC_RATE)),
    "wav": smd.AudioFormat(".wav", wav),
    "mp3": smd.AudioFormat(".mp3", mp3, partial(_next_rate, MP3_RATES)),
    "opus": smd.AudioFormat(".opus", opus, partial(_next_rate, (48000,))),
    "ogg": smd.AudioFormat(".ogg", vorbis, partial(min, MAX_VORBIS_RATE)),
    "preview": smd.AudioFormat(".opus", preview, partial(_next_rate, OPUS_RATES)),
}
