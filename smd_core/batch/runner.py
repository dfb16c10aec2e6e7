"""A batch from start to end: find, name, skip what is done, and do the rest."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from smd_core.audio.blocks import Pipe
from smd_core.batch import names as naming
from smd_core.batch.cores import all_cores
from smd_core.batch.inputs import Recording, find_recordings, spool
from smd_core.batch.jobs import Event, Job, NoRoomError, Outcome, Task, Work, failure, writing_to
from smd_core.batch.ledger import Ledger, Origin, digest_of, short_hash
from smd_core.batch.meter import Bar, Meter
from smd_core.batch.workspace import Staging
from smd_core.errors import InputError, SmdWarning, UsageError

Input = str | os.PathLike[str] | Pipe
# From all the recordings to a function that finds the companion file of the one at an index.
Companions = Callable[[Sequence[Recording]], Callable[[int], Path]]

NEW_SETTINGS = "the options, the pipeline or a label file changed"
NEW_SOURCE = "the recording changed"


class BatchError(InputError):
    """Some inputs failed, each with a line in `failures`. `result` is what the others gave."""

    def __init__(self, failures: Sequence[str], result: Any = None) -> None:
        more = f" (and {len(failures) - 1} more failures)" if len(failures) > 1 else ""
        super().__init__(failures[0] + more)
        self.failures, self.result = failures, result


@dataclass
class Report:
    """`names` are those of the recordings whose outputs are in place, sorted by source.

    `removed` counts the earlier outputs that were deleted or overwritten, by reason.
    """

    names: list[str] = field(default_factory=list)
    skipped: int = 0
    failures: list[str] = field(default_factory=list)
    removed: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """How a batch is shared out. `shard` is (I, N), where I counts from 1."""

    jobs: int | None = None
    shard: tuple[int, int] = (1, 1)
    cluster: str | None = None
    bar: Bar | None = None

    def __post_init__(self) -> None:
        index, count = self.shard
        if not 1 <= index <= count:
            raise UsageError(f"there is no shard {index}/{count}; shards count from 1")
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {self.jobs}")

    def run(
        self,
        task: Task,
        inputs: Input | Iterable[Input],
        folder: Path,
        *,
        companions: Companions | None = None,
        before_replacing: Callable[[], None] | None = None,
        finish: Callable[[Path], list[str]] | None = None,
    ) -> Report:
        """`before_replacing` may refuse a run that would make earlier outputs differently.

        `finish(staging)` returns its failures. Of shards that overlap, the last one calls it.
        """
        paths, pipes = _sorted_out(inputs)
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file; the output is a folder")
        ledger = Ledger(folder.resolve(), task.kind)
        own_clips = ledger.folder if task.is_corpus else None
        recordings, failures = find_recordings(paths, task.model.registry, own_clips)
        report = Report(failures=failures)
        if not recordings and not pipes:
            if not failures:
                failures.append(f"no recordings among the inputs, other than clips in {folder}")
            return report

        is_shard = self.shard[1] > 1
        with writing_to(folder), Staging(ledger.folder, f"{task.kind}.{self.shard[1]}") as staging:
            recordings += [spool(pipe, staging.path / "stdin") for pipe in pipes]
            work = Work(task, ledger, staging.path)
            jobs = self._jobs(work, recordings, companions, report)
            waiting = _waiting(work, jobs)
            if before_replacing and any(waiting.values()):
                before_replacing()
            report.skipped = len(jobs) - len(waiting)
            failed = {}
            for job, outcome in self._perform(work, list(waiting), alone=len(jobs) == 1).items():
                if outcome.failure:
                    failed[job] = outcome.failure
                elif outcome.removed:
                    report.removed[waiting[job] or NEW_SETTINGS] += outcome.removed
            report.names = [job.origin.name for job in jobs if job not in failed]
            report.failures += [failed[job] for job in jobs if job in failed]
            with staging.finishing() as is_last:
                if finish and (is_last or not is_shard):
                    try:
                        with writing_to(folder):
                            report.failures += finish(staging.path)
                    except NoRoomError as error:
                        report.failures.append(str(error))
                    except OSError as error:
                        report.failures.append(f"{folder}: {error.strerror}")
            report.failures = [
                line.replace(f"{staging.path}{os.sep}", "") for line in report.failures
            ]
        return report

    def _jobs(
        self, work: Work, recordings: list[Recording], companions: Companions | None, report: Report
    ) -> list[Job]:
        choices = naming.ids if work.task.is_corpus else naming.paths
        names = naming.assign_names(recordings, choices, work.ledger.origins())
        common = repr((work.task.model.fingerprint(), work.task.channel, work.task.settings()))
        find_companion = companions(recordings) if companions else lambda index: None
        jobs = []
        for index in range(self.shard[0] - 1, len(recordings), self.shard[1]):
            one = recordings[index]
            try:
                companion = find_companion(index)
                settings = short_hash(
                    f"{common} {one.raw_rate} {companion and digest_of(companion)}"
                )
            except (InputError, OSError) as error:
                report.failures.append(failure(one, error))
                continue
            origin = Origin(names[index], one.source, one.size, one.modified, settings=settings)
            jobs.append(Job(one, origin, companion))
        return jobs

    def _perform(self, work: Work, jobs: list[Job], *, alone: bool) -> dict[Job, Outcome]:
        outcomes = {}
        meter = Meter(self.bar, jobs) if self.bar else None
        # The longest go first, or one of them would keep a single core busy at the end.
        jobs = sorted(jobs, key=lambda job: -job.recording.size)
        with closing(self._events(work, jobs, meter, alone)) as events:
            for job, news in events:
                if meter:
                    meter.update(job, news)
                if isinstance(news, Outcome):
                    for note in news.notes:
                        note = note.replace(f"{work.staging}{os.sep}", "")
                        warnings.warn(note, SmdWarning, stacklevel=4)
                    outcomes[job] = news
        return outcomes

    def _events(
        self, work: Work, jobs: list[Job], meter: Meter | None, alone: bool
    ) -> Generator[Event, None, None]:
        if not jobs:
            return
        cores = self.jobs or all_cores()
        work = replace(work, threads=1 if self.cluster else max(1, cores // len(jobs)))
        if self.cluster:
            from smd_core.batch.cluster import on_cluster

            yield from on_cluster(work, jobs, self.cluster)
        elif not alone:  # even if one job is left: its crash must not cost the others' manifest
            from smd_core.batch.workers import on_processes

            yield from on_processes(work, jobs, cores)
        else:
            (job,) = jobs
            yield job, work.perform(job, lambda news: meter.update(job, news) if meter else None)


def _sorted_out(inputs: Input | Iterable[Input]) -> tuple[list[Path], list[Pipe | Path]]:
    paths: list[Path] = []
    pipes: list[Pipe | Path] = []
    for given in [inputs] if isinstance(inputs, str | os.PathLike | Pipe) else inputs:
        if isinstance(given, Pipe):
            pipes.append(given)
        elif isinstance(given, str | os.PathLike):
            path = Path(given)
            (pipes if path.is_fifo() else paths).append(path)
        else:
            raise UsageError(f"an input is a path or a Pipe, not a {type(given).__name__}")
    if len(pipes) > 1:
        raise UsageError("only one of the inputs can be a pipe")
    return paths, pipes


def _waiting(work: Work, jobs: list[Job]) -> dict[Job, str | None]:
    """The jobs that are not done, each with what has changed if it was done before."""
    waiting: dict[Job, str | None] = {}
    for job in jobs:
        record = work.ledger.read(job.origin.name)
        if not record:
            waiting[job] = None
        elif record.origin.settings != job.origin.settings:
            waiting[job] = NEW_SETTINGS
        elif (record.origin.size, record.origin.modified) != (job.origin.size, job.origin.modified):
            waiting[job] = NEW_SOURCE
        elif not work.ledger.is_done(record):
            waiting[job] = None
        elif record.origin.source != job.origin.source:  # it has moved, and the record follows
            origin = record.origin._replace(source=job.origin.source)
            work.ledger.write(replace(record, origin=origin), work.staging)
    return waiting
