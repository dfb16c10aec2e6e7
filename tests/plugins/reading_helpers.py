"""Makes small recordings with PyAV, and reads them back as the engine does."""

import functools
import io
from dataclasses import dataclass

import av
import numpy as np
import soxr

import smd_core as smd
from smd_core.audio.mix import mono
from smd_core.audio.source import as_source, open_audio
from smd_core.registry import as_registry

RATE, SECONDS = 16000, 12
# Noise that lossy codecs keep, and in which any moment can be found again.
SIGNAL = soxr.resample(np.random.default_rng(0).normal(0, 0.15, 2000 * SECONDS), 2000, RATE)
KINDS = {
    "mp3": ("mp3", "libmp3lame"),
    "aac": ("adts", "aac"),
    "ac3": ("ac3", "ac3"),
    "flac": ("flac", "flac"),
    "opus": ("ogg", "libopus"),
    "oga": ("ogg", "flac"),
    "ts": ("mpegts", "mp2"),
    "mka": ("matroska", "mp2"),
    "m4a": ("mp4", "aac"),
    "wv": ("wv", "wavpack"),
    "wav": ("wav", "pcm_s16le"),
    "aiff": ("aiff", "pcm_s16be"),
    "caf": ("caf", "pcm_s16le"),
}
MORE_KINDS = {
    "flv": ("flv", "aac"),
    "wma": ("asf", "wmav2"),
    "m4b": ("mp4", "alac"),
    "tta": ("tta", "tta"),
}


def write_stream(container, stream, samples, clock=0):
    for start in range(0, len(samples), 4000):
        piece = samples[None, start : start + 4000].astype("f4")
        frame = av.AudioFrame.from_ndarray(piece, "flt", "mono")
        frame.sample_rate, frame.pts = RATE, round(clock * RATE) + start
        container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


@functools.cache
def encode(kind, start=0, end=SECONDS, rate=48000, layout="mono", clock=0, **options):
    """The bytes of a stretch of SIGNAL. `options` are the muxer's."""
    muxer, codec = (KINDS | MORE_KINDS)[kind]
    options |= {"cluster_time_limit": "500"} if kind == "mka" else {}
    options |= {"movflags": "empty_moov", "frag_duration": "500000"} if kind == "m4a" else {}
    file = io.BytesIO()
    with av.open(file, "w", muxer, container_options=options) as container:
        quick = {"b": "64000", "compression_level": "9" if kind == "mp3" else "0"}
        stream = container.add_stream(codec, rate, quick | {"aac_coder": "fast"}, layout=layout)
        write_stream(container, stream, SIGNAL[round(start * RATE) : round(end * RATE)], clock)
    return file.getvalue()


CODECS = {
    "matroska": ("mpeg4", "aac"),
    "webm": ("libvpx", "libopus"),
    "mp4": ("mpeg4", "aac"),
    "mov": ("mpeg4", "pcm_s16le"),
    "mpegts": ("mpeg2video", "mp2"),
    "flv": ("flv", "aac"),
}
TRACK_SECONDS, FRAME_RATE = 4, 10


def mux(muxer, *starts, video=0, tags=({}, {})):
    """A track from each of `starts`, the second playing SIGNAL backwards, and a video."""
    file, packets = io.BytesIO(), []
    with av.open(file, "w", muxer) as container:
        tracks = [container.add_stream(CODECS[muxer][1], RATE, layout="mono") for _ in starts]
        for track, own in zip(tracks, tags, strict=False):
            track.metadata.update(own)
        if video is not None:
            picture = container.add_stream(CODECS[muxer][0], FRAME_RATE, width=16, height=16)
            for number in range(
                int(video * FRAME_RATE), int((max(starts) + TRACK_SECONDS) * FRAME_RATE)
            ):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), "u1"))
                frame.pts = number
                packets += picture.encode(frame)
            packets += picture.encode(None)
        for track, start, signal in zip(tracks, starts, (SIGNAL, SIGNAL[::-1]), strict=False):
            for at in range(0, TRACK_SECONDS * RATE, 1000):
                frame = av.AudioFrame.from_ndarray(
                    signal[None, at : at + 1000].astype("f4"), "flt", "mono"
                )
                frame.sample_rate, frame.pts = RATE, round(start * RATE) + at
                packets += track.encode(frame)
            packets += track.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return file.getvalue()


class Trickle:
    """An unbuffered pipe that hands over few bytes at a time."""

    def __init__(self, data, most=777):
        self.file, self.most = io.BytesIO(data), most

    def read(self, size):
        return self.file.read(min(size, self.most))


@dataclass
class Heard:
    blocks: list
    damage: list
    chapters: list

    @property
    def frames(self):
        return np.concatenate([block.samples for block in self.blocks])

    @functools.cached_property
    def mono(self):
        return np.concatenate(list(mono(self.blocks, RATE)))

    @property
    def duration(self):
        return len(self.mono) / RATE

    def lag(self, time, reference=SIGNAL):
        """How many seconds late the reference's half second from `time` is heard."""
        from scipy.signal import correlate

        wanted = reference[time * RATE :][: RATE // 2]
        return np.argmax(np.abs(correlate(self.mono, wanted, "valid"))) / RATE - time


def hear(source, sample_rate=None, reader=None):
    with open_audio(as_source(source, sample_rate), as_registry(), reader) as audio:
        items = list(audio.blocks)
    blocks = [item for item in items if isinstance(item, smd.Block)]
    damage = [item for item in items if isinstance(item, smd.Damage)]
    return Heard(blocks, damage, list(audio.chapters))
