"""A digest of a file's audio packets, which new tags or another container leave the same."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

import smd_core as smd

from .samples import MAX_UNUSED

if TYPE_CHECKING:
    from av.container import InputContainer

INDEX_ENTRY = 32  # bytes that a container's index may take for each packet
LATE_START = 0.5  # seconds; the delay of a video's sound counts in steps of this


def sound_digest(path: Path) -> str | None:
    """None if the packets do not account for the file, as when it is damaged or joined."""
    import av

    from . import containers

    try:
        with containers.open_file(path) as container:
            return _digest(container, path.stat().st_size, containers.shared_start(container))
    except (av.FFmpegError, smd.InputError):
        return None


def tag_bytes(container: "InputContainer") -> int:
    return sum(len(text.encode(errors="replace")) for text in container.metadata.values())


def _digest(container: "InputContainer", size: int, start: float | None) -> str | None:
    tracks, in_adts = {}, set()
    for stream in container.streams.audio:
        codec = stream.codec_context
        begins = float((stream.start_time or 0) * (stream.time_base or 0))
        late = 0 if start is None else round((begins - start) / LATE_START)
        kind = codec and (codec.name, codec.sample_rate, codec.channels)
        # The same bytes at another rate, or at other times, are other audio.
        tracks[stream.index] = hashlib.sha256(f"{kind if _is_pcm(kind) else ''} {late}".encode())
        if codec and codec.name == "aac" and container.format.name in ("aac", "mpegts"):
            in_adts.add(stream.index)

    reached = explained = 0
    for packet in container.demux():
        index, position = packet.stream_index, packet.pos
        if index in tracks:
            data = memoryview(packet)
            tracks[index].update(_without_adts(data) if index in in_adts else data)
        if position is None:  # cover art, which may lie at the end
            explained += packet.size
        else:
            reached = max(reached, position + packet.size)
        explained += INDEX_ENTRY
    if not reached or size - reached > MAX_UNUSED + tag_bytes(container) + explained:
        return None
    return hashlib.sha256(b"".join(track.digest() for track in tracks.values())).hexdigest()[:32]


def _is_pcm(kind: object) -> bool:
    return isinstance(kind, tuple) and kind[0].startswith(("pcm", "adpcm"))


def _without_adts(packet: memoryview) -> memoryview:
    """An AAC frame as MP4 and Matroska hold it. The header has 7 bytes, or 9 with a checksum."""
    return packet[7 if packet[1] & 1 else 9 :] if len(packet) > 9 else packet[:0]
