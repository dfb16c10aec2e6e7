"""Decoding a container's packets, and noticing what is lost among them."""

import re
from collections.abc import Generator, Iterator

import av
from av.container import InputContainer

import smd_core as smd

from .containers import audio_stream, demuxer_of
from .feed import Feed
from .lengths import stated_length
from .samples import CUT_SHORT
from .track import Items, Track

# These have no timestamps but those that FFmpeg invents, so loss is measured in bytes.
UNTIMED = ("aac", "ac3", "amr", "dts", "eac3", "loas", "mp3", "w64", "wav")
# Seconds by which timestamps may run ahead of the samples in healthy files.
JITTER = {"flac": 0.001, "ogg": 0.05, "asf": 0.25}
USUAL_JITTER = 0.1
MAX_GAP = 60.0  # a longer jump is a new clock, unless the skipped bytes bear it out
MAX_OVERLAP = 1.0  # and so is a jump back by more than this
MAX_SHORTFALL = 0.25  # seconds by which a healthy file may end before its header says
MAX_PAGE = 1 << 18  # frames of an Ogg page that are kept back
MAX_DEMUX_ERRORS = 1000  # in a row
_CHECKSUMMED = ("flac", "tta", "wavpack")
_DECODE_PARTIAL_FRAMES = ("ac3", "eac3", "mp2", "mp2float", "mp3", "mp3float")
_TAG = re.compile(rb"\0*+(?:\Z|TAG|ID3|LYRICSBEGIN|APETAGEX....(?P<size>....))", re.DOTALL)


