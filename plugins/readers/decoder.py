"""Decoding a container's packets, and noticing what is lost among them."""

import re
from collections.abc import Generator, Iterator

import av
from av.container import InputContainer

import smd_core as smd

from .containers import audio_stream, demuxer_of, shared_start
from .feed import Feed
from .lengths import stated_length
from .reel import Items, Reel
from .samples import CUT_SHORT

# These have no timestamps but those that FFmpeg invents, so loss is measured in bytes.
UNTIMED = ("aac", "ac3", "amr", "dts", "eac3", "loas", "mp3", "w64", "wav")
# Seconds by which timestamps may run ahead of the samples in healthy files.
JITTER = {"flac": 0.001, "ogg": 0.05, "asf": 0.25}
USUAL_JITTER = 0.1
MAX_GAP = 60.0  # seconds; a longer jump is a clock reset, unless enough bytes were skipped
MAX_OVERLAP = 1.0  # seconds; a longer jump back is a clock reset too
MIN_DELAY = 0.05  # seconds; ordinary files start their streams up to a frame apart
MIN_BROADCAST_RATE = 1000  # bytes a second
MAX_SHORTFALL = 0.25  # seconds by which a healthy file may end before its header says
MAX_PAGE = 1 << 18  # frames of an Ogg page that are kept back
MAX_DEMUX_ERRORS = 1000  # in a row
_CHECKSUMMED = ("flac", "tta", "wavpack")
_DECODE_PARTIAL_FRAMES = ("ac3", "eac3", "mp2", "mp2float", "mp3", "mp3float")
_TAG = re.compile(rb"\0*+(?:\Z|TAG|ID3|LYRICSBEGIN|APETAGEX....(?P<size>....))", re.DOTALL)


