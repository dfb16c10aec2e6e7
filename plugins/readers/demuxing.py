"""Walking through a recording, which may be several files end to end."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

import smd_core as smd

from . import containers, riff
from .decoding import UNTIMED, Decoder
from .feed import Feed, Mark
from .lengths import Length
from .samples import CUT_SHORT
from .track import Items, Track

_ID3 = Mark(b"ID3", rb"[\2-\4]\0[\0\x10\x20\x40\x80\xc0][\0-\x7f]{4}")
# The formats that people join by concatenating, and how each file in them begins.
MARKS = {
    "aac": _ID3,
    "mp3": _ID3,
    "flac": Mark(b"fLaC", rb"[\0\x80]\0\0\x22"),
    "ogg": Mark(b"OggS", rb"\0\x02\0{8}"),
    "wav": Mark(b"RIFF", rb"....WAVE"),
}
# FFmpeg looks past junk for MP3 and AAC frames, but not for the starts of these containers.
_CONTAINER = re.compile(
    b"|".join(b"".join(MARKS[name]) for name in ("flac", "ogg"))
    + rb"|\x1aE\xdf\xa3.{1,40}(?:webm|matroska)|(?:G[\0-\x5f].{186}){8}",
    re.DOTALL,
)
_CLEAN_START = re.compile(
    rb"ID3|\xff[\xe0-\xff]|RIFF|RF64|riff|FORM|caff|\.snd|FLV|0&\xb2u|....(?:ftyp|moov|mdat)",
    re.DOTALL,
)
TS_PACKET_SIZES = (188, 192, 204)
MAX_JUNK, MAX_LIVE_JUNK = 1 << 20, 1 << 12
MAX_PROBED_TAG = 1 << 19  # FFmpeg takes whatever follows a much larger tag in a pipe for MP3


@contextmanager
def read_file(path: Path) -> Iterator[smd.Audio]:
    with path.open("rb") as file:
        feed, track = Feed(file), Track(path.stat().st_size)
        if _drop_junk(feed, MAX_JUNK):
            with _read_feed(feed, track) as audio:
                yield audio
            return
        with containers.open_file(path) as container:
            duration = max(0, container.duration or 0) / av.time_base or None
            chapters, demuxer = containers.chapters(container), containers.demuxer_of(container)
            if demuxer in MARKS:
                container.close()
                endless = demuxer == "wav" and riff.surplus(path)[:4] not in (b"", b"RIFF")
                items = _parts(feed, demuxer, track, endless=endless)
            else:
                items = _whole(container, track)
            yield smd.Audio(items, duration, chapters)


@contextmanager
def read_pipe(pipe: smd.Pipe) -> Iterator[smd.Audio]:
    feed = Feed(pipe.file)
    if (head := feed.peek(10)).startswith(b"ID3"):
        size = sum(byte << 7 * place for place, byte in enumerate(head[:5:-1]))
        feed.drop(10 + size if size > MAX_PROBED_TAG else 0)
    _drop_junk(feed, MAX_LIVE_JUNK)
    with _read_feed(feed, Track(None)) as audio:
        yield audio


def _drop_junk(feed: Feed, limit: int) -> bool:
    """Skip whatever precedes a container, and tell whether anything did."""
    head = feed.peek(64)
    if _CLEAN_START.match(head) or _CONTAINER.match(head):
        return False
    junk = found.start() if (found := _CONTAINER.search(feed.peek(limit))) else 0
    feed.drop(junk)
    return junk > 0


@contextmanager
def _read_feed(feed: Feed, track: Track) -> Iterator[smd.Audio]:
    with containers.open_pipe(feed) as container:
        chapters, demuxer = containers.chapters(container), containers.demuxer_of(container)
        if demuxer in MARKS:
            items = _parts(feed, demuxer, track)
        else:
            feed.stop_probing()
            items = _whole(container, track, feed)
        yield smd.Audio(items, None, chapters)


def _whole(container: InputContainer, track: Track, feed: Feed | None = None) -> Items:
    yield from Decoder(container, track, feed).decode()
    demuxer, size = containers.demuxer_of(container), container.size
    if demuxer == "mov" and feed and not track.time:
        raise smd.InputError(containers.MP4_IN_PIPE)
    if demuxer == "mpegts" and size and all(size % packet for packet in TS_PACKET_SIZES):
        track.report(CUT_SHORT)
    yield from track.finish()


def _parts(feed: Feed, demuxer: str, track: Track, *, endless: bool = False) -> Items:
    """Decode each joined file with a demuxer of its own. An `endless` WAV outruns its header."""
    feed.split_at(MARKS[demuxer])
    codec = None
    while feed.next_part():
        start, claimed = feed.position, riff.claimed_size(feed.peek(8))
        endless = demuxer == "wav" and (endless or riff.is_placeholder(claimed))
        if container := _open_part(feed, demuxer, endless=endless):
            with container:
                decoder = Decoder(container, track, feed, codec)
                if endless:
                    decoder.length = Length()
                if demuxer == "aac":  # broadcasts put tags between frames, which overlap
                    codec = decoder.codec
                yield from decoder.decode()
        feed.skip_part()
        if not container and demuxer not in UNTIMED:  # among untimed frames, it was a lone tag
            track.lost_bytes += feed.position - start
        elif demuxer == "ogg" and _ends_inside_page(feed.tail):
            track.report(CUT_SHORT)
        elif demuxer == "wav" and track.live and riff.is_outrun(claimed, feed.position - start):
            track.report("more follows than the WAV header says; pass the file's path to read it")
    yield from track.finish()


def _open_part(feed: Feed, demuxer: str, *, endless: bool) -> InputContainer | None:
    options = {"ignore_length": "1"} if endless else {}
    if demuxer == "aac":  # the parser would hide the bytes that the demuxer skips
        options["fflags"] = "+noparse+nofillin"
    try:
        return containers.with_audio(containers.open_feed(feed, demuxer, **options))
    except (av.FFmpegError, smd.InputError):
        feed.check()
        return None


def _ends_inside_page(ogg: bytes) -> bool:
    _, found, page = ogg.rpartition(b"OggS\0")
    count = page[21] if len(page) > 21 else 0  # of segments, whose sizes follow
    return bool(found) and len(page) < 22 + count + sum(page[22 : 22 + count])
