"""What a recording still needs, judged from its record's summary and the recipe."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from smd_core.batch.job import Job
from smd_core.batch.label_folder import LabelFile, LabelFolder
from smd_core.corpus.recipe import Recipe
from smd_core.corpus.store import State, Take
from smd_core.errors import InputError
from smd_core.files import digest_of
from smd_core.pipeline.clip_options import Choice
from smd_core.spans import SILENCE

NOT_ASKED = "not asked for"


@dataclass(frozen=True)
class Needs:
    """Compares a recording's stored `State` with the recipe.

    `replacing`, `track` and `gives_spans` reflect this call's --replace, --track and --spans.
    """

    recipe: Recipe
    replacing: bool = False
    track: int | None = None
    gives_spans: bool = False

    def nothing(self, job: Job, state: State) -> bool:
        """Whether the recording needs no work."""
        if state.removed:
            return True
        if self.recut(job, state) or self.measures(state):
            return False
        if (labels := self.label_file(job, state)) and digest_of(labels.path) != state.labels:
            return False
        for picked in self.tracks(state):
            takes = [take for take in state.takes if take["picked"] == picked]
            if not takes or any(map(self.labels, takes)):
                return False
            if self.channels(takes, state.channels[str(takes[0]["track"])]):
                return False
        return True

    def recut(self, job: Job, state: State) -> bool:
        """Whether --replace was given, and the recipe would give the recording other clips."""
        if not self.replacing:
            return False
        asked, turns = self.recipe.options.channel, self.turn_file(job)
        channels = [take["channel"] for take in state.takes]
        return (
            (state.cut, state.turns) != (self.recipe.cut, turns and digest_of(turns))
            or not all(map(self.wants, state.totals))
            or any(take["picked"] not in self.tracks(state) for take in state.takes)
            or any((channel is None) != (asked is None) for channel in channels)
            or (isinstance(asked, list) and not set(channels) <= set(asked))
        )

    def tracks(self, state: State) -> list[int | None]:
        """The tracks that the recording should have: its own, and one that --track adds."""
        if not state.takes or (self.replacing and self.track is not None):
            return [self.recipe.options.track if self.track is None else self.track]
        tracks = list(dict.fromkeys(take["picked"] for take in state.takes))
        is_new = self.track is not None and all(take["track"] != self.track for take in state.takes)
        return [*tracks, self.track] if is_new else tracks

    def channels(self, takes: Sequence[Take], count: int) -> list[int | None]:
        """The channels that a track of `count` channels still needs. None means all together."""
        asked, done = self.recipe.options.channel, [take["channel"] for take in takes]
        if asked is None or None in done:
            return [] if takes else [None]
        listed = asked if isinstance(asked, list) else range(count)
        present = [channel for channel in listed if channel < count]
        if not present and not takes:
            return [listed[0]]  # reading it fails, and says which channels there are
        return [channel for channel in present if channel not in done]

    def labels(self, take: Take) -> set[str]:
        """The labels that were not asked for when a take was cut, and are wanted now."""
        passed_over = (label for label, reason, _ in take["dropped"] if reason == NOT_ASKED)
        return set(filter(self.wants, passed_over))

    def wants(self, label: str) -> bool:
        labels = self.recipe.options.labels
        return label in labels if labels else label != SILENCE

    def measures(self, state: State) -> list[Choice]:
        """The measures that the recording's clips lack."""
        wanted = self.recipe.options.measures if state.totals else ()
        return [choice for choice in wanted if choice not in state.measures]

    def label_file(self, job: Job, state: State) -> LabelFile | None:
        """The label file to cut the recording by, or None to use the pipeline.

        A recording that the pipeline has cut changes to a label file only with --replace.
        """
        is_cut = bool(state.takes) and not self.replacing
        if not self.recipe.options.spans or (is_cut and not state.labels):
            return None
        spans = self._label_folder.folder
        if spans.is_dir():
            return self._label_folder.find(job.input, job.name, state.labels)
        if self.gives_spans:
            return LabelFile(spans)
        if state.spans and self.recipe.path(state.spans).is_file():
            return LabelFile(self.recipe.path(state.spans))
        if is_cut:
            return None
        problem = "labels another recording" if spans.exists() else "is gone"
        raise InputError(f"this corpus is cut by label files, and {spans} {problem}; give --spans")

    def turn_file(self, job: Job) -> Path | None:
        """The recording's RTTM file, if speakers come from files."""
        if not self.recipe.turn_files:
            return None
        from smd_core.speakers import turn_file

        return turn_file(self.recipe.turn_files, job.name)

    def with_other_turns(self, states: Mapping[Job, State]) -> list[Job]:
        """The jobs whose RTTM file differs from the one that their recording was cut by."""
        digest, jobs = cache(digest_of), []  # one file may hold the turns of all
        for job, state in states.items():
            with suppress(InputError, OSError):  # a finished recording does not need its file
                file = self.turn_file(job) if state.turns and not state.removed else None
                if file and digest(file) != state.turns:
                    jobs.append(job)
        return jobs

    @cached_property
    def _label_folder(self) -> LabelFolder:
        folder = self.recipe.path(self.recipe.options.spans or "")
        return LabelFolder(folder, self.recipe.model.registry)
