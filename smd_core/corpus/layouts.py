"""Where a clip's audio lies: in its own file, in its recording's tar file, or in the source."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from smd_core.audio.blocks import Floats
from smd_core.audio.source import open_audio
from smd_core.batch.ledger import Outputs
from smd_core.clips.clip import Clip
from smd_core.clips.excerpts import Form, energy_of, level_of, peek
from smd_core.clips.paths import label_folder
from smd_core.clips.stored_audio import samples_of
from smd_core.errors import InputError
from smd_core.files import digest_of
from smd_core.formats import AudioFormat, ManifestFormat, all_formats, find_format
from smd_core.pipeline.clip_options import Layout
from smd_core.registry import Registry, as_registry

TAR_FOLDER = "tar"
TAR_BLOCK = 512
_UNPACKED = "unpacked.tar"  # a job's new clips, until `pack` moves them to their recording's tar
_ENCODED = "encoded"

# What each format makes of a shape, as the first such file showed: it may hold less.
_stored_shapes: dict[tuple[AudioFormat, Form], Form] = {}


class ClipWriter:
    """Encodes one recording's new clips into `outputs`."""

    def __init__(self, outputs: Outputs, registry: Registry) -> None:
        self._outputs, self._registry = outputs, registry

    def encode(
        self, arrays: Iterable[Floats], shape: Form, layout: Layout, format: AudioFormat
    ) -> tuple[int, float, Form]:
        """Encode a clip, to be `store`d next. Return its frames, its level and its stored shape."""
        frames, energy = 0, 0.0
        if _ENCODED in self._outputs.files:
            self._outputs.discard(_ENCODED)
        file = None if layout == "offsets" else self._outputs.add(_ENCODED, format.suffix)
        with format.write(file, *shape) if file else nullcontext(len) as write:
            for array in arrays:
                write(array)
                frames += len(array)
                energy += energy_of(array)
        stored = self._stored_shape(format, shape, file) if file and frames else shape
        return frames, level_of(energy, frames * shape.channels), stored

    def store(self, clip: Clip, layout: Layout, format: AudioFormat) -> Clip:
        """Give the clip that was just encoded its place."""
        name = clip.id + format.suffix
        if layout == "offsets":
            return replace(clip, file=None)
        if layout == "files":
            path = clip.file or f"{label_folder(clip.label, self._reserved)}/{name}"
            self._outputs.rename(_ENCODED, path)
            return replace(clip, file=path)
        unpacked = self._outputs.files.get(_UNPACKED) or self._outputs.add(_UNPACKED)
        return _append(unpacked, _UNPACKED, clip, name, self._outputs.files[_ENCODED].read_bytes())

    def pack(self, clips: Sequence[Clip], before: Sequence[Clip]) -> list[Clip]:
        """Finish the files of a recording that had the clips `before`, and now has `clips`.

        If its tar file's content has changed, a new one is written, under a new name.
        """
        clips = sorted(clips, key=lambda clip: clip.id)
        members = [clip for clip in clips if clip.layout == "tar" and self._path(clip).exists()]
        places = {(clip.file, clip.tar_offset) for clip in before if clip.layout == "tar"}
        if members and {(clip.file, clip.tar_offset) for clip in members} != places:
            packed = {clip.id: clip for clip in self._packed(members)}
            clips = [packed.get(clip.id, clip) for clip in clips]
        for path in self._outputs.files.keys() - {clip.file for clip in clips}:
            self._outputs.discard(path)
        return clips

    def _packed(self, members: Sequence[Clip]) -> list[Clip]:
        file, packed = self._outputs.add(TAR_FOLDER), []
        for clip in members:
            suffix, data = _member(self._path(clip), clip)
            packed.append(_append(file, TAR_FOLDER, clip, clip.id + suffix, data))
        with file.open("ab") as tar:
            tar.write(bytes(2 * TAR_BLOCK))
        path = f"{TAR_FOLDER}/{members[0].recording}-{digest_of(file)[:8]}.tar"
        self._outputs.rename(TAR_FOLDER, path)
        return [replace(clip, file=path) for clip in packed]

    def _path(self, clip: Clip) -> Path:
        return self._outputs.files.get(clip.file or "", clip.path)

    @functools.cached_property
    def _reserved(self) -> frozenset[str]:
        return frozenset(all_formats(ManifestFormat, self._registry))

    def _stored_shape(self, format: AudioFormat, shape: Form, file: Path) -> Form:
        if (format, shape) not in _stored_shapes:
            try:
                with open_audio(file, self._registry) as audio:
                    found = peek(audio)[0]
            except InputError:  # a plugin's format need not have a reader
                return shape
            _stored_shapes[format, shape] = found._replace(sample_rate=shape.sample_rate)
        return _stored_shapes[format, shape]


def decoded(clips: Iterable[Clip], registry: Registry) -> Iterator[tuple[Clip, Floats]]:
    """Each clip with its frames. A source is decoded once for clips that come in time order."""
    return ((clip, samples_of(clip, clip.folder, registry)) for clip in clips)


def encoded(clips: Iterable[Clip]) -> Iterator[tuple[Clip, str, bytes]]:
    """Each clip with a suffix and its audio file's bytes. A clip in a source becomes FLAC."""
    from tempfile import TemporaryDirectory

    for layout, run in groupby(clips, lambda clip: clip.layout):
        if layout == "files":
            yield from ((clip, clip.path.suffix, clip.path.read_bytes()) for clip in run)
        elif layout == "tar":
            yield from ((clip, *_member(clip.path, clip)) for clip in run)
        else:
            flac = find_format(AudioFormat, "flac", as_registry())
            with TemporaryDirectory() as folder:
                file = Path(folder, "clip.flac")
                for clip, samples in decoded(run, as_registry()):
                    with flac.write(file, clip.sample_rate, clip.channels, clip.bits) as write:
                        write(samples)
                    yield clip, flac.suffix, file.read_bytes()


def passes(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """The clips in runs that one pass through a source can cut."""
    run: list[Clip] = []
    for clip in clips:
        if run and (_audio_of(clip) != _audio_of(run[-1]) or clip.start < run[-1].end - 0.001):
            yield run
            run = []
        run.append(clip)
    if run:
        yield run


def _audio_of(clip: Clip) -> tuple[object, ...]:
    return clip.recording, clip.track, clip.channel, clip.channels


def _append(tar: Path, file: str, clip: Clip, name: str, data: bytes) -> Clip:
    """Add a member to a tar file that has no end mark yet, and point the clip at it."""
    import tarfile

    member = tarfile.TarInfo(name)
    member.size = len(data)
    with tar.open("ab") as opened:
        opened.write(member.tobuf(tarfile.USTAR_FORMAT))
        place = {"tar_offset": opened.tell(), "tar_size": len(data)}
        opened.write(data + bytes(-len(data) % TAR_BLOCK))
    return replace(clip, file=file, columns={**clip.columns, **place})


def _member(tar: Path, clip: Clip) -> tuple[str, bytes]:
    """The suffix and the bytes of a clip in a tar file."""
    with tar.open("rb") as opened:
        opened.seek(clip.tar_offset - TAR_BLOCK)
        name, data = opened.read(TAR_BLOCK).partition(b"\0")[0], opened.read(clip.tar_size)
    if not name.startswith(clip.id.encode()) or len(data) < clip.tar_size:
        raise InputError(f"{tar} is damaged at {clip.id}; delete it, and run smd clips again")
    return name.decode().removeprefix(clip.id), data
