"""From planned spans to clips: cut, normalised, encoded and measured."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from smd_core.audio.blocks import Block, Chapter, Floats
from smd_core.batch.job import Job
from smd_core.clips.clip import Clip
from smd_core.clips.excerpts import Excerpt, amplified, blocks_of, excerpts, gain_for
from smd_core.corpus.layouts import ClipWriter, decoded, passes
from smd_core.corpus.measures import Measures
from smd_core.corpus.recipe import Recipe
from smd_core.corpus.replay import Replay
from smd_core.corpus.store import Holding, Take
from smd_core.cutting.plan import Dropped
from smd_core.engine.levels import FRAME_RATE
from smd_core.formats import AudioFormat, all_formats, find_format
from smd_core.pipeline.clip_options import Choice
from smd_core.spans import Span
from smd_core.timeline import Timeline

Times = tuple[int | None, int | None, int, int]  # track, channel, and start and end in ms


@dataclass(frozen=True)
class Planned:
    """The spans of one track and channel that will become clips.

    `voices` pairs each stretch with its speaker. `dropped` has the seconds that are left out, by
    label and reason.
    """

    take: Take
    timeline: Timeline
    spans: Sequence[Span]
    voices: Sequence[tuple[Span, str | None]]
    dropped: Dropped

    def speaker_at(self, time: float) -> str | None:
        index = bisect_right(self.voices, time, key=lambda voice: voice[0].start)
        return self.voices[index - 1][1] if index else None


@dataclass(frozen=True)
class ClipMaker:
    """Cuts, encodes and measures the clips of one job's recording.

    `ids` maps the times of earlier clips to their ids, which new clips with the same times keep.
    """

    job: Job
    holding: Holding
    recipe: Recipe
    writer: ClipWriter
    ids: Mapping[Times, str]

    def make(self, recording: Replay, planned: Planned) -> list[Clip]:
        """A clip for each planned span that meets the recipe's condition."""
        if not planned.spans:
            return []
        options = self.recipe.options
        with recording.again(planned.take["channel"], options.mono) as whole:
            blocks = self._counted(whole)
            has_track = planned.take["picked"] is not None or recording.tracks > 1
            track = planned.take["track"] if has_track else None
            made = (self._clip(one, planned, track) for one in excerpts(blocks, planned.spans))
            clips = [clip for clip in made if clip is not None]
        if not options.keep:
            return clips
        from smd_core.query.condition import reasons

        failed = reasons(options.keep, clips)
        for clip, term in zip(clips, failed, strict=True):
            if term:
                planned.dropped[clip.label, f"fails {term}"] += clip.end - clip.start
        return [clip for clip, term in zip(clips, failed, strict=True) if not term]

    def _clip(self, excerpt: Excerpt, planned: Planned, track: int | None) -> Clip | None:
        options, entry, span = self.recipe.options, self.holding.entry, excerpt.span
        format = find_format(AudioFormat, options.audio_format, self.recipe.model.registry)
        rate = format.rate_for(options.sample_rate or excerpt.form.sample_rate)
        columns: dict[str, Any] = {}
        samples = excerpt.whole(rate) if options.measures or options.loudness is not None else None
        if samples is not None and len(samples) and options.loudness is not None:
            columns["gain"] = gain_for(samples, rate, options.loudness)
            samples = amplified(samples, columns["gain"])
        arrays = excerpt.at(rate) if samples is None else [samples]
        shape = excerpt.form._replace(sample_rate=rate)
        frames, level, stored = self.writer.encode(arrays, shape, options.layout, format)
        if not frames or excerpt.seconds + 0.002 < options.min_duration:
            planned.dropped[span.label, "too short"] += excerpt.seconds  # by a format change
            return None

        start, end = round(span.start, 6), round(span.start + excerpt.seconds, 6)
        middle, begins = (start + end) / 2, prefix(entry.name, planned.take)
        times = track or 0, planned.take["channel"], _ms(start), _ms(end)
        speaker = planned.speaker_at(middle)
        if options.layout == "offsets":
            columns |= {
                "source_duration": len(planned.timeline.levels) / FRAME_RATE,
                "source_sample_rate": excerpt.form.sample_rate,
                "source_channels": self.holding.state.channels[str(planned.take["track"])],
            }
        clip = Clip(
            id=self.ids.get(times, f"{begins}-{_ms(start):09}-{_ms(end):09}"),
            file=None,
            source=entry.source,
            recording=entry.name,
            start=start,
            end=end,
            duration=round(frames / rate, 6),
            label=span.label,
            confidence=round(float(span.confidence), 4),
            level=level,
            chapter=_title(planned.timeline.chapters, middle),
            frames=frames,
            **stored._asdict(),
            track=track,
            channel=planned.take["channel"],
            speaker=speaker and f"{begins}-{speaker}",
            columns=columns,
            folder=self.recipe.folder,
        )
        clip = self.writer.store(clip, options.layout, format)
        if samples is None or not options.measures:
            return clip
        return _measured(clip, samples, self._measures, planned.timeline)

    def remake(self, clips: Sequence[Clip]) -> Iterator[Clip]:
        """Write the files of clips again, exactly as their rows describe them."""
        for run in passes(clips):
            first = run[0]
            with self.job.open(self.recipe.model, first.track) as audio:
                blocks = self._counted(blocks_of(audio, first.channel, first.channels == 1))
                spans = [Span(clip.start, clip.end, clip.label) for clip in run]
                for clip, excerpt in zip(run, excerpts(blocks, spans), strict=False):
                    gain, format = clip.get("gain", 0), self._format_of(clip)
                    arrays = (amplified(array, gain) for array in excerpt.at(clip.sample_rate))
                    shape = excerpt.form._replace(sample_rate=clip.sample_rate)
                    self.writer.encode(arrays, shape, clip.layout, format)
                    yield self.writer.store(clip, clip.layout, format)

    @cached_property
    def _measures(self) -> Measures:
        steps = [self.recipe.step("measure", choice) for choice in self.recipe.options.measures]
        return Measures(steps, self.recipe.model.registry)

    def _format_of(self, clip: Clip) -> AudioFormat:
        registry = self.recipe.model.registry
        name = self.holding.state.cut["options"].get("audio_format", "")
        formats = all_formats(AudioFormat, registry)
        for format in filter(None, [formats.get(name), *formats.values()]):
            if clip.layout == "files" and clip.path.name.endswith(format.suffix):
                return format
        return find_format(AudioFormat, name or self.recipe.options.audio_format, registry)

    def _counted(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            self.job.advance(len(block.samples) / block.sample_rate)
            yield block


def with_measures(
    clips: Sequence[Clip], choices: Sequence[Choice], recipe: Recipe, staged: Mapping[str, Path]
) -> list[Clip]:
    """The clips with the columns of the measures `choices`, run on their stored audio.

    `staged` maps the paths of files that are not in place yet to where they are now.
    """
    registry = recipe.model.registry
    measures = Measures([recipe.step("measure", choice) for choice in choices], registry)
    where = (
        replace(c, file=staged[c.file].name, folder=staged[c.file].parent)
        if c.file and c.file in staged
        else c
        for c in clips
    )
    audio = (samples for _, samples in decoded(where, registry))
    return [_measured(clip, samples, measures) for clip, samples in zip(clips, audio, strict=True)]


def _measured(
    clip: Clip, samples: Floats, measures: Measures, timeline: Timeline | None = None
) -> Clip:
    """The clip with the columns that `measures` give for its frames."""
    frames = samples[:, 0] if samples.shape[1] == 1 else samples
    return clip.with_columns(measures.columns(clip, frames, timeline))


def prefix(name: str, take: Take) -> str:
    """The start of a take's clip ids and speakers: `name`, then any picked track and channel."""
    track = "" if take["picked"] is None else f"_t{take['picked']}"
    channel = "" if take["channel"] is None else f"_c{take['channel']}"
    return f"{name}{track}{channel}"


def times_of(clip: Clip) -> Times:
    return clip.track or 0, clip.channel, _ms(clip.start), _ms(clip.end)


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def _title(chapters: Sequence[Chapter], time: float) -> str | None:
    begun = [chapter for chapter in chapters if chapter.start <= time < chapter.end]
    return max(begun, key=lambda chapter: chapter.start).title or None if begun else None
