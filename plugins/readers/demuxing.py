"""Walking through a recording, which may be several files end to end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

import smd_core as smd

from . import containers, riff, starts
from .decoding import UNTIMED, Decoder
from .feed import Feed
from .lengths import Length
from .samples import CUT_SHORT
from .track import Items, Track

TS_PACKET_SIZES = (188, 192, 204)


@contextmanager
def read_file(path: Path) -> Iterator[smd.Audio]:
    with path.open("rb") as file:
        feed, track = Feed(file), Track(path.stat().st_size)
        if starts.skip_lead_in(feed, starts.MAX_JUNK):
            with _read_feed(feed, track) as audio:
                yield audio
            return
        with containers.open_file(path) as container:
            duration = max(0, container.duration or 0) / av.time_base or None
            chapters, demuxer = containers.chapters(container), containers.demuxer_of(container)
            if demuxer in starts.MARKS:
                container.close()
                endless = demuxer == "wav" and riff.surplus(path)[:4] not in (b"", b"RIFF")
                items = _parts(feed, demuxer, track, endless=endless)
            else:
                items = _whole(container, track)
            yield smd.Audio(items, duration, chapters)


@contextmanager
def read_pipe(pipe: smd.Pipe) -> Iterator[smd.Audio]:
    feed = Feed(pipe.file)
    starts.skip_lead_in(feed, starts.MAX_LIVE_JUNK)
    with _read_feed(feed, Track(None)) as audio:
        yield audio


@contextmanager
def _read_feed(feed: Feed, track: Track) -> Iterator[smd.Audio]:
    with containers.open_pipe(feed) as container:
        chapters, demuxer = containers.chapters(container), containers.demuxer_of(container)
        if demuxer in starts.MARKS:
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
    feed.split_at(starts.MARKS[demuxer])
    if demuxer == "aac":
        starts.skip_to_adts(feed)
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
