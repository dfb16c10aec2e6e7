"""Where a file begins among other bytes: after junk, after a tag, or after another file."""

import re
from typing import BinaryIO

from .feed import READ_SIZE, Feed, Mark

MAX_JUNK, MAX_LIVE_JUNK = 1 << 20, 1 << 12  # bytes that are searched
MAX_PROBED_TAG = 1 << 19  # FFmpeg takes whatever follows a much larger tag for MP3

_ID3 = Mark(b"ID3", rb"[\2-\4]\0[\0\x10\x20\x40\x80\xc0][\0-\x7f]{4}")
# The formats that people join by concatenating, and how each file in them begins.
MARKS = {
    "aac": _ID3,
    "mp3": _ID3,
    "flac": Mark(b"fLaC", rb"[\0\x80]\0\0\x22"),
    "ogg": Mark(b"OggS", rb"\0\x02\0{8}"),
    "wav": Mark(b"RIFF", rb"....WAVE"),
}
# These demuxers stop at a join, and WavPack's at any damage. In a file, a new one can start here.
RESTARTS = {
    "asf": re.escape(bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")),
    "flv": rb"FLV\x01[\0-\x0f]\0\0\0\x09",
    "mov": rb"\0\0\0.ftyp",
    "wv": rb"wvpk...\0[\x02-\x10]\x04.{15}[%b]"  # a block that is flagged as the first channels'
    % re.escape(bytes(flags for flags in range(256) if flags & 8)),
}
_LONGEST_RESTART = 32
# FFmpeg looks past junk for MP3 and AAC frames, but not for the starts of these containers.
_CONTAINER = re.compile(
    b"|".join(b"".join(MARKS[name]) for name in ("flac", "ogg"))
    + rb"|\x1aE\xdf\xa3.{1,40}(?:webm|matroska)|(?:G[\0-\x5f].{186}){8}",
    re.DOTALL,
)
_CLEAN = re.compile(
    rb"ID3|\xff[\xe0-\xff]|RIFF|RF64|riff|FORM|caff|\.snd|FLV|0&\xb2u|....(?:ftyp|moov|mdat)",
    re.DOTALL,
)
_ADTS = re.compile(rb"\xff[\xf0\xf1\xf8\xf9]")
_LONGEST_ADTS = 1 << 13


def skip_lead_in(feed: Feed, limit: int) -> bool:
    """Skip junk or a huge ID3 tag. Return whether FFmpeg would have misread the file with it."""
    head = feed.peek(64)
    if head.startswith(b"ID3"):
        size = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
        if size <= MAX_PROBED_TAG:
            return False
        feed.drop(10 + size)
        return bool(_ADTS.match(feed.peek(2)) or _CONTAINER.match(feed.peek(64)))
    if _CLEAN.match(head) or _CONTAINER.match(head):
        return False
    junk = found.start() if (found := _CONTAINER.search(feed.peek(limit))) else 0
    feed.drop(junk)
    return junk > 0


def skip_to_adts(feed: Feed) -> None:
    """Drop junk before AAC frames: FFmpeg would take some for a frame, and swallow real ones."""
    if feed.peek(3) == b"ID3" or _ADTS.match(feed.peek(2)):
        return
    data = feed.peek(3 * _LONGEST_ADTS)
    for found in _ADTS.finditer(data):
        size = int.from_bytes(data[found.start() + 3 : found.start() + 6]) >> 5 & _LONGEST_ADTS - 1
        if size and data.startswith(data[found.start() : found.start() + 3], found.start() + size):
            feed.drop(found.start())
            return


def find_restart(file: BinaryIO, demuxer: str, position: int) -> int | None:
    """The first place from `position` on where a new demuxer can start."""
    while demuxer in RESTARTS:
        file.seek(position)
        data = file.read(READ_SIZE + _LONGEST_RESTART)
        if found := re.search(RESTARTS[demuxer], data, re.DOTALL):
            return position + found.start()
        if len(data) <= READ_SIZE:
            break
        position += READ_SIZE
    return None


def end_of_mp4(file: BinaryIO, start: int, size: int) -> tuple[int, bool]:
    """Where the boxes of the MP4 at `start` end, and whether another MP4 begins there."""
    position, has_index = start, False
    while position < size:
        file.seek(position)
        head = file.read(16)
        length, kind = int.from_bytes(head[:4]), head[4:8]
        length = int.from_bytes(head[8:]) if length == 1 else length or size
        if length < 8 or not re.fullmatch(rb"[ -~]{4}", kind) or (kind == b"ftyp" and has_index):
            return position, kind == b"ftyp"
        position, has_index = position + length, has_index or kind == b"moov"
    return size, False
