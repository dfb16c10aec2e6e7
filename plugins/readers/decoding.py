"""Decoding a container's packets, and noticing what is lost among them."""

import re
from collections.abc import Generator, Iterator
from math import inf

import av
from av.container import InputContainer

import smd_core as smd

from .containers import audio_stream
from .feed import Feed
from .samples import CUT_SHORT
from .track import Items, Track

# These have no timestamps but those that FFmpeg invents, so loss is measured in bytes.
UNTIMED = frozenset(["aac", "ac3", "amr", "dts", "eac3", "loas", "mp3", "w64", "wav"])
# These state their length. FFmpeg guesses it for others, and for these only if it can seek.
STATED_LENGTH = frozenset(["aiff", "ape", "flac", "mov", "mp3", "tta", "wav", "wv"])
# Seconds by which timestamps may run ahead of the samples in healthy files.
JITTER = {"flac": 0.001, "ogg": 0.05, "asf": 0.25}
USUAL_JITTER = 0.1
MAX_GAP = 60.0  # a longer jump is a new clock, unless the skipped bytes bear it out
MAX_OVERLAP = 1.0  # and so is a jump back by more than this
MAX_SHORTFALL = 0.25  # seconds by which a healthy file may end before its header says
MAX_PAGE = 1 << 18  # frames
MAX_DEMUX_ERRORS = 1000  # in a row
_TAG = re.compile(rb"\0*(?:\Z|TAG|ID3|LYRICSBEGIN|APETAGEX....(?P<size>....))", re.DOTALL)


def demuxer_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


