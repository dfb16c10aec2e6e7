"""The task of `smd clips`: from one recording to its clips and their rows."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

from smd_core.api import measure, segment
from smd_core.audio.blocks import Audio, Block, Chapter, Damage
from smd_core.audio.mix import pick_channel
from smd_core.audio.source import open_audio
from smd_core.batch.jobs import Task, Tracker, Turn
from smd_core.batch.ledger import folded, short_hash
from smd_core.batch.names import without_split_words
from smd_core.corpus.cut import Layout, encode, excerpts
from smd_core.corpus.plan import Dropped, Rules, plan
from smd_core.corpus.replay import Replay
from smd_core.engine.levels import FRAME_RATE
from smd_core.errors import InputError
from smd_core.formats import AudioFormat, ManifestFormat, all_formats, find_format
from smd_core.labels import read_labels
from smd_core.spans import Span
from smd_core.timeline import Timeline

LONGEST_FOLDER = 48  # characters, of up to 4 bytes
MAX_OVERRUN = 1.0  # seconds by which labels may outlast their recording without a warning


@dataclass(frozen=True)
class Clipping(Task):
    """A job's companion is a label file to cut by."""

    rules: Rules
    audio_format: str
    sample_rate: int | None

    kind = "clips"
    is_corpus = True
    passes = 2

    def settings(self) -> object:
        return astuple(self.rules), self.audio_format, self.sample_rate

    @functools.cached_property
    def format(self) -> AudioFormat:
        return find_format(AudioFormat, self.audio_format, self.model.registry)

    @functools.cached_property
    def _manifests(self) -> frozenset[str]:
        return frozenset(all_formats(ManifestFormat, self.model.registry))

    def run(self, turn: Turn) -> dict[str, Any]:
        registry, reader = self.model.registry, self.model.pipeline.reader
        recording = Replay(lambda: open_audio(turn.source(), registry, reader))
        with recording.first() as audio:
            timeline = self._timeline(audio, turn)
        clips, dropped = plan(timeline, self.rules)
        rows = list(self._cut(recording, turn, clips, dropped)) if clips else []
        chapters = sorted(timeline.chapters, key=lambda chapter: chapter.start)
        for row in rows:
            row["chapter"] = _title(chapters, (row["start"] + row["end"]) / 2)
        losses = [[*cause, round(seconds, 6)] for cause, seconds in sorted(dropped.items())]
        return {"clips": rows, "dropped": losses}

    def _timeline(self, audio: Audio, turn: Turn) -> Timeline:
        if turn.job.companion is None:
            return segment(audio, self.model, **self.reading(turn))
        spans = read_labels(turn.job.companion, plugins=self.model.registry)
        timeline = measure(audio, self.model, **self.reading(turn))
        duration = len(timeline.levels) / FRAME_RATE
        if spans and spans[-1].end > duration + MAX_OVERRUN:
            turn.tracker.notes.append(
                f"{turn.job.recording.path} ends at {duration:.1f} s, but {turn.job.companion} "
                f"runs to {spans[-1].end:.1f} s; is it another recording's?"
            )
        return replace(timeline, spans=tuple(spans))

    def _cut(
        self, recording: Replay, turn: Turn, clips: list[Span], dropped: Dropped
    ) -> Iterator[dict[str, Any]]:
        number = 1
        with recording.again() as audio:
            for excerpt in excerpts(self._blocks(audio.blocks, turn.tracker), clips):
                span, layout = excerpt.span, excerpt.layout
                id = f"{turn.job.origin.name}-{number:05d}"
                path = f"{label_folder(span.label, self._manifests)}/{id}{self.format.suffix}"
                file = turn.outputs.add(path)
                rate = self.format.rate_for(self.sample_rate or layout.sample_rate)
                seconds, frames, level = encode(excerpt, file, self.format, rate)
                if not frames or seconds + 1 / layout.sample_rate < self.rules.min_duration:
                    turn.outputs.discard(path)  # a change of layout has divided the clip
                    dropped[span.label, "too short"] += seconds
                    continue
                number += 1
                yield {
                    "id": id,
                    "path": path,
                    "start": round(span.start, 6),
                    "end": round(span.start + seconds, 6),
                    "duration": round(frames / rate, 6),
                    "label": span.label,
                    "confidence": round(float(span.confidence), 4),
                    "level": round(level, 2),
                    "frames": frames,
                    **self._stored(layout._replace(sample_rate=rate), file)._asdict(),
                }

    def _blocks(self, items: Iterable[Block | Damage], tracker: Tracker) -> Iterator[Block]:
        for block in items:
            if isinstance(block, Block):
                tracker.advance(len(block.samples) / block.sample_rate)
                if self.channel is not None and block.samples.shape[1] > 1:
                    block = replace(
                        block, samples=pick_channel(block.samples, self.channel)[:, None]
                    )
                yield block

    @functools.cached_property
    def _stored_layouts(self) -> dict[Layout, Layout]:
        return {}

    def _stored(self, layout: Layout, file: Path) -> Layout:
        """What a format makes of a layout, as the first such file shows: it may hold less."""
        if layout not in self._stored_layouts:
            stored = layout
            try:
                with open_audio(file, self.model.registry) as audio:
                    block = next(item for item in audio.blocks if isinstance(item, Block))
                stored = layout._replace(channels=block.samples.shape[1], bits=block.bits)
            except InputError:  # a plugin's format need not have a reader
                return layout
            self._stored_layouts[layout] = stored
        return self._stored_layouts[layout]


@functools.cache
def label_folder(label: str, reserved: frozenset[str] = frozenset()) -> str:
    """The label itself if that is safe on any system, or else its safe part and a digest.

    Capitals are not safe: another recording's label may differ in them alone.
    """
    safe = "_".join(re.findall(r"[\w+][\w+-]*(?: [\w+-]+)*", label))[:LONGEST_FOLDER].strip("_ ")
    is_device = re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", safe)  # on Windows
    if folded(safe) != label or is_device or not safe or safe in reserved:
        safe = f"{safe or 'label'}_{short_hash(label)[:8]}"
    return without_split_words(safe)


def _title(chapters: Sequence[Chapter], time: float) -> str | None:
    index = bisect_right(chapters, time, key=lambda chapter: chapter.start)
    return chapters[index - 1].title or None if index and time < chapters[index - 1].end else None