class Decoder:
    """Decodes one container's audio into a `Reel`. `codec` continues an earlier part's decoder."""

    def __init__(
        self,
        container: InputContainer,
        reel: Reel,
        feed: Feed | None,
        codec: av.AudioCodecContext | None = None,
    ) -> None:
        self._container, self._reel, self._feed = container, reel, feed
        self._stream, self._demuxer = audio_stream(container, reel.track), demuxer_of(container)
        for other in container.streams:
            if other is not self._stream:
                other.discard = av.stream.Discard.all
        self.codec = codec or self._stream.codec_context
        if self.codec.name in _CHECKSUMMED:
            self.codec.options = {"err_detect": "crccheck+explode"}
        self.length = stated_length(container, self._stream, feed.tail if feed else b"")
        self.clock: float | None = None  # seconds; the timestamp at which decoding ended or resumes
        self.reached = 0  # the end of the last packet in bytes, if the demuxer tells
        self.packets = 0

    def decode(self) -> Items:
        end = yield from self._by_size() if self._demuxer in UNTIMED else self._by_clock()
        if end + MAX_SHORTFALL < self.length.end:
            self._reel.report(CUT_SHORT)

    def _by_size(self) -> Generator[smd.Block | smd.Damage, None, float]:
        """Decode a stream without timestamps, and return its length in seconds.

        Unusable bytes are replaced by as much silence as they would have played.
        """
        reel, codec = self._reel, self.codec
        is_mp3, is_adts = self._demuxer == "mp3", self._demuxer == "aac"
        began, position, tag_left = reel.time, 0, 0
        for packet in self._packets():
            size = packet.size
            if tag_left > 0 or not size:
                tag_left -= size
                continue
            if is_adts and (start := packet.pos) is not None:
                reel.lost_bytes += max(0, start - position) if position else 0
                position = start + size
            # The MP3 decoder would skip zeros without an error.
            frames = None if is_mp3 and memoryview(packet)[0] != 0xFF else self._frames(packet)
            if frames is None:
                tag = _TAG.match(bytes(packet))
                if not tag:
                    reel.lost_bytes += size
                elif tag["size"]:  # a picture in it could pass for frames
                    tag_left = int.from_bytes(tag["size"], "little") + 32 - size
                continue
            for frame in frames:
                if is_mp3:  # the first frame after a change still carries the old rate
                    frame.sample_rate = codec.sample_rate
                if reel.lost_bytes:
                    yield from self._make_up(frame)
                if not reel.add(frame):
                    yield from reel.restart(frame, self._bits(frame))
            reel.good_bytes += size
            if reel.fifo.samples >= reel.block_size:
                yield from reel.drain(keep=self.length.padding)
        length = reel.time - began
        if abs(length - self.length.end) < 1e-4:
            yield from reel.trim(self.length.padding)
        return length

    def _by_clock(self) -> Generator[smd.Block | smd.Damage, None, float]:
        """Decode a stream, filling gaps between timestamps with silence. Return its end time."""
        reel = self._reel
        tick, jitter = float(self._stream.time_base or 0), JITTER.get(self._demuxer, USUAL_JITTER)
        # Ogg stamps a page at its end, so a gap shows one page late: keep that page back.
        by_page = self._demuxer == "ogg" and not reel.live
        due, position = self.clock, 0
        for packet in self._packets():
            start = packet.pos  # None inside a broadcast's packet, where FFmpeg guesses the stamps
            skipped, position = (0, position) if start is None else (start - position, start)
            if start is not None:
                self.reached = start + packet.size
            self.packets += 1
            frames = self._frames(packet)
            if frames is None:
                reel.lost_bytes += packet.size
                continue
            for frame in frames:
                stamp = frame.pts
                if due is None:
                    yield from self._make_up(frame)
                    due = (stamp or 0) * tick
                if stamp is not None and start is not None:
                    gap = stamp * tick - due
                    if gap > jitter or gap < -MAX_OVERLAP or reel.lost_bytes:
                        if not by_page:
                            yield from reel.drain()
                        yield from self._bridge(gap, skipped)
                        due += gap
                    elif by_page and skipped:
                        yield from reel.drain()
                due += frame.samples / frame.sample_rate
                if not reel.add(frame):
                    is_first = not reel.rate
                    yield from reel.restart(frame, self._bits(frame))
                    if is_first and stamp is not None:
                        yield from reel.lead_in(self._delay(stamp * tick, position))
            reel.good_bytes += packet.size
            if reel.fifo.samples >= (MAX_PAGE if by_page else reel.block_size):
                yield from reel.drain()
        self.clock = due
        return due or 0.0

    def _delay(self, time: float, position: int) -> float:
        """The seconds by which the first frame, at `time` and byte `position`, starts late."""
        start = shared_start(self._container)
        if start is None or time - start < MIN_DELAY:
            return 0.0
        is_broadcast = self._demuxer in ("mpeg", "mpegts")
        is_new_clock = is_broadcast and time - start > MAX_GAP + position / MIN_BROADCAST_RATE
        return 0.0 if is_new_clock else time - start

    def _bridge(self, gap: float, skipped: int) -> Items:
        """Fill a `gap` in seconds across `skipped` bytes, or report it as a clock reset."""
        reel = self._reel
        if gap > MAX_GAP + 2 * reel.seconds_in(max(0, skipped) + reel.lost_bytes):
            reel.report(f"the clock jumps {gap:,.0f} s ahead, which is not counted as lost time")
        elif reel.rate and (gap > 0 or reel.lost_bytes):
            yield from reel.fill(max(0.0, gap))
        reel.lost_bytes = 0

    def _make_up(self, frame: av.AudioFrame) -> Items:
        """Fill in whole frames for the bytes that were lost before `frame`."""
        reel = self._reel
        if reel.lost_bytes and reel.time:  # before the first frame, they were junk
            length = frame.samples / frame.sample_rate
            yield from reel.drain()
            yield from reel.fill(round(reel.seconds_in(reel.lost_bytes) / length) * length)
        reel.lost_bytes = 0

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
                self._reel.lost_bytes += 1
        if self._feed:
            self._feed.check()
        if self.codec.name in _DECODE_PARTIAL_FRAMES and _is_partial(last, sizes):
            self._reel.lost_bytes += last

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
