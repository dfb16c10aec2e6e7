"""Cutting what one recording lacks: from its audio to clips that are encoded and measured."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from smd_core.audio.blocks import Block, Chapter, Floats
from smd_core.clips import ids
from smd_core.clips.clip import RESERVED, Clip
from smd_core.clips.excerpts import Excerpt, excerpts
from smd_core.clips.gain import normalised
from smd_core.corpus import heard
from smd_core.corpus.clip_files import ClipFiles
from smd_core.corpus.measures import Measures, Subject
from smd_core.corpus.record import Cut, Record, Take, drawn_as
from smd_core.corpus.replay import Replay
from smd_core.corpus.sketches import Sketches
from smd_core.corpus.store import Mismatches
from smd_core.corpus.take_plan import Planner, TakePlan, span_at
from smd_core.corpus.work import Work, channels_for
from smd_core.engine.levels import FRAME_RATE
from smd_core.spans import Span
from smd_core.timeline import Timeline

TOUCH = 0.1  # seconds that neighbouring clips may overlap, in addition to their padding

Times = tuple[int, int | None, int, int]  # track, channel, and start and end in milliseconds


class Result(NamedTuple):
    """`has_text` says whether any of the text was heard."""

    takes: tuple[Take, ...]
    cuts: list[Cut]
    mismatches: Mismatches
    has_text: bool


@dataclass(frozen=True)
class Cutter:
    """`earlier_ids` are those of the recording's earlier clips, which the same times keep."""

    planner: Planner
    record: Record
    files: ClipFiles
    measures: Measures
    earlier_ids: Mapping[Times, str]
    threads: int

    def cut(self, work: Work, cuts: Sequence[Cut]) -> Result:
        """The recording after `work`. It has `cuts` now."""
        mismatches = {}
        has_text = False
        job, recipe, cuts = self.planner.job, self.planner.recipe, list(cuts)
        takes = {(take.track, take.channel): take for take in self.record.takes}
        for picked in dict.fromkeys([*(take.picked for take, _ in work.takes), *work.tracks]):
            wanted = [(take, labels) for take, labels in work.takes if take.picked == picked]
            with Replay(job, recipe, picked) as recording:
                if picked in work.tracks:
                    track, count = recording.header.track, recording.form.channels
                    channels = channels_for(recipe.options, count, ())
                    wanted = [(Take(picked, track, channel, count), None) for channel in channels]
                for take, labels in wanted:
                    present = [_as_span(cut) for cut in cuts if take.has(cut.clip)]
                    planned = self._plan(recording, take, labels, present)
                    gone = set(present) - set(planned.kept)
                    cuts = [
                        cut for cut in cuts if not (take.has(cut.clip) and _as_span(cut) in gone)
                    ]
                    cuts += self._clips(recording, take, planned)
                    takes[take.track, take.channel] = _with_dropped(take, planned, labels)
                    has_text |= planned.has_text
                    take_id = ids.take_id(self.record.name, take.picked, take.channel)
                    mismatches[take_id] = [row._asdict() for row in planned.mismatches]
        in_order = sorted(takes.values(), key=lambda take: (take.track, take.channel or 0))
        return Result(tuple(in_order), cuts, mismatches, has_text)

    def _plan(
        self, recording: Replay, take: Take, labels: set[str] | None, present: Sequence[Span]
    ) -> TakePlan:
        """The spans of a take that are in none of its `present` clips."""
        options = self.planner.recipe.options
        if self.planner.text and labels:  # the report of mismatches covers all its labels
            labels = None
        if labels or options.labels:  # a recording keeps the labels that it has
            wanted = labels or {*(options.labels or ()), *self.record.totals}
            options = replace(options, labels=tuple(wanted))
        if self.planner.drawn is None:
            options = replace(options, spans=None)
        timeline, tape = recording.hear(take.channel, self.planner.drawn, self.threads)
        planned = self.planner.plan(timeline, tape, take.channel, options, present)
        taken = Timeline(tuple(sorted(planned.kept)))
        new = [span for span in planned.spans if not _overlaps(taken, span, options.pad + TOUCH)]
        return replace(planned, spans=new)

    def _clips(self, recording: Replay, take: Take, planned: TakePlan) -> list[Cut]:
        """A clip for each planned span that meets the recipe's condition."""
        if not planned.spans:
            return []
        recipe, options = self.planner.recipe, self.planner.recipe.options
        with recording.again() as blocks:
            parts = excerpts(self._counted(blocks), planned.spans, recipe.clip_rate)
            made = (self._clip(excerpt, recording, take, planned) for excerpt in parts)
            cuts = list(self.measures.apply(self._sketches.making(filter(None, made))))
        if not options.keep:
            return cuts
        from smd_core.query.condition import reasons

        # The condition sees a measure's value, even where the span has a column of that name.
        failed = reasons(options.keep, [{**cut.given, **_known(cut.row())} for cut in cuts])
        for cut, term in zip(cuts, failed, strict=True):
            if term:
                planned.dropped[cut.clip.label, f"fails {term}"] += cut.clip.end - cut.clip.start
        return [cut for cut, term in zip(cuts, failed, strict=True) if not term]

    def _clip(
        self, excerpt: Excerpt, recording: Replay, take: Take, planned: TakePlan
    ) -> Subject | None:
        recipe, span, form = self.planner.recipe, excerpt.span, excerpt.form
        options = recipe.options
        columns: dict[str, Any] = {}
        samples: Floats | None = None
        if options.measures or options.loudness is not None or self._sketches.are_wanted:
            samples = excerpt.whole()
            if options.loudness is not None:
                samples, columns["gain"] = normalised(samples, form.sample_rate, options.loudness)
        arrays = excerpt.arrays if samples is None else [samples]
        encoded = self.files.encode(arrays, form, options.layout, recipe.audio_format)
        seconds = encoded.frames / form.sample_rate
        if seconds + 0.002 < options.min_duration:
            planned.dropped[span.label, "too short"] += seconds  # by a change of format
            return None

        start, end = round(span.start, 6), round(span.start + seconds, 6)
        middle = (start + end) / 2
        take_id = ids.take_id(self.record.name, take.picked, take.channel)
        times = take.track, take.channel, round(start * 1000), round(end * 1000)
        speaker = planned.speaker_at(middle)
        if options.layout == "offsets":
            columns |= {
                "source_duration": len(planned.timeline.levels) / FRAME_RATE,
                "source_sample_rate": recording.form.sample_rate,
                "source_channels": take.channels,
                **source_columns(self.record, take.track, recording.header.delay),
            }
        clip = Clip(
            id=self.earlier_ids.get(times) or ids.clip_id(take_id, start, end),
            file=None,
            source=self.record.source,
            recording=self.record.name,
            start=start,
            end=end,
            duration=round(seconds, 6),
            label=span.label,
            confidence=round(float(span.confidence), 4),
            level=encoded.level,
            chapter=_title(planned.timeline.chapters, middle),
            frames=encoded.frames,
            **encoded.form._asdict(),
            track=take.track if take.picked is not None or recording.header.tracks > 1 else None,
            channel=take.channel,
            speaker=speaker and f"{take_id}-{speaker}",
            columns=columns,
            folder=recipe.folder,
        )
        drawn = span_at(self.planner.drawn or (), middle)
        cut = Cut(
            self.files.attach(clip, encoded, options.layout), drawn_as(drawn) if drawn else None
        )
        cut.given, cut.heard = given_by(span), heard.pack(planned.timeline, start, end)
        return Subject(cut, partial(self.files.samples, cut.clip, samples), cut.given)

    @cached_property
    def _sketches(self) -> Sketches:
        recipe = self.planner.recipe
        steps = (step.name for step in recipe.options.plugins("steps"))
        return Sketches(steps, recipe.registry, self.planner.job.outputs.staging)

    def _counted(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            self.planner.job.advance(len(block.samples) / block.sample_rate)
            yield block


def given_by(span: Span) -> dict[str, Any]:
    """The columns that a span gives its clips."""
    return {name: value for name, value in span.columns.items() if name.lower() not in RESERVED}


def source_columns(record: Record, track: int, delay: float) -> dict[str, Any]:
    """What a reader needs to find a clip in its source, beyond the usual."""
    digest = record.sound[: ids.KEY_LENGTH]
    columns = {"source_track": track, "source_delay": round(delay, 6)}
    named = {"source_digest": digest} if digest != record.key else {}
    return {name: value for name, value in columns.items() if value} | named


def times_of(clip: Clip) -> Times:
    return clip.track or 0, clip.channel, round(clip.start * 1000), round(clip.end * 1000)


def _as_span(cut: Cut) -> Span:
    return Span(cut.clip.start, cut.clip.end, cut.clip.label, columns=cut.given)


def _known(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _with_dropped(take: Take, planned: TakePlan, labels: set[str] | None) -> Take:
    """The take with what was left out. If only some `labels` were cut, the others' stay."""
    losses = [(label, why, round(lost, 6)) for (label, why), lost in planned.dropped.items()]
    if labels:
        losses = [loss for loss in losses if loss[0] in labels]
        losses += [loss for loss in take.dropped if loss[0] not in labels]
    return take._replace(dropped=tuple(sorted(losses)))


def _overlaps(clips: Timeline, span: Span, slack: float) -> bool:
    """Whether `span` overlaps one of `clips` by over `slack` seconds or half its length."""
    shared = clips.crop(span.start, span.end)
    return any(part.duration > min(slack, span.duration / 2) for part in shared)


def _title(chapters: Sequence[Chapter], time: float) -> str | None:
    begun = [chapter for chapter in chapters if chapter.start <= time < chapter.end]
    return (max(begun, key=lambda chapter: chapter.start).title or None) if begun else None
