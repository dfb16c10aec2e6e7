"""When the length in a WAV header cannot be trusted."""

from pathlib import Path

_TAGS = (b"ID3", b"id3 ", b"TAG", b"APETAGEX", b"LIST")
_PEEK = 4096
_BARE_HEADER = 128  # FFmpeg reads on by itself if no samples are claimed


def claimed_size(head: bytes) -> int:
    """The file's size by its first eight bytes."""
    return 8 + int.from_bytes(head[4:8], "little")


def is_placeholder(size: int) -> bool:
    """Whether `size` is the 2 GiB, 4 GiB or 8 EiB that programs claim when writing to a pipe."""
    return any(abs(size - 2**power) <= 2**24 for power in (31, 32, 63))


def is_outrun(claimed: int, size: int) -> bool:
    """Whether a WAV file of `size` bytes is longer than its header claims, beyond a small tag."""
    return size > claimed + _PEEK and claimed > _BARE_HEADER and not is_placeholder(claimed)


def surplus(path: Path) -> bytes:
    """The start of any audio past the end that a WAV file claims.

    A recorder that crashed leaves some, as do files over 4 GiB and files that were joined.
    """
    with path.open("rb") as file:
        head = file.read(8)
        if not head.startswith(b"RIFF"):
            return b""
        file.seek(claimed_size(head))
        rest = file.read(_PEEK)
    is_tag = any(tag in rest[:16] for tag in _TAGS)
    return b"" if is_tag or len(rest) < _PEEK else rest
