"""What the writers of every layout work with."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from smd_core.batch.progress import Bar
from smd_core.export.journal import Journal
from smd_core.query.stats import Total

Item = TypeVar("Item")

_CLIPS_A_STEP = 100  # of the progress bar


class ExportJob:
    """`corpus` is the folder that is read, and `scratch` a temporary one."""

    def __init__(
        self, corpus: Path, journal: Journal, scratch: Path, total: Total, bar: Bar | None
    ) -> None:
        self.corpus, self.journal, self.scratch = corpus, journal, scratch
        self._bar, self._step = bar, _CLIPS_A_STEP * total.hours * 3600 / total.clips
        if bar:
            bar.extend(total.hours * 3600)

    def counted(self, clips: Iterable[Item]) -> Iterator[Item]:
        """Move the progress bar by the clips' mean length as they go by."""
        for number, clip in enumerate(clips, 1):
            yield clip
            if self._bar and not number % _CLIPS_A_STEP:
                self._bar.advance(self._step)
