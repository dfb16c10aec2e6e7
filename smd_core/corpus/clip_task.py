"""The task of `smd clips`: cutting whatever one recording lacks under the corpus's recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from smd_core.api import taped
from smd_core.audio.tape import Tape
from smd_core.batch.job import Job, Task
from smd_core.batch.label_folder import LabelFile, delayed
from smd_core.batch.ledger import Entry, Record
from smd_core.batch.names import slug
from smd_core.clips.clip import Clip
from smd_core.corpus import format_1
from smd_core.corpus.clip_maker import ClipMaker, Planned, times_of, with_measures
from smd_core.corpus.layouts import ClipWriter
from smd_core.corpus.needs import NOT_ASKED, Needs
from smd_core.corpus.replay import Replay
from smd_core.corpus.request import rules_of
from smd_core.corpus.store import UNKNOWN, Holding, State, Store, Take, is_from, key_of
from smd_core.cutting.plan import plan
from smd_core.errors import InputError
from smd_core.files import digest_of
from smd_core.labels import read_labels
from smd_core.labels.overrun import overrun_warning
from smd_core.spans import Span
from smd_core.timeline import Timeline

TOUCH = 0.1  # seconds that neighbouring clips may overlap, in addition to their padding
REMOVED = "removed"


@dataclass(frozen=True, kw_only=True)
class ClipTask(Task):
    needs: Needs

    def run(self, job: Job) -> Record:
        holding, needs = self._holding(job), self.needs
        if holding.state.removed:
            return holding.record()
        job.passes = 2
        before, tracks = list(holding.clips), needs.tracks(holding.state)
        labels = needs.label_file(job, holding.state)
        reason = "a label file changed"
        if needs.recut(job, holding.state):
            reason = "--replace was given"
            holding.state, holding.clips, holding.drawn = State(needs.recipe.cut), [], []
        is_relabelled = labels is not None and self._follow(job, holding, labels, before)

        writer = ClipWriter(job.outputs, self.model.registry)
        ids = {times_of(clip): clip.id for clip in before}
        maker = ClipMaker(job, holding, needs.recipe, writer, ids)
        holding.clips = self._completed(maker)
        for picked in tracks:
            self._cut_track(maker, picked, labels, is_relabelled)
        holding.state.measures = list(needs.recipe.options.measures) or holding.state.measures
        holding.clips = writer.pack(holding.clips, before)
        if gone := {clip.id for clip in before} - {clip.id for clip in holding.clips}:
            job.removed[reason] = len(gone)
        return holding.record()

    def _holding(self, job: Job) -> Holding:
        """The corpus's record of the job's recording, or an empty one if it is new."""
        store, one = Store(self.ledger.folder), job.input
        key = key_of(one.digest)
        self.ledger.settle(key, self.staging)
        entry = Entry(key, f"{slug(one)}_{key}", one.digest, one.excerpt(), (one.place,))
        holding = store.find(key) or format_1.adopt(job, entry, self.needs.recipe, self.staging)
        return holding or Holding(entry, State(self.needs.recipe.cut))

    def _follow(self, job: Job, holding: Holding, labels: LabelFile, before: list[Clip]) -> bool:
        """Read the label file into `holding`, and drop the clips whose span has changed.

        Return whether the file differs from the one that the recording was last cut by.
        """
        state, options = holding.state, self.needs.recipe.options
        if (digest := digest_of(labels.path)) == state.labels:
            return False
        spans = read_labels(labels.path, plugins=self.model.registry)
        if not spans and before:
            raise InputError(
                f"{labels.path} is empty, and the recording has {len(before)} clips; to remove "
                f"them, run smd corpus remove {self.ledger.folder} {holding.entry.name}"
            )
        is_for_other_content = any(
            entry.summary["labels"] == digest and entry.digest != job.input.digest
            for entry in job.earlier
        )
        if is_for_other_content and not state.labels and not self.needs.replacing:
            raise InputError(
                f"{labels.path} was made for an earlier recording at this path; "
                "label this one, or add --replace if those labels do fit"
            )
        if labels.starts_with_sound or state.labels == UNKNOWN:
            with job.open(self.model, None) as audio:
                delay = audio.delay
        if state.labels == UNKNOWN:
            found = partial(format_1.spans_that_were_cut, clips=before, options=options)
            holding.drawn = found(delayed(spans, delay))
            if len(found(spans)) >= len(holding.drawn):
                holding.drawn = found(spans)
            elif not labels.starts_with_sound:
                state.label_delay = delay
        spans = delayed(spans, delay if labels.starts_with_sound else state.label_delay)

        drawn = set(map(_rounded, holding.drawn))
        unchanged = Timeline(tuple(span for span in spans if _rounded(span) in drawn))
        holding.clips = [clip for clip in holding.clips if _lies_in(unchanged, clip)]
        holding.drawn, state.labels, state.spans = spans, digest, options.spans
        return True

    def _completed(self, maker: ClipMaker) -> list[Clip]:
        """The recording's existing clips, after remaking lost files and running new measures."""
        holding = maker.holding
        missing = self.ledger.missing(holding.record())
        remade = {c.id: c for c in maker.remake([c for c in holding.clips if c.file in missing])}
        clips = [remade.get(clip.id, clip) for clip in holding.clips]
        if choices := self.needs.measures(holding.state):
            return with_measures(clips, choices, maker.recipe, maker.job.outputs.files)
        return clips

    def _cut_track(
        self, maker: ClipMaker, picked: int | None, labels: LabelFile | None, is_relabelled: bool
    ) -> None:
        """Cut each channel of one track that is new, was relabelled or lacks a wanted label."""
        state = maker.holding.state
        takes = [take for take in state.takes if take["picked"] == picked]
        with Replay(partial(maker.job.open, self.model, picked), self.staging) as recording:
            for take in takes:
                if is_relabelled or self.needs.labels(take):
                    only = None if is_relabelled else self.needs.labels(take)
                    self._cut_take(maker, recording, take, labels, only)
            if takes:
                track = takes[0]["track"]
            else:
                track, count = recording.peek()
                state.channels[str(track)] = count
            for channel in self.needs.channels(takes, state.channels[str(track)]):
                state.takes.append(Take(picked=picked, track=track, channel=channel, dropped=[]))
                self._cut_take(maker, recording, state.takes[-1], labels, None)
        state.takes.sort(key=lambda take: (take["track"], take["channel"] or 0))

    def _cut_take(
        self,
        maker: ClipMaker,
        recording: Replay,
        take: Take,
        labels: LabelFile | None,
        only: set[str] | None,
    ) -> None:
        """Cut the clips that a take lacks. If `only` is given, cut only those labels."""
        job, holding, options = maker.job, maker.holding, self.needs.recipe.options
        rules = replace(rules_of(options), trim=labels is None)
        if only or rules.labels:  # a recording keeps the labels that it has
            rules = replace(rules, labels=tuple(only or {*rules.labels, *holding.state.totals}))
        spans = holding.drawn if labels else None
        with (
            recording.first(take["channel"], options.mono) as (audio, channel),
            taped(
                audio, self.model, spans=spans, scratch=self.staging, **self.reading(job, channel)
            ) as heard,
        ):
            timeline, tape = heard
            voices, lost = self._voices(job, holding.state, take["channel"], timeline, tape)
            pieces = [span for span, _ in voices] if options.speakers else None
            clips, dropped = plan(timeline, rules, tape, pieces)
        if labels and (
            warning := overrun_warning(timeline, spans or (), job.input.path, labels.path)
        ):
            job.note(warning)
        for (label, reason), seconds in lost.items():
            dropped[label, reason if self.needs.wants(label) else NOT_ASKED] += seconds

        removed = _timeline_of([clip for clip in holding.removed if is_from(take, clip)])
        kept, slack = _timeline_of(holding.of(take)), options.pad + TOUCH
        new = []
        for span in clips:
            if _overlaps(removed, span, slack):
                dropped[span.label, REMOVED] += span.duration
            elif not _overlaps(kept, span, slack):
                new.append(span)
        holding.clips += maker.make(recording, Planned(take, timeline, new, voices, dropped))

        losses = [[*cause, round(seconds, 6)] for cause, seconds in dropped.items()]
        if only:
            losses = [loss for loss in losses if loss[0] in only]
            losses += [loss for loss in take["dropped"] if loss[0] not in only]
        take["dropped"] = sorted(losses)

    def _voices(
        self, job: Job, state: State, channel: int | None, timeline: Timeline, tape: Tape
    ) -> tuple[Sequence[tuple[Span, str | None]], dict[tuple[str, str], float]]:
        """The spans with their speakers, and the seconds dropped as overlapping or unsure."""
        if not (speakers := self.needs.recipe.options.speakers):
            return (), {}
        from smd_core.speakers import by_speaker, find_turns, read_turns

        if file := self.needs.turn_file(job):
            state.turns = state.turns or digest_of(file)
            names = [job.name, Path(job.input.below).stem]
            turns = read_turns(file, names, channel)
            if warning := overrun_warning(timeline, turns, job.input.path, file):
                job.note(warning)
            voices, lost = by_speaker(timeline, turns)
            if lost and not turns and not read_turns(file, names):  # one channel may have none
                raise InputError(
                    f"{file} holds no turns, but the recording has speech; "
                    "give its turns, or use --speakers auto"
                )
            return voices, lost
        step = self.needs.recipe.step("diarizer", speakers)
        turns = find_turns(step, self.model.registry, tape, timeline)
        return by_speaker(timeline, turns)


def _rounded(span: Span) -> tuple[int, int, str]:
    return round(span.start * 1000), round(span.end * 1000), span.label


def _lies_in(spans: Timeline, clip: Clip) -> bool:
    middle = (clip.start + clip.end) / 2
    return any(span.label == clip.label for span in spans.crop(middle - 0.001, middle + 0.001))


def _timeline_of(clips: Sequence[Clip]) -> Timeline:
    return Timeline(tuple(sorted(Span(clip.start, clip.end, clip.label) for clip in clips)))


def _overlaps(clips: Timeline, span: Span, slack: float) -> bool:
    """Whether `span` overlaps one of `clips` by over `slack` seconds or half its length."""
    shared = clips.crop(span.start, span.end)
    return any(part.duration > min(slack, span.duration / 2) for part in shared)
