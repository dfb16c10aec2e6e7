"""Walking through a recording, which may be several files end to end."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

import smd_core as smd

from . import containers, riff
from .decoding import UNTIMED, Decoder, demuxer_of
from .feed import Feed, Mark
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


@contextmanager
def read_file(path: Path) -> Iterator[smd.Audio]:
    track = Track(path.stat().st_size)
    with containers.open_file(path) as container, path.open("rb", buffering=0) as file:
        duration = max(0, container.duration or 0) / av.time_base or None
        chapters, demuxer = containers.chapters(container), demuxer_of(container)
        if demuxer in MARKS:
            container.close()
            endless = demuxer == "wav" and riff.surplus(path)[:4] not in (b"", b"RIFF")
            items = _parts(Feed(file), demuxer, track, endless=endless)
        else:
            items = _whole(container, track)
        yield smd.Audio(items, duration, chapters)


@contextmanager
def read_pipe(file: BinaryIO) -> Iterator[smd.Audio]:
    feed, track = Feed(file), Track(None)
    with containers.open_pipe(feed) as container:
        chapters, demuxer = containers.chapters(container), demuxer_of(container)
        if demuxer in MARKS:
            items = _parts(feed, demuxer, track)
        else:
            feed.stop_probing()
            items = _whole(container, track, feed)
        yield smd.Audio(items, None, chapters)


def _whole(container: InputContainer, track: Track, feed: Feed | None = None) -> Items:
    yield from Decoder(track, feed).decode(container)
    if feed and not track.time and demuxer_of(container) == "mov":
        raise smd.InputError(containers.MP4_IN_PIPE)
    yield from track.finish()


def _parts(feed: Feed, demuxer: str, track: Track, *, endless: bool = False) -> Items:
    """Decode each joined file with a demuxer of its own. An `endless` WAV outruns its header."""
    feed.split_at(MARKS[demuxer])
    decoder = Decoder(track, feed)
    while feed.next_part():
        start, head = feed.position, feed.peek(8)
        options = {}
        if demuxer == "aac":  # the parser would hide the bytes that the demuxer skips
            options["fflags"] = "+noparse+nofillin"
        if demuxer == "wav" and (endless or riff.is_placeholder(riff.claimed_size(head))):
            options["ignore_length"] = "1"
        container = None
        with suppress(av.FFmpegError):
            container = containers.open_feed(feed, demuxer, **options)
        if container is not None and container.streams.audio:
            with container:
                yield from decoder.decode(container, trust_length="ignore_length" not in options)
            start = feed.position
        feed.skip_part()
        if demuxer not in UNTIMED and feed.position > start and track.time:  # others end in tags
            track.lose(feed.position - start)
        if demuxer == "ogg" and _ends_inside_page(feed.tail):
            track.report(CUT_SHORT)
    yield from track.finish()


def _ends_inside_page(ogg: bytes) -> bool:
    _, found, page = ogg.rpartition(b"OggS\0")
    count = page[21] if len(page) > 21 else 0  # of segments, whose sizes follow
    return bool(found) and len(page) < 22 + count + sum(page[22 : 22 + count])
