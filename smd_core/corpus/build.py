"""`export_clips`, and what it returns."""

import inspect
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, overload

from smd_core.batch.progress import Bar
from smd_core.batch.runner import Batch, BatchError, Input
from smd_core.clips.clip import Clip
from smd_core.corpus.listing import Listing
from smd_core.corpus.record import Record
from smd_core.corpus.request import Request
from smd_core.corpus.run import run
from smd_core.corpus.store import Store, dropped_from
from smd_core.files import require_local
from smd_core.options import options_of
from smd_core.pipeline.clip_options import ClipOptions, checked
from smd_core.pipeline.loader import PipelineLike
from smd_core.pipeline.model import Model
from smd_core.registry import Plugins, as_registry


@dataclass(frozen=True)
class Export(Sequence[Clip]):
    """The result of `export_clips`: the clips of its inputs, sorted by source and time.

    Iterating reads one recording's clips at a time; indexing loads them all.

    skipped: how many of the recordings an earlier run had finished.
    copies: how many inputs had the same sound as another input.
    removed: how many earlier clips this call deleted, by reason.
    set_aside: how many of those had columns of yours that fit no new clip.
    """

    folder: Path
    records: Sequence[Record] = field(repr=False)
    skipped: int
    copies: int
    removed: Mapping[str, int]
    set_aside: int

    def __iter__(self) -> Iterator[Clip]:
        listing = Listing(Store(self.folder), self.records, {})
        for record in self.records:
            yield from listing.clips(record)

    @overload
    def __getitem__(self, index: int) -> Clip: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Clip]: ...
    def __getitem__(self, index: int | slice) -> Clip | Sequence[Clip]:
        return self._clips[index]

    def __len__(self) -> int:
        return sum(record.count for record in self.records)

    @property
    def recordings(self) -> list[str]:
        """The recordings' ids."""
        return [record.name for record in self.records]

    @cached_property
    def totals(self) -> dict[str, tuple[int, float]]:
        """For each label, the number of clips and their total seconds."""
        counts: Counter[str] = Counter()
        seconds: dict[str, float] = defaultdict(float)
        for record in self.records:
            for label, (count, duration) in record.totals.items():
                counts[label] += count
                seconds[label] += duration
        return {label: (counts[label], seconds[label]) for label in sorted(counts)}

    @property
    def dropped(self) -> dict[tuple[str, str], float]:
        """The seconds that were left out, by label and reason."""
        return dropped_from(self.records)

    @cached_property
    def _clips(self) -> list[Clip]:
        return list(iter(self))


def export_clips(
    inputs: Input | Iterable[Input],
    folder: str | os.PathLike[str],
    pipeline: PipelineLike | None = None,
    *,
    replace: bool = False,
    set: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
    shard: tuple[int, int] = (1, 1),
    cluster: str | None = None,
    progress: Bar | None = None,
    **options: Any,
) -> Export:
    """Cut recordings into a corpus: FOLDER/LABEL/ID.flac, listed in FOLDER/manifest.jsonl.

    An option that is left out comes from the corpus's recipe, or else from the pipeline's `clips:`
    section. One that disagrees with the recipe raises `UsageError`, unless `replace` is true.
    If some inputs fail, the rest are done, and `BatchError` is raised with their result.

    inputs: files, folders and URLs, or a `Pipe`; `from_list` reads a list of them.
    pipeline: as for `load`, such as "asr" or "tts"; by default, the corpus's own or "default".
    replace: recut the inputs, and drop the clips of earlier content at their paths.
    set: values of the pipeline, a measure, a step or a diarizer to override, as for `load`.
    jobs: cores to use; by default, all.
    shard: (I, N) does the I-th of N shares of the inputs, counting from 1.
    cluster: the address of a Dask scheduler to run on.
    progress: an object whose `extend(seconds)` is called as audio is found, and whose
        `advance(seconds)` is called as it is done.
    """
    require_local(folder)
    is_loaded = isinstance(pipeline, Model) and not plugins
    registry = pipeline.registry if is_loaded else as_registry(plugins)  # type: ignore[union-attr]
    path = Path(folder).resolve()
    request = Request(path, registry, checked(options), set or {}, pipeline, replace)
    batch = Batch(jobs=jobs, shard=shard, cluster=cluster, bar=progress)
    export = Export(path, *run(inputs, request, batch))
    if batch.failures:
        raise BatchError(batch.failures, export)
    return export


def _show_options() -> None:
    """Put `ClipOptions` into the signature and docstring that `help(export_clips)` shows."""
    options, signature = options_of(ClipOptions).values(), inspect.signature(export_clips)
    *own, _ = signature.parameters.values()
    keywords = [
        inspect.Parameter(o.name, inspect.Parameter.KEYWORD_ONLY, default=None) for o in options
    ]
    vars(export_clips)["__signature__"] = signature.replace(parameters=[*own, *keywords])
    lines = (f"{option.name}: {option.meaning}" for option in options)
    export_clips.__doc__ = "\n".join([inspect.getdoc(export_clips) or "", "", *lines])


_show_options()