class Decoder:
    """Decodes containers, one after another, onto a track."""

    def __init__(self, track: Track, feed: Feed | None) -> None:
        self._track = track
        self._feed = feed
        self._codec: av.AudioCodecContext | None = None

    def decode(self, container: InputContainer, *, trust_length: bool = True) -> Items:
        stream, demuxer = audio_stream(container), demuxer_of(container)
        for other in container.streams:
            if other is not stream:
                other.discard = av.stream.Discard.all
        # A tag may interrupt a stream whose frames overlap, so its decoder must carry on.
        if self._codec is None or demuxer != "aac":
            self._codec = stream.codec_context
        if self._codec.name == "flac":
            self._codec.options = {"err_detect": "crccheck+explode"}
        start = self._track.time
        packets = self._packets(container, stream)
        if demuxer in UNTIMED:
            yield from self._by_size(packets, self._codec, demuxer)
            end = self._track.time - start
        else:
            end = yield from self._by_clock(packets, self._codec, demuxer, stream)
        if trust_length and end + MAX_SHORTFALL < _claimed_end(container, stream):
            self._track.report(CUT_SHORT)

    def _packets(self, container: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet]:
        """The stream's packets, going on after those that the demuxer rejects."""
        errors = 0
        while errors < MAX_DEMUX_ERRORS:
            good_bytes = self._track.good_bytes
            try:
                yield from container.demux(stream)
                break
            except IndexError:  # PyAV's last step trips over streams that began after opening
                break
            except av.FFmpegError:
                errors = errors + 1 if good_bytes == self._track.good_bytes else 1
                self._track.lose(1)
        if self._feed:
            self._feed.check()

    def _by_size(
        self, packets: Iterator[av.Packet], codec: av.AudioCodecContext, demuxer: str
    ) -> Items:
        """Decode, and replace what is unusable by as much silence as its bytes would have played."""
        track = self._track
        is_mp3, is_adts = demuxer == "mp3", demuxer == "aac"
        position, tag_left = inf, 0
        for packet in packets:
            size = packet.size
            if tag_left > 0 or not size:
                tag_left -= size
                continue
            if is_adts and (start := packet.pos) is not None:
                track.lose(int(max(0, start - position)))
                position = start + size
            # The MP3 decoder passes over zeros without a word.
            frames = None if is_mp3 and memoryview(packet)[0] != 0xFF else _frames(codec, packet)
            if frames is None:
                data = bytes(packet)
                tag = _TAG.match(data)
                if tag and tag["size"]:  # a picture in it could pass for frames
                    tag_left = int.from_bytes(tag["size"], "little") + 32 - size
                elif not tag:
                    track.lose(size)
                continue
            for frame in frames:
                if is_mp3:  # the first frame after a change still carries the old rate
                    frame.sample_rate = codec.sample_rate
                if track.lost_bytes:
                    yield from self._make_up(frame)
                if not track.add(frame):
                    yield from track.restart(frame, _bits(codec, frame))
            track.good_bytes += size
            if track.fifo.samples >= track.block_size:
                yield from track.drain()

    def _by_clock(
        self,
        packets: Iterator[av.Packet],
        codec: av.AudioCodecContext,
        demuxer: str,
        stream: av.AudioStream,
    ) -> Generator[smd.Block | smd.Damage, None, float]:
        """Decode, fill the gaps in the timestamps, and return the last time on the stream's clock."""
        track = self._track
        tick, jitter = float(stream.time_base or 0), JITTER.get(demuxer, USUAL_JITTER)
        # Ogg stamps a page at its end, so a gap shows one page late: keep that page back.
        by_page = demuxer == "ogg" and not track.live
        due: float | None = None
        position = 0
        for packet in packets:
            last_position, position = position, packet.pos or position
            frames = _frames(codec, packet)
            if frames is None:
                track.lose(packet.size)
                continue
            for frame in frames:
                stamp = frame.pts
                if due is None:
                    yield from self._make_up(frame)
                    due = (stamp or 0) * tick
                gap = 0.0 if stamp is None else stamp * tick - due
                if gap > jitter or gap < -MAX_OVERLAP or track.lost_bytes:
                    if not by_page:
                        yield from track.drain()
                    yield from self._bridge(gap, position - last_position)
                    due += gap
                elif by_page and position != last_position:
                    yield from track.drain()
                due += frame.samples / frame.sample_rate
                if not track.add(frame):
                    yield from track.restart(frame, _bits(codec, frame))
            track.good_bytes += packet.size
            if track.fifo.samples >= (MAX_PAGE if by_page else track.block_size):
                yield from track.drain()
        return due or 0.0

    def _bridge(self, gap: float, skipped: int) -> Items:
        """Deal with a jump in the timestamps, across which `skipped` bytes were passed over."""
        track = self._track
        if gap > MAX_GAP + 2 * track.seconds_in(skipped + track.lost_bytes):
            track.report(f"the clock jumps {gap:,.0f} s ahead, which is not counted as lost time")
        elif gap > 0 or track.lost_bytes:
            yield from track.fill(max(0.0, gap))
        track.lost_bytes = 0

    def _make_up(self, frame: av.AudioFrame) -> Items:
        """Fill in whole frames for the bytes that were lost before `frame`."""
        track = self._track
        if track.time and track.lost_bytes:  # else it was junk before the first frame
            length = frame.samples / frame.sample_rate
            yield from track.drain()
            yield from track.fill(round(track.seconds_in(track.lost_bytes) / length) * length)
        track.lost_bytes = 0


def _frames(codec: av.AudioCodecContext, packet: av.Packet) -> list[av.AudioFrame] | None:
    try:
        return codec.decode(packet)
    except av.FFmpegError:
        return None


def _bits(codec: av.AudioCodecContext, frame: av.AudioFrame) -> int | None:
    """The source's sample depth, or None if the codec is lossy."""
    if codec.name == "flac" and (info := codec.extradata):
        return (int.from_bytes(info[12:14]) >> 4 & 31) + 1
    if codec.codec.lossy and not codec.name.startswith("pcm_") and codec.name != "wavpack":
        return None
    if frame.format.name.startswith("s32") and "32" not in codec.name:
        return 24
    return min(32, frame.format.bits)


def _claimed_end(container: InputContainer, stream: av.AudioStream) -> float:
    """When the header says that the stream ends, or 0 if it does not say."""
    demuxer = demuxer_of(container)
    if demuxer == "matroska":
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
            return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    if demuxer in STATED_LENGTH:
        return float((stream.duration or 0) * (stream.time_base or 0))
    return 0
