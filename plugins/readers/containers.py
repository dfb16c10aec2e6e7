"""Opening containers with PyAV, and saying why when that fails."""

import re
from pathlib import Path

import av
from av.container import InputContainer

import smd_core as smd

from .feed import Feed

# Only demuxers that open nothing else, so no playlist is ever followed.
DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dtshd,dv,eac3,flac,flv,iff,live_flv,loas,"
    "matroska,mlp,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,rm,shn,sox,tak,truehd,"
    "tta,voc,w64,wav,wtv,wv"
)
MP4_IN_PIPE = "an MP4 with its index at the end cannot be read from a pipe; pass the file's path"
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat|\[playlist\]|<(MPD|asx|playlist|smil)\b|\Ahttps?:", re.I)
_HEAD_SIZE = 512


def open_file(path: Path) -> InputContainer:
    """Open a file that has an audio stream."""
    with path.open("rb") as file:
        head = file.read(_HEAD_SIZE)
    try:
        return with_audio(_open(f"file:{path}", None, protocol_whitelist="file"))
    except av.FFmpegError as error:
        raise smd.InputError(_refusal(head, path.suffix)) from error


def open_range(path: Path, start: int, stop: int, demuxer: str) -> InputContainer:
    """Open the bytes from `start` to `stop` of a file as a container of their own."""
    url = f"subfile,,start,{start},end,{stop},,:file:{path}"
    return with_audio(_open(url, demuxer, protocol_whitelist="subfile,file"))


def open_pipe(feed: Feed) -> InputContainer:
    """Open a pipe that has an audio stream, reading as little of it as possible."""
    head = feed.peek(_HEAD_SIZE)
    try:
        return with_audio(open_feed(feed))
    except av.FFmpegError as error:
        raise smd.InputError(MP4_IN_PIPE if _is_mp4(head) else _refusal(head)) from error


def open_feed(feed: Feed, demuxer: str | None = None, **options: str) -> InputContainer:
    hurried = {"analyzeduration": "200000", "fpsprobesize": "0", "max_probe_packets": "4"}
    try:
        return _open(feed.for_pyav(), demuxer, protocol_whitelist="none", **hurried, **options)
    finally:
        feed.check()


def demuxer_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def audio_stream(container: InputContainer, track: int | None = None) -> av.AudioStream:
    """The audio stream numbered `track`, or else the usable one that a player would choose."""
    streams = container.streams.audio
    if not streams:
        raise smd.InputError("it has no audio stream")
    if track is not None and track >= len(streams):
        present = "only track 0" if len(streams) == 1 else f"tracks 0 to {len(streams) - 1}"
        raise smd.InputError(f"there is no track {track}: it has {present}")
    wanted = streams if track is None else [streams[track]]
    usable = [stream for stream in wanted if stream.codec_context]
    if not usable:
        raise smd.InputError("its audio is in a codec that FFmpeg cannot decode")
    kind = av.stream.Disposition
    aside = kind.visual_impaired | kind.hearing_impaired | kind.comment

    def rank(stream: av.AudioStream) -> tuple[bool, bool, bool]:
        flags = stream.disposition
        return stream.channels > 0, bool(flags & kind.default), not flags & aside

    return max(usable, key=rank)


def track_names(container: InputContainer) -> list[str]:
    """Each audio stream's language and title, as far as it has them."""
    names = []
    for stream in container.streams.audio:
        tags = {key.lower(): value for key, value in stream.metadata.items()}
        words = tags.get("language"), tags.get("title") or tags.get("name")
        names.append(", ".join(word for word in words if word and word != "und"))
    return names


def shared_start(container: InputContainer) -> float | None:
    """The time in seconds at which a player starts, or None without a video or second track."""
    cover = av.stream.Disposition.attached_pic
    videos = [stream for stream in container.streams.video if not stream.disposition & cover]
    if container.start_time is None or len(videos) + len(container.streams.audio) < 2:
        return None
    return container.start_time / av.time_base


def chapters(container: InputContainer) -> list[smd.Chapter]:
    found = []
    for chapter in container.chapters():
        unit = chapter["time_base"] or 0
        start, end = float(chapter["start"] * unit), float(chapter["end"] * unit)
        tags = {key.lower(): value for key, value in chapter["metadata"].items()}
        found.append(smd.Chapter(start, end, tags.get("title", "")))
    return sorted(found, key=lambda chapter: chapter.start)


def _open(file: object, demuxer: str | None, **options: str) -> InputContainer:
    # A broadcast may move its audio to another packet id when the programme changes.
    options |= {"format_whitelist": DEMUXERS, "merge_pmt_versions": "1"}
    return av.open(file, "r", demuxer, container_options=options, metadata_errors="replace")


def with_audio(container: InputContainer) -> InputContainer:
    try:
        audio_stream(container)
    except smd.InputError:
        container.close()
        raise
    return container


def _is_mp4(head: bytes) -> bool:
    return head[4:8] == b"ftyp"


def _refusal(head: bytes, suffix: str = "") -> str:
    """Say why a file that begins with `head` did not open. FFmpeg says only "Invalid data"."""
    if not head:
        return "it is empty"
    if _PLAYLIST.search(head) or suffix.lower() in (".m3u", ".m3u8", ".pls", ".cue"):
        return "it is a playlist, which smd does not follow; pass the audio files themselves"
    if _is_mp4(head):
        return "it is an MP4 whose index is missing or damaged, as when it is cut short"
    if head.startswith((b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"ID3")):
        return "its header is damaged, or no audio follows it"
    return "it is not audio in any known format"