class Decoder:
    """Decodes one container's audio onto a track, with the `codec` of the one before if given."""

    def __init__(
        self,
        container: InputContainer,
        track: Track,
        feed: Feed | None,
        codec: av.AudioCodecContext | None = None,
    ) -> None:
        self._container, self._track, self._feed = container, track, feed
        self._stream, self._demuxer = audio_stream(container), demuxer_of(container)
        for other in container.streams:
            if other is not self._stream:
                other.discard = av.stream.Discard.all
        self.codec = codec or self._stream.codec_context
        if self.codec.name in _CHECKSUMMED:
            self.codec.options = {"err_detect": "crccheck+explode"}
        self.length = stated_length(container, self._stream, feed.tail if feed else b"")
        self.clock: float | None = None  # where the stream's ended, or is to go on from
        self.reached = 0  # the end of the last packet in bytes, if the demuxer tells
        self.packets = 0

    def decode(self) -> Items:
        end = yield from self._by_size() if self._demuxer in UNTIMED else self._by_clock()
        if end + MAX_SHORTFALL < self.length.end:
            self._track.report(CUT_SHORT)

    def _by_size(self) -> Generator[smd.Block | smd.Damage, None, float]:
        """Put as much silence for unusable bytes as they would have played. Returns the length."""
        track, codec = self._track, self.codec
        is_mp3, is_adts = self._demuxer == "mp3", self._demuxer == "aac"
        began, position, tag_left = track.time, 0, 0
        for packet in self._packets():
            size = packet.size
            if tag_left > 0 or not size:
                tag_left -= size
                continue
            if is_adts and (start := packet.pos) is not None:
                track.lost_bytes += max(0, start - position) if position else 0
                position = start + size
            # The MP3 decoder would pass over zeros without a word.
            frames = None if is_mp3 and memoryview(packet)[0] != 0xFF else self._frames(packet)
            if frames is None:
                tag = _TAG.match(bytes(packet))
                if not tag:
                    track.lost_bytes += size
                elif tag["size"]:  # a picture in it could pass for frames
                    tag_left = int.from_bytes(tag["size"], "little") + 32 - size
                continue
            for frame in frames:
                if is_mp3:  # the first frame after a change still carries the old rate
                    frame.sample_rate = codec.sample_rate
                if track.lost_bytes:
                    yield from self._make_up(frame)
                if not track.add(frame):
                    yield from track.restart(frame, self._bits(frame))
            track.good_bytes += size
            if track.fifo.samples >= track.block_size:
                yield from track.drain(keep=self.length.padding)
        length = track.time - began
        if abs(length - self.length.end) < 1e-4:
            yield from track.trim(self.length.padding)
        return length

    def _by_clock(self) -> Generator[smd.Block | smd.Damage, None, float]:
        """Put silence in the gaps between timestamps. Returns the stream's clock at the end."""
        track = self._track
        tick, jitter = float(self._stream.time_base or 0), JITTER.get(self._demuxer, USUAL_JITTER)
        # Ogg stamps a page at its end, so a gap shows one page late: keep that page back.
        by_page = self._demuxer == "ogg" and not track.live
        due, position = self.clock, 0
        for packet in self._packets():
            start = packet.pos  # None inside a broadcast's packet, where FFmpeg guesses the stamps
            skipped, position = (0, position) if start is None else (start - position, start)
            if start is not None:
                self.reached = start + packet.size
            self.packets += 1
            frames = self._frames(packet)
            if frames is None:
                track.lost_bytes += packet.size
                continue
            for frame in frames:
                stamp = frame.pts
                if due is None:
                    yield from self._make_up(frame)
                    due = (stamp or 0) * tick
                if stamp is not None and start is not None:
                    gap = stamp * tick - due
                    if gap > jitter or gap < -MAX_OVERLAP or track.lost_bytes:
                        if not by_page:
                            yield from track.drain()
                        yield from self._bridge(gap, skipped)
                        due += gap
                    elif by_page and skipped:
                        yield from track.drain()
                due += frame.samples / frame.sample_rate
                if not track.add(frame):
                    yield from track.restart(frame, self._bits(frame))
            track.good_bytes += packet.size
            if track.fifo.samples >= (MAX_PAGE if by_page else track.block_size):
                yield from track.drain()
        self.clock = due
        return due or 0.0

    def _bridge(self, gap: float, skipped: int) -> Items:
        """Deal with a jump in the timestamps, across which `skipped` bytes were passed over."""
        track = self._track
        if gap > MAX_GAP + 2 * track.seconds_in(max(0, skipped) + track.lost_bytes):
            track.report(f"the clock jumps {gap:,.0f} s ahead, which is not counted as lost time")
        elif track.rate and (gap > 0 or track.lost_bytes):
            yield from track.fill(max(0.0, gap))
        track.lost_bytes = 0

    def _make_up(self, frame: av.AudioFrame) -> Items:
        """Fill in whole frames for the bytes that were lost before `frame`."""
        track = self._track
        if track.lost_bytes and track.time:  # before the first frame, they were junk
            length = frame.samples / frame.sample_rate
            yield from track.drain()
            yield from track.fill(round(track.seconds_in(track.lost_bytes) / length) * length)
        track.lost_bytes = 0

    def _packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        """The stream's packets, going on after those that the demuxer rejects."""
        errors, last = 0, 0
        sizes: set[int] = set()
        while errors < MAX_DEMUX_ERRORS:
            try:
                for packet in self._container.demux(self._stream):
                    if size := packet.size:
                        sizes.add(last or size)
                        errors, last = 0, size
                    yield packet
                break
            except IndexError:  # PyAV's last step trips over streams that began after opening
                break
            except av.FFmpegError:
                errors += 1
                self._track.lost_bytes += 1
        if self._feed:
            self._feed.check()
        if self.codec.name in _DECODE_PARTIAL_FRAMES and _is_partial(last, sizes):
            self._track.lost_bytes += last

    def _frames(self, packet: "av.Packet[av.AudioStream]") -> list[av.AudioFrame] | None:
        try:
            return self.codec.decode(packet)
        except av.FFmpegError:
            return None

    def _bits(self, frame: av.AudioFrame) -> int | None:
        """The source's sample depth, or None if the codec is lossy."""
        name = self.codec.name
        if name == "flac" and (stream_info := self.codec.extradata):
            return (int.from_bytes(stream_info[12:14]) >> 4 & 31) + 1
        if self.codec.codec.lossy and not name.startswith(("pcm_", "wavpack")):
            return None
        if frame.format.name.startswith("s32") and "32" not in name:
            return 24
        return min(32, frame.format.bits)


def _is_partial(size: int, earlier: set[int]) -> bool:
    """Whether a frame is too small for a constant bit rate, where sizes vary by a word at most."""
    return bool(earlier) and size + 2 < min(earlier) and max(earlier) <= min(earlier) + 2
