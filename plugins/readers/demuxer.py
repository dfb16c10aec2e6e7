"""Walking through a recording, which may be several files end to end."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

import smd_core as smd

from . import containers, riff, starts
from .decoder import UNTIMED, Decoder
from .feed import Feed
from .lengths import Length
from .packets import INDEX_ENTRY, tag_bytes
from .reel import Items, Reel
from .samples import CUT_SHORT, MAX_UNUSED

TS_PACKET_SIZES = (188, 192, 204)
MAX_PEEK = 1 << 22  # bytes of a pipe that are counted after its demuxer has given up


@contextmanager
def read_file(path: Path, track: int | None) -> Iterator[smd.Audio]:
    with path.open("rb") as file:
        feed, reel = Feed(file), Reel(path.stat().st_size, track)
        if starts.skip_lead_in(feed, starts.MAX_JUNK):
            with _read_feed(feed, reel) as audio:
                yield audio
            return
        with containers.open_file(path) as container:
            duration = max(0, container.duration or 0) / av.time_base or None
            header, demuxer = _header(container, track), containers.demuxer_of(container)
            if demuxer in starts.MARKS:
                container.close()
                endless = demuxer == "wav" and riff.surplus(path)[:4] not in (b"", b"RIFF")
                items = _parts(feed, demuxer, reel, endless=endless)
            else:
                items = _ranges(path, file, container, reel)
            yield _started(replace(header, duration=duration), items, reel)


@contextmanager
def read_pipe(pipe: smd.Pipe, track: int | None) -> Iterator[smd.Audio]:
    feed = Feed(pipe.file)
    starts.skip_lead_in(feed, starts.MAX_LIVE_JUNK)
    with _read_feed(feed, Reel(None, track)) as audio:
        yield audio


@contextmanager
def _read_feed(feed: Feed, reel: Reel) -> Iterator[smd.Audio]:
    with containers.open_pipe(feed) as container:
        header, demuxer = _header(container, reel.track), containers.demuxer_of(container)
        if demuxer in starts.MARKS:
            items = _parts(feed, demuxer, reel)
        else:
            feed.stop_probing()
            items = _piped(container, reel, feed)
        yield _started(header, items, reel)


def _header(container: InputContainer, track: int | None) -> smd.Audio:
    """What a container tells before it is decoded."""
    return smd.Audio(
        iter(()),
        chapters=containers.chapters(container),
        track=container.streams.audio.index(containers.audio_stream(container, track)),
        track_names=containers.track_names(container),
    )


def _started(header: smd.Audio, items: Items, reel: Reel) -> smd.Audio:
    """Decode the first frame, since only its timestamp tells how late the sound starts."""
    first = list(islice(items, 1))
    return replace(header, blocks=chain(first, items), delay=reel.delay)


def _ranges(path: Path, file: BinaryIO, container: InputContainer, reel: Reel) -> Items:
    """Decode a file. Where the demuxer stops early, start a new one at the next valid place."""
    demuxer, size = containers.demuxer_of(container), path.stat().st_size
    start: int | None = 0
    clock, unread = None, 0
    while start is not None:
        # FFmpeg would take a second MP4's fragments for the first's.
        end, is_joined = starts.end_of_mp4(file, start, size) if demuxer == "mov" else (0, False)
        if start or is_joined:
            container.close()
            try:
                container = containers.open_range(path, start, end if is_joined else size, demuxer)
            except (av.FFmpegError, smd.InputError):
                unread = size - start
                break
        with container:
            decoder = Decoder(container, reel, None)
            decoder.clock = clock
            yield from decoder.decode()
            reached = end if is_joined else max(end, start + decoder.reached)
            unread = size - reached if end else _unexplained(container, decoder, size - reached)
        if (start := starts.find_restart(file, demuxer, max(reached, start + 1))) is not None:
            if demuxer == "wv" and _holds_data(file, start + 16, 4):  # the block's time is not 0
                clock = decoder.clock
                reel.resume(start - reached)
            else:
                clock, reel.lost_bytes = None, 0
    if demuxer == "mpegts" and all(size % packet for packet in TS_PACKET_SIZES):
        reel.report(CUT_SHORT)
    if reel.lost_bytes:  # a cover in a tag may have passed for frames
        reel.lost_bytes = max(0, reel.lost_bytes - _ape_tag_size(file, size))
    places = (size - unread // 2, size - MAX_UNUSED)
    is_padding = unread > MAX_UNUSED and not any(_holds_data(file, at, MAX_UNUSED) for at in places)
    yield from reel.finish(0 if is_padding else unread)


def _piped(container: InputContainer, reel: Reel, feed: Feed) -> Items:
    decoder = Decoder(container, reel, feed)
    yield from decoder.decode()
    if containers.demuxer_of(container) == "mov" and not reel.time:
        raise smd.InputError(containers.MP4_IN_PIPE)
    rest = feed.position + len(feed.peek(MAX_PEEK)) - decoder.reached
    yield from reel.finish(_unexplained(container, decoder, rest))


def _unexplained(container: InputContainer, decoder: Decoder, rest: int) -> int:
    """The count of bytes after the last packet, or 0 if they may be an index, tags or video."""
    is_more = rest > MAX_UNUSED + tag_bytes(container) + INDEX_ENTRY * decoder.packets
    return rest if is_more and decoder.reached and len(container.streams) == 1 else 0


def _ape_tag_size(file: BinaryIO, size: int) -> int:
    file.seek(max(0, size - 160))  # its footer, which an ID3v1 tag may follow
    _, found, footer = file.read().rpartition(b"APETAGEX")
    return int.from_bytes(footer[4:8], "little") + 32 if found else 0


def _holds_data(file: BinaryIO, position: int, size: int) -> bool:
    file.seek(position)
    return any(file.read(size))


def _parts(feed: Feed, demuxer: str, reel: Reel, *, endless: bool = False) -> Items:
    """Decode each of several joined files. `endless` ignores the length in a WAV header."""
    feed.split_at(starts.MARKS[demuxer])
    if demuxer == "aac":
        starts.skip_to_adts(feed)
    codec = None
    while feed.next_part():
        start, claimed = feed.position, riff.claimed_size(feed.peek(8))
        endless = demuxer == "wav" and (endless or riff.is_placeholder(claimed))
        if container := _open_part(feed, demuxer, endless=endless):
            with container:
                decoder = Decoder(container, reel, feed, codec)
                if endless:
                    decoder.length = Length()
                if demuxer == "aac":  # broadcasts put tags between frames, which overlap
                    codec = decoder.codec
                yield from decoder.decode()
        feed.skip_part()
        if not container and demuxer not in UNTIMED:  # among untimed frames, it was a lone tag
            reel.lost_bytes += feed.position - start
        elif demuxer == "ogg" and _ends_inside_page(feed.tail):
            reel.report(CUT_SHORT)
        elif demuxer == "wav" and reel.live and riff.is_outrun(claimed, feed.position - start):
            reel.report("more follows than the WAV header says; pass the file's path to read it")
    yield from reel.finish()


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
