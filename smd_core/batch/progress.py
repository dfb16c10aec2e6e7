"""One figure for a batch's progress, in seconds of audio."""

from collections.abc import Sequence
from typing import Protocol

from smd_core.batch.job import Heard, Job, Outcome


class Bar(Protocol):
    """A progress bar in seconds of audio. `extend` adds to the total, and `advance` to the done."""

    def extend(self, seconds: float) -> None: ...
    def advance(self, seconds: float) -> None: ...


class Progress:
    """Moves a bar. The length of files that are not open yet is estimated from their size."""

    def __init__(self, bar: Bar, jobs: Sequence[Job]) -> None:
        self._bar = bar
        self._all_bytes = sum(job.input.size for job in jobs)
        self._open: dict[Job, Heard] = {}
        self._known_bytes = 0
        self._known_seconds = self._estimate = 0.0

    def update(self, job: Job, news: Heard | Outcome) -> None:
        if job not in self._open:
            self._known_bytes += job.input.size
        before = self._open.pop(job, Heard(0, 0))
        if isinstance(news, Heard):
            now = self._open[job] = news
        else:
            now = Heard(*[max(news.seconds, before.total)] * 2)
        self._known_seconds += now.total - before.total
        estimate = self._known_seconds * self._all_bytes / max(self._known_bytes, 1)
        self._bar.extend(estimate - self._estimate)
        self._bar.advance(now.done - before.done)
        self._estimate = estimate
