"""Building a corpus."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import overload

from smd_core.batch.label_folder import label_files
from smd_core.batch.ledger import Ledger
from smd_core.batch.meter import Bar
from smd_core.batch.runner import Batch, BatchError, Input
from smd_core.corpus.clip import Clip
from smd_core.corpus.clip_task import Clipping
from smd_core.corpus.manifest import refuse_edited_manifests, rows, write_manifests
from smd_core.corpus.plan import Rules
from smd_core.errors import SmdWarning, UsageError, unknown
from smd_core.formats import ManifestFormat, find_format
from smd_core.labels import usual_spelling
from smd_core.pipeline.loader import PipelineLike, load
from smd_core.registry import Plugins
from smd_core.spans import SILENCE

MIN_DURATION, MAX_DURATION, PAD = 1.0, 20.0, 0.1
LOWEST_RATE, HIGHEST_RATE = 1_000, 384_000


@dataclass(frozen=True)
class Export(Sequence[Clip]):
    """The clips of a call's inputs, by source and time. Iterating reads them in flat memory.

    `recordings` are the ids of those inputs, of which `skipped` were done before. `removed`
    counts, by reason, the earlier clips that this call deleted or overwrote.
    """

    folder: Path
    recordings: Sequence[str] = field(repr=False)
    skipped: int
    removed: Mapping[str, int]

    def __iter__(self) -> Iterator[Clip]:
        for row in rows(self._ledger, self.recordings):
            yield Clip.from_row(row, self.folder)

    @overload
    def __getitem__(self, index: int) -> Clip: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Clip]: ...
    def __getitem__(self, index: int | slice) -> Clip | Sequence[Clip]:
        return self._clips[index]

    def __len__(self) -> int:
        return sum(count for count, _ in self.totals.values())

    @property
    def totals(self) -> dict[str, tuple[int, float]]:
        """For each label, its clips and their seconds."""
        counts, seconds, _ = self._sums
        return {label: (counts[label], seconds[label]) for label in sorted(counts)}

    @property
    def dropped(self) -> dict[tuple[str, str], float]:
        """The seconds that were left out, by label and reason."""
        return dict(sorted(self._sums[2].items()))

    @property
    def _ledger(self) -> Ledger:
        return Ledger(self.folder, Clipping.kind)

    @cached_property
    def _clips(self) -> list[Clip]:
        return list(iter(self))

    @cached_property
    def _sums(self) -> tuple[Counter[str], dict[str, float], dict[tuple[str, str], float]]:
        counts: Counter[str] = Counter()
        seconds: dict[str, float] = defaultdict(float)
        dropped: dict[tuple[str, str], float] = defaultdict(float)
        for record in filter(None, map(self._ledger.read, self.recordings)):
            for clip in record.details["clips"]:
                counts[clip["label"]] += 1
                seconds[clip["label"]] += clip["duration"]
            for label, reason, lost in record.details["dropped"]:
                dropped[label, reason] += lost
        return counts, seconds, dropped


def export_clips(
    inputs: Input | Iterable[Input],
    folder: str | os.PathLike[str],
    pipeline: PipelineLike = "default",
    *,
    labels: str | Iterable[str] = (),
    min_duration: float | None = None,
    max_duration: float | None = None,
    pad: float | None = None,
    min_confidence: float = 0.0,
    sample_rate: int | None = None,
    channel: int | None = None,
    audio_format: str = "flac",
    spans: str | os.PathLike[str] | None = None,
    manifests: str | Iterable[str] = (),
    plugins: Plugins = (),
    jobs: int | None = None,
    shard: tuple[int, int] = (1, 1),
    cluster: str | None = None,
    progress: Bar | None = None,
) -> Export:
    """Cut recordings into FOLDER/LABEL/ID.flac, and list them in FOLDER/manifest.jsonl.

    What an earlier call finished is skipped. If some inputs fail, the rest are done, and then
    `BatchError` is raised with the failures and this result.

    inputs: files and folders, or a `Pipe`.
    labels: those to export; by default, all but silence.
    min_duration: seconds, without padding; by default 1, or half the maximum if that is less.
    max_duration: seconds, with padding; by default 20, or twice the minimum if that is more.
    pad: seconds of silence to add on either side; by default 0.1, or 0 with `spans`.
    sample_rate, channel: the clips' rate, and their one channel; by default, the source's.
    spans: a folder of label files to cut by, or one file, in place of the pipeline's labels.
    manifests: further kinds to write, such as "kaldi".
    jobs: cores to use; by default, all.
    shard: (I, N) does the I-th of N shares of the inputs, counting from 1.
    cluster: the address of a Dask scheduler to run on.
    progress: is told of seconds of audio to do, by `extend`, and done, by `advance`.
    """
    model = load(pipeline, plugins=plugins)
    wanted = tuple(sorted(set(map(usual_spelling, _several(labels)))))
    known = {*model.labels, SILENCE}
    for label in set(wanted) - known:
        parts = [usual_spelling(part) for part in label.split(",")]
        if known.issuperset(parts):
            raise UsageError(f"give each label by itself: --label {' --label '.join(parts)}")
        if spans is None:
            raise UsageError(unknown("label", label, known))
    if spans is not None and not Path(spans).exists():
        raise UsageError(f"{spans}: no such folder of label files")
    if max_duration is None:
        max_duration = max(MAX_DURATION, 2 * (min_duration or 0))
    if min_duration is None:
        min_duration = max(0, min(MIN_DURATION, max_duration / 2))
    if pad is None:
        pad = PAD if spans is None else 0
    rules = Rules(
        labels=wanted,
        min_duration=float(min_duration),
        max_duration=float(max_duration),
        pad=float(pad),
        min_confidence=float(min_confidence),
    )
    task = Clipping(model, channel, rules, audio_format.lower(), sample_rate)
    _check_rate(task)
    kinds = [kind.lower() for kind in _several(manifests)]
    for kind in kinds:
        find_format(ManifestFormat, kind, model.registry)

    ledger = Ledger(Path(folder).resolve(), task.kind)
    report = Batch(jobs=jobs, shard=shard, cluster=cluster, bar=progress).run(
        task,
        inputs,
        Path(folder),
        companions=None if spans is None else partial(label_files, Path(spans), model.registry),
        before_replacing=partial(refuse_edited_manifests, Path(folder)),
        finish=partial(write_manifests, ledger, kinds, model.registry),
    )
    export = Export(ledger.folder, report.names, report.skipped, dict(report.removed))
    if report.failures:
        raise BatchError(report.failures, export)
    return export


def _check_rate(task: Clipping) -> None:
    rate, rate_for = task.sample_rate, task.format.rate_for
    if rate is None:
        return
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UsageError(f"a sample rate is from {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate}")
    if rate_for(rate) != rate:
        message = f"{task.audio_format} holds clips at {rate_for(rate)} Hz, not at {rate}"
        warnings.warn(message, SmdWarning, stacklevel=3)


def _several(names: str | Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
