"""`Corpus`: a folder that `smd clips` wrote, to read and to change."""

import json
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smd_core.batch.inputs import Recording
from smd_core.batch.job import Job, Task
from smd_core.batch.ledger import Outputs, Record
from smd_core.batch.progress import Bar
from smd_core.batch.runner import Batch, BatchError
from smd_core.clips.clip import Clip
from smd_core.corpus.clip_maker import with_measures
from smd_core.corpus.clip_task import REMOVED
from smd_core.corpus.columns import Joined, drop, join, near_misses, recording_of, take_in_edits
from smd_core.corpus.layouts import ClipWriter
from smd_core.corpus.manifests import MANIFEST, Manifests
from smd_core.corpus.recipe import Recipe, read_recipe
from smd_core.corpus.request import Request
from smd_core.corpus.store import Holding, Store, dropped_from, is_from
from smd_core.errors import InputError, SmdWarning, UsageError
from smd_core.files import require_local
from smd_core.pipeline.clip_options import Choice, as_list, as_step
from smd_core.registry import Plugins, as_registry

if TYPE_CHECKING:
    from smd_core.export.exporter import Exported
    from smd_core.query.stats import Stats


class Corpus:
    """The corpus in `folder`. Iterating gives its `Clip`s one at a time, by source and time.

    plugins: Python files or modules with any measures and manifests that are not installed.
    """

    def __init__(self, folder: str | os.PathLike[str], *, plugins: Plugins = ()) -> None:
        require_local(folder, "a corpus")
        self.folder = Path(folder).resolve()
        self.manifest = self.folder / MANIFEST
        self.registry = as_registry(plugins)
        self._store = Store(self.folder)
        if not self.manifest.is_file():
            advice = self._advice(Path(folder))
            raise UsageError(f"{folder} is no corpus: it has no {MANIFEST}; {advice}")

    def _advice(self, folder: Path) -> str:
        """What to do about a folder that has no manifest."""
        from smd_core.export.journal import JOURNAL

        if self._store.entries():
            return "run its smd clips command again"
        if not (folder / JOURNAL).is_file():
            return "smd clips makes one"
        if splits := sorted(str(path.parent) for path in folder.glob(f"*/{MANIFEST}")):
            return f"it is a split export, so give one of its folders: {', '.join(splits)}"
        return "it is an export, so give the corpus that it was made from"

    def __repr__(self) -> str:
        return f"Corpus({str(self.folder)!r})"

    def __iter__(self) -> Iterator[Clip]:
        with self.manifest.open("rb") as lines:
            for number, line in enumerate(filter(bytes.strip, lines), 1):
                try:
                    yield Clip.from_row(json.loads(line), self.folder)
                except (ValueError, TypeError):
                    raise InputError(f"{self.manifest}:{number}: not a JSON object") from None

    def __len__(self) -> int:
        with self.manifest.open("rb") as lines:
            return sum(1 for line in lines if line.strip())

    @property
    def dropped(self) -> dict[tuple[str, str], float]:
        """The seconds of its recordings that are in no clip, by label and reason."""
        return dropped_from(self._store.entries())

    def stats(self, keep: str | None = None) -> "Stats":
        """Hours, clips and speakers by label, what was dropped, and each measure's spread.

        keep: a condition in SQL. The figures are then those of the clips that meet it.
        """
        from smd_core.query.stats import corpus_stats

        return corpus_stats(self.manifest, self.dropped, keep)

    def export(self, out: str | os.PathLike[str], **options: Any) -> "Exported":
        """Write a copy with a dataset card to a new folder or a URL, or resume doing so.

        The options are those of `smd corpus export`: keep, split, split_by, layout, manifests,
        audio_format, sample_rate, seed and shard_size.
        """
        from smd_core.export.exporter import export

        return export(
            self.folder,
            out,
            registry=self.registry,
            dropped=self.dropped,
            made_by={},
            step_columns=lambda name: {},
            **options,
        )

    def add(
        self,
        table: str | os.PathLike[str] | None = None,
        *,
        measures: Choice | Iterable[Choice] = (),
        set: Mapping[str, Any] | None = None,
        jobs: int | None = None,
        progress: Bar | None = None,
    ) -> Joined:
        """Add columns: a table's, joined by id, or those of measures. Return what was added.

        table: a CSV, TSV or JSON Lines file with an `id` column. An empty cell changes nothing.
        measures: names, or {name: options}. They run on the present clips and on all later ones.
        set: options for the measures, such as {"whisper.model": "openai/whisper-tiny"}.
        """
        choices = as_list(measures)
        if table is None and not choices:
            raise UsageError("there is nothing to add; give a table, or --measure NAME")
        names = {as_step(choice).name for choice in choices}
        if other := next((key for key in set or () if key.rpartition(".")[0] not in names), None):
            raise UsageError(
                f"--set {other}: here it takes only options of a measure that --measure names; "
                "to change the recipe, use smd clips --replace"
            )
        batch, joined = Batch(jobs=jobs, bar=progress), Joined([], 0, 0, [], [])
        with self._changing(batch) as staging:
            recipe = self._recipe_with(choices, set or {}) if choices else None
            if table is not None:
                joined = self._join(Path(table), staging)
            if recipe:
                joined = self._measure(recipe, batch, joined)
        return joined

    def remove_columns(self, names: str | Iterable[str]) -> None:
        """Delete columns that you added, from every clip. A measure's own values stay."""
        with self._changing(Batch()) as staging:
            drop(self._store, as_list(names), staging)

    def remove(self, ids: str | Iterable[str] = (), *, where: str | None = None) -> int:
        """Delete clips for good, and return how many. No later run brings them back.

        ids: those of clips, or of recordings. An id that the corpus never had is refused.
        where: a condition in SQL; with `ids`, a clip must meet both. Without them, it is refused
            if every clip meets it.
        """
        ids = as_list(ids)
        if not ids and where is None:
            raise UsageError("say what to remove: ids of clips or recordings, or --where CONDITION")
        with self._changing(Batch()) as staging:
            entries = {entry.name: entry for entry in self._store.entries()}
            chosen = self._chosen(ids, entries)
            if where is not None:
                from smd_core.query.condition import ids_to_remove

                self._list(staging)
                named, chosen = chosen, defaultdict(set)
                for name, id in ids_to_remove(self.manifest, where):
                    if not ids or named.get(name, set()) & {name, id}:
                        chosen[name].add(id)
                if chosen and not ids and sum(map(len, chosen.values())) == len(self):
                    raise UsageError(
                        "every clip of the corpus meets the condition, so none was removed; if you "
                        f"mean that, give the recordings' ids, such as {min(chosen)}, or delete "
                        f"the folder {self.folder}"
                    )
            holdings = ((self._store.read(entries[name]), chosen[name]) for name in chosen)
            return sum(self._remove(holding, ids, staging) for holding, ids in holdings)

    @contextmanager
    def _changing(self, batch: Batch) -> Iterator[Path]:
        """Lock the corpus for a change, yield a staging folder, and then rewrite the manifests."""
        if not self._store.ledger.path("").parent.is_dir():
            raise UsageError(f"{self.folder} has no .smd folder, so smd cannot change it")
        with batch.writing(self._store.ledger) as workspace, workspace.turn() as others:
            if others:
                raise UsageError(f"a run is at work in {self.folder}; try again when it has ended")
            self._store.mend(workspace.path)
            take_in_edits(self._store, workspace.path)
            yield workspace.path
            batch.failures += self._list(workspace.path)
        if batch.failures:
            raise BatchError(batch.failures)

    def _list(self, staging: Path) -> list[str]:
        """Bring the manifests up to date, and return a line for each failure."""
        entries = self._store.entries()
        missing = self._store.missing(entries)
        return Manifests(self._store, entries, missing, (), self.registry).write(staging)

    def _join(self, table: Path, staging: Path) -> Joined:
        joined = join(self._store, self._store.entries(), table, staging)
        if not joined.clips and not joined.set_aside:
            example = f", such as {joined.unknown[0]!r}," if joined.unknown else ""
            raise InputError(
                f"{table}: none of its ids{example} is in the `id` column of {MANIFEST}"
            )
        if joined.unknown:
            first, count = joined.unknown[0], len(joined.unknown)
            _warn(f"{table}: {count:,} of its ids, such as {first!r}, are not this corpus's")
        if joined.ignored:
            names = ", ".join(joined.ignored)
            _warn(f"{table}: {names}: not added, as only smd sets that; use another column name")
        for name, meant in near_misses(joined.columns).items():
            _warn(
                f"{table}: the column {name!r} was added; did you mean {meant!r}? "
                "smd corpus remove --column drops one"
            )
        return joined

    def _recipe_with(self, measures: Sequence[Choice], overrides: Mapping[str, Any]) -> Recipe:
        request = Request(self.folder, None, overrides, {"measures": measures}, self.registry)
        saved = read_recipe(self.folder, self.registry)
        recipe = request.recipe(saved, replacing=True, assumed={})
        for choice in recipe.options.measures:
            recipe.step("measure", choice)
        return recipe

    def _measure(self, recipe: Recipe, batch: Batch, joined: Joined) -> Joined:
        entries = [entry for entry in self._store.entries() if entry.summary["totals"]]
        jobs = {}
        names: dict[str, None] = {}
        for entry in entries:
            if new := [c for c in recipe.options.measures if c not in entry.summary["measures"]]:
                names |= dict.fromkeys(as_step(choice).name for choice in new)
                seconds = sum(seconds for _, seconds in entry.summary["totals"].values())
                one = Recording(Path(entry.name), entry.source, "", round(seconds) + 1, 0)
                jobs[Job(one, entry.key)] = sum(n for n, _ in entry.summary["totals"].values())
        task = _MeasureTask(model=recipe.model, ledger=self._store.ledger, recipe=recipe)
        done = batch.perform(task, list(jobs), alone=len(jobs) == 1)
        # A corpus of 0.1.0 has no recipe yet. Only smd clips, which sees the sources, writes it.
        if (done or not jobs) and read_recipe(self.folder, self.registry):
            recipe.save(entries, batch.workspace.path)
        clips = max(joined.clips, sum(jobs[job] for job in done))
        return joined._replace(columns=[*joined.columns, *(names if done else ())], clips=clips)

    def _chosen(self, ids: Sequence[str], entries: Mapping[str, Any]) -> dict[str, set[str]]:
        """Group `ids` by recording. An id that the corpus never had is a `UsageError`."""
        chosen = defaultdict(set)
        for id in ids:
            chosen[id if id in entries else recording_of(id) or ""].add(id)
        for name, its_ids in chosen.items():
            known = {name}
            if name in entries and its_ids != known:
                holding = self._store.read(entries[name])
                known.update(clip.id for clip in (*holding.clips, *holding.removed))
            if strangers := its_ids - known if name in entries else its_ids:
                raise UsageError(
                    f"{min(strangers)!r} is no clip's or recording's id in {self.manifest}"
                )
        return chosen

    def _remove(self, holding: Holding, ids: set[str], staging: Path) -> int:
        before = holding.clips
        holding.state.removed |= holding.entry.name in ids
        gone = [clip for clip in before if holding.state.removed or clip.id in ids]
        holding.removed += gone
        for take in holding.state.takes:
            losses = defaultdict(
                float, {(label, why): lost for label, why, lost in take["dropped"]}
            )
            for clip in (clip for clip in gone if is_from(take, clip)):
                losses[clip.label, REMOVED] += clip.end - clip.start
            take["dropped"] = sorted([*cause, round(lost, 6)] for cause, lost in losses.items())
        with Outputs(staging) as outputs:
            staying = [] if holding.state.removed else [c for c in before if c.id not in ids]
            holding.clips = ClipWriter(outputs, self.registry).pack(staying, before)
            for note in self._store.ledger.commit(holding.record(), outputs).notes:
                _warn(note)
        return len(gone)


@dataclass(frozen=True, kw_only=True)
class _MeasureTask(Task):
    """Measures a recording's stored clips. A job's name is its record's key."""

    recipe: Recipe

    def guarded(self, job: Job) -> Any:
        return nullcontext()  # the source is not needed

    def run(self, job: Job) -> Record:
        holding = Store(self.ledger.folder).find(job.name)
        assert holding
        wanted = list(self.recipe.options.measures)
        lacking = [choice for choice in wanted if choice not in holding.state.measures]
        holding.clips = with_measures(holding.clips, lacking, self.recipe, {})
        redone = {as_step(choice).name for choice in lacking}
        staying = [c for c in holding.state.measures if as_step(c).name not in redone]
        holding.state = replace(holding.state, measures=[*staying, *lacking])
        job.advance(job.input.size)
        return holding.record()


def _warn(message: str) -> None:
    warnings.warn(message, SmdWarning, stacklevel=4)
