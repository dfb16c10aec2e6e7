"""The task of `smd segment`: a label file for each recording and format."""

from dataclasses import dataclass
from typing import Any

from smd_core.api import stream
from smd_core.batch.jobs import Task, Turn
from smd_core.formats import LabelFormat, find_format


@dataclass(frozen=True)
class Labelling(Task):
    formats: tuple[str, ...]

    kind = "segment"

    def settings(self) -> object:
        return sorted(self.formats)

    def run(self, turn: Turn) -> dict[str, Any]:
        spans = list(stream(turn.source(), self.model, **self.reading(turn)))
        name = turn.job.origin.name
        for format in self.formats:
            writer = find_format(LabelFormat, format, self.model.registry)
            # The whole name tells apart the recordings of one batch, as in joined RTTM files.
            turn.outputs.write(name + writer.suffix, writer.write(spans, name))
        return {}
