"""`export_clips`, and what it returns."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, overload

from smd_core.batch.ledger import Entry
from smd_core.batch.progress import Bar
from smd_core.batch.runner import Batch, BatchError, Input
from smd_core.clips.clip import Clip
from smd_core.corpus.request import Request
from smd_core.corpus.run import Run
from smd_core.corpus.store import Store, dropped_from
from smd_core.files import require_local
from smd_core.pipeline.clip_options import Choice, Layout, as_list
from smd_core.pipeline.loader import PipelineLike
from smd_core.pipeline.model import Model
from smd_core.registry import Plugins, as_registry


@dataclass(frozen=True)
class Export(Sequence[Clip]):
    """The result of `export_clips`: the clips of its inputs, sorted by source and time.

    Iterating reads one recording's clips at a time; indexing loads them all.

    skipped: how many of the recordings an earlier run had finished.
    copies: how many inputs had the same bytes as another input.
    removed: how many earlier clips this call deleted, by reason.
    """

    folder: Path
    entries: Sequence[Entry] = field(repr=False)
    skipped: int = 0
    copies: int = 0
    removed: Mapping[str, int] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Clip]:
        for entry in self.entries:
            yield from Store(self.folder).read(entry).listed()

    @overload
    def __getitem__(self, index: int) -> Clip: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Clip]: ...
    def __getitem__(self, index: int | slice) -> Clip | Sequence[Clip]:
        return self._clips[index]

    def __len__(self) -> int:
        return sum(count for count, _ in self.totals.values())

    @property
    def recordings(self) -> list[str]:
        """The recordings' ids."""
        return [entry.name for entry in self.entries]

    @cached_property
    def totals(self) -> dict[str, tuple[int, float]]:
        """For each label, the number of clips and their total seconds."""
        counts: Counter[str] = Counter()
        seconds: dict[str, float] = defaultdict(float)
        for entry in self.entries:
            for label, (count, duration) in entry.summary["totals"].items():
                counts[label] += count
                seconds[label] += duration
        return {label: (counts[label], seconds[label]) for label in sorted(counts)}

    @property
    def dropped(self) -> dict[tuple[str, str], float]:
        """The seconds that were left out, by label and reason."""
        return dropped_from(self.entries)

    @cached_property
    def _clips(self) -> list[Clip]:
        return list(iter(self))


def export_clips(
    inputs: Input | Iterable[Input],
    folder: str | os.PathLike[str],
    pipeline: PipelineLike | None = None,
    *,
    labels: str | Iterable[str] = (),
    min_duration: float | None = None,
    max_duration: float | None = None,
    max_pause: float | None = None,
    pad: float | None = None,
    min_confidence: float | None = None,
    spans: str | os.PathLike[str] | None = None,
    speakers: Choice | os.PathLike[str] | None = None,
    track: int | None = None,
    channel: int | Sequence[int] | Literal["each"] | None = None,
    mono: bool | None = None,
    sample_rate: int | None = None,
    loudness: float | None = None,
    audio_format: str | None = None,
    layout: Layout | None = None,
    measures: Choice | Iterable[Choice] = (),
    keep: str | None = None,
    manifests: str | Iterable[str] = (),
    replace: bool = False,
    set: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
    shard: tuple[int, int] = (1, 1),
    cluster: str | None = None,
    progress: Bar | None = None,
) -> Export:
    """Cut recordings into a corpus: FOLDER/LABEL/ID.flac, listed in FOLDER/manifest.jsonl.

    An option that is left out comes from the corpus's recipe, or else from the pipeline's `clips:`
    section. One that disagrees with the recipe raises `UsageError`, unless `replace` is true.
    If some inputs fail, the rest are done, and `BatchError` is raised with their result.

    inputs: files, folders and URLs, or a `Pipe`; `from_list` reads a list of them.
    pipeline: as for `load`, such as "asr" or "tts"; by default, the corpus's own or "default".
    labels: those to export; by default, all but silence.
    min_duration: seconds, without padding; by default 1, or half the maximum if that is less.
    max_duration: seconds, with padding; by default 20, or twice the minimum if that is more.
    max_pause: seconds; a longer pause ends a clip.
    pad: seconds to add on either side; by default 0.1, or 0 with `spans`.
    min_confidence: from 0 to 1; clips with a lower confidence are dropped.
    spans: a folder of label files to cut by, or one file, in place of the pipeline's labels.
    speakers: a diarizer, such as "auto", or RTTM files; each clip then has one speaker.
    track, channel: the audio stream, and a channel of it or "each"; both count from 0.
    mono, sample_rate, loudness: mix down, resample to this many Hz, and normalise to these LUFS.
    audio_format: "flac" (the default), "wav", "mp3", "opus" or "ogg".
    layout: "files", "tar", or "offsets" for no audio.
    measures: names, or {name: options}; each adds columns to the manifest.
    keep: a condition in SQL over those columns, which a clip must meet.
    manifests: further kinds to write, such as "kaldi".
    replace: recut the inputs, and drop the clips of earlier content at their paths.
    set: values of the pipeline, a measure or a diarizer to override, as for `load`.
    jobs: cores to use; by default, all.
    shard: (I, N) does the I-th of N shares of the inputs, counting from 1.
    cluster: the address of a Dask scheduler to run on.
    progress: an object whose `extend(seconds)` is called as audio is found, and whose
        `advance(seconds)` is called as it is done.
    """
    require_local(folder)
    options = {
        "labels": as_list(labels) or None,
        "min_duration": min_duration,
        "max_duration": max_duration,
        "max_pause": max_pause,
        "pad": pad,
        "min_confidence": min_confidence,
        "spans": spans,
        "speakers": speakers,
        "track": track,
        "channel": channel,
        "mono": mono,
        "sample_rate": sample_rate,
        "loudness": loudness,
        "audio_format": audio_format,
        "layout": layout,
        "measures": as_list(measures) or None,
        "keep": keep,
        "manifests": as_list(manifests) or None,
    }
    given = {name: value for name, value in options.items() if value is not None}
    is_loaded = isinstance(pipeline, Model) and not plugins
    registry = pipeline.registry if is_loaded else as_registry(plugins)  # type: ignore[union-attr]
    request = Request(Path(folder).resolve(), pipeline, set or {}, given, registry)
    batch = Batch(jobs=jobs, shard=shard, cluster=cluster, bar=progress)
    run = Run(request, batch, replacing=replace)
    run.build(inputs)
    export = Export(request.folder, run.finished, run.skipped, run.copies, dict(run.removed))
    if batch.failures:
        raise BatchError(batch.failures, export)
    return export
