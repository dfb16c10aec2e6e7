"""A batch: its inputs, its share of them, and the running of its jobs."""

import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from smd_core.audio.blocks import Pipe
from smd_core.batch.cores import all_cores
from smd_core.batch.inputs import Recording, find_recordings, identify, spool
from smd_core.batch.job import Event, Job, Outcome, Task, writing_to
from smd_core.batch.ledger import Entry, Ledger
from smd_core.batch.progress import Bar, Progress
from smd_core.batch.workspace import Workspace
from smd_core.errors import InputError, SmdWarning, UsageError
from smd_core.registry import Registry

Input = str | os.PathLike[str] | Pipe


class BatchError(InputError):
    """Some inputs failed, each with a line in `failures`. `result` is what the others gave."""

    def __init__(self, failures: Sequence[str], result: Any = None) -> None:
        more = f" (and {len(failures) - 1} more failures)" if len(failures) > 1 else ""
        super().__init__(failures[0] + more)
        self.failures, self.result = failures, result


@dataclass(kw_only=True)
class Batch:
    """One run over many recordings. `shard` is (I, N), where I counts from 1."""

    jobs: int | None = None
    shard: tuple[int, int] = (1, 1)
    cluster: str | None = None
    bar: Bar | None = None
    failures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        index, count = self.shard
        if not 1 <= index <= count:
            raise UsageError(f"there is no shard {index}/{count}; shards count from 1")
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {self.jobs}")

    @contextmanager
    def writing(self, ledger: Ledger) -> Iterator[Workspace]:
        if ledger.folder.exists() and not ledger.folder.is_dir():
            raise UsageError(f"{ledger.folder} is a file; the output is a folder")
        self.workspace = Workspace(ledger.folder, f"{ledger.kind}.{self.shard[1]}")
        with writing_to(ledger.folder), self.workspace:
            yield self.workspace

    def find(
        self,
        inputs: Input | Iterable[Input],
        registry: Registry,
        entries: Sequence[Entry],
        corpus: Path | None = None,
    ) -> list[Recording]:
        """The recordings of all shards, identified. The clips of `corpus` are passed over."""
        paths, pipes = _sorted_out(inputs)
        recordings, failures = find_recordings(paths, registry, corpus)
        self.failures += failures
        recordings += [spool(pipe, self.workspace.staging / "stdin") for pipe in pipes]
        if not recordings and not failures:
            others = f", other than clips in {corpus}" if corpus else ""
            self.failures.append(f"no recordings among the inputs{others}")
        return identify(recordings, entries, self.jobs or all_cores())

    def is_own(self, index: int) -> bool:
        """Whether the recording at an index of `find`'s result is this shard's."""
        return index % self.shard[1] == self.shard[0] - 1

    def perform(self, task: Task, jobs: Sequence[Job], *, alone: bool) -> dict[Job, Outcome]:
        """Run the jobs, and return the outcomes of those that succeeded.

        A job that is the batch's only input runs in this process. Any other runs in a worker, so
        that a crash does not cost the others their manifest.
        """
        if not jobs:
            return {}
        outcomes = {}
        progress = Progress(self.bar, jobs) if self.bar else None
        hidden = f"{self.workspace.staging}{os.sep}"
        # The longest go first, or one of them would keep a single core busy at the end.
        ordered = sorted(jobs, key=lambda job: -job.input.size)
        with closing(self._events(task, ordered, progress, alone)) as events:
            for job, news in events:
                if progress:
                    progress.update(job, news)
                if isinstance(news, Outcome):
                    for note in news.notes:
                        warnings.warn(note.replace(hidden, ""), SmdWarning, stacklevel=4)
                    outcomes[job] = news
        failures = (outcomes[job].failure for job in jobs)
        self.failures += [line.replace(hidden, "") for line in failures if line]
        return {job: outcomes[job] for job in jobs if not outcomes[job].failure}

    def _events(
        self, task: Task, jobs: list[Job], progress: Progress | None, alone: bool
    ) -> Generator[Event, None, None]:
        cores = self.jobs or all_cores()
        threads = 1 if self.cluster else max(1, cores // len(jobs))
        task = replace(task, staging=self.workspace.staging, threads=threads)
        if self.cluster:
            from smd_core.batch.cluster import on_cluster

            yield from on_cluster(task, jobs, self.cluster)
        elif alone:
            (job,) = jobs
            yield job, task.perform(job, partial(progress.update, job) if progress else bool)
        else:
            from smd_core.batch.workers import on_processes

            yield from on_processes(task, jobs, cores)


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
