"""The files that guide a recording's cuts: its label file or text, and its speakers' turns."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from smd_core.batch.job import Job
from smd_core.batch.label_folder import LabelFile, LabelFolder
from smd_core.corpus.recipe import Recipe
from smd_core.corpus.record import Record
from smd_core.errors import InputError
from smd_core.files import digest_of


class Text(NamedTuple):
    """`relative` is the path from the corpus."""

    path: Path
    relative: str
    digest: str


class Guides(NamedTuple):
    """`digest` is that of the label file, and `turns` that of the RTTM file if it is there."""

    labels: LabelFile | None = None
    digest: str | None = None
    turns: str | None = None
    text: Text | None = None


class GuideFinder:
    """Finds the guides under a recipe. `given` names the options of this call."""

    def __init__(self, recipe: Recipe, *, replacing: bool, given: Collection[str]) -> None:
        self._recipe, self._replacing, self._given = recipe, replacing, set(given)
        self._digests: dict[Path, str] = {}  # one book or RTTM file may serve all recordings

    def find(self, job: Job, record: Record) -> Guides:
        labels, turns = self.label_file(job, record), None
        with suppress(InputError, OSError):  # a finished recording does not need its RTTM file
            if file := self.turn_file(job):
                turns = self._digest(file)
        return Guides(labels, labels and digest_of(labels.path), turns, self.text(job, record))

    def text(self, job: Job, record: Record) -> Text | None:
        """The text to cut the recording by. Unless this call gives one, it keeps its own.

        A finished recording does not need its text, so there is none if that has gone.
        """
        texts, is_cut = self._recipe.path("text"), bool(record.takes) and not self._replacing
        if not texts or (is_cut and not record.text):
            return None
        folder, own = self._recipe.folder, record.text_path
        if own and "text" not in self._given:
            path = Path(os.path.normpath(folder / own))
            if is_cut and not path.is_file():
                return None
        else:
            from smd_core.text import find_text

            path = find_text(texts, job.input.below, self._recipe.registry)
        if not path.is_file():
            raise InputError(f"this corpus is cut by texts, and {path} is gone; give --text")
        return Text(path, Path(os.path.relpath(path, folder)).as_posix(), self._digest(path))

    def _digest(self, file: Path) -> str:
        if file not in self._digests:
            self._digests[file] = digest_of(file)
        return self._digests[file]

    def label_file(self, job: Job, record: Record) -> LabelFile | None:
        """The label file to cut the recording by, or None to use the pipeline.

        A recording that the pipeline has cut changes to a label file only with --replace.
        """
        spans, is_cut = self._recipe.path("spans"), bool(record.takes) and not self._replacing
        if not spans or (is_cut and not record.guide):
            return None
        if spans.is_dir():
            return self._in_folder(job, record)
        if "spans" in self._given:
            return LabelFile(spans)
        if record.guide_path and (own := self._recipe.folder / record.guide_path).is_file():
            return LabelFile(own.resolve())
        if is_cut:
            return None
        problem = "labels another recording" if spans.exists() else "is gone"
        raise InputError(f"this corpus is cut by label files, and {spans} {problem}; give --spans")

    def turn_file(self, job: Job) -> Path | None:
        """The recording's RTTM file, if speakers come from files."""
        if not (turns := self._recipe.path("speakers")):
            return None
        from smd_core.speakers import turn_file

        return turn_file(turns, job.name)

    def _in_folder(self, job: Job, record: Record) -> LabelFile:
        """`smd segment` knows a file by its bytes, and may have seen it with other tags."""
        try:
            return self._folder.find(
                job.input._replace(digest=record.digest), job.name, record.guide
            )
        except InputError:
            digest = self._folder.digest_at(job.input.place) or job.input.digest
            if digest == record.digest:
                raise
            return self._folder.find(job.input._replace(digest=digest), job.name, record.guide)

    @cached_property
    def _folder(self) -> LabelFolder:
        return LabelFolder(self._recipe.path("spans") or Path(), self._recipe.registry)
