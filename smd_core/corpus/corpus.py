"""`Corpus`: a folder that `smd clips` wrote, to read and to change."""

import json
import os
import shutil
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.audio.mix import mixed_down
from smd_core.batch.progress import Bar
from smd_core.batch.runner import Batch, BatchError
from smd_core.batch.workspace import Workspace
from smd_core.clips.clip import Clip
from smd_core.clips.paths import JOURNAL, MANIFEST
from smd_core.clips.stored_audio import samples_of
from smd_core.corpus import columns, removals, steps
from smd_core.corpus.change import Change, changing
from smd_core.corpus.columns import Joined
from smd_core.corpus.listing import Listing
from smd_core.corpus.manifests import write_own_manifest
from smd_core.corpus.migrate.records import as_read
from smd_core.corpus.plugin_columns import Sketcher
from smd_core.corpus.record import Record, Row
from smd_core.corpus.sketches import Sketches, sketch_of
from smd_core.corpus.step_values import stored_steps
from smd_core.corpus.store import Store, dropped_from
from smd_core.errors import InputError, UsageError, warn
from smd_core.files import HOME, inside, require_local, short_hash
from smd_core.pipeline.clip_options import Choice, as_list, as_step, checked
from smd_core.pipeline.validator import with_defaults
from smd_core.registry import Plugins, Registry, Step, as_registry

if TYPE_CHECKING:
    from smd_core.export.exporter import Exported
    from smd_core.query.stats import Stats


class Corpus:
    """The corpus in `folder`. Iterating gives its `Clip`s one at a time, by source and time.

    plugins: Python files or modules with any plugins that are not installed.
    """

    def __init__(self, folder: str | os.PathLike[str], *, plugins: Plugins = ()) -> None:
        require_local(folder, "a corpus")
        self.folder = Path(folder).resolve()
        self.registry = as_registry(plugins)
        self._store = Store(self.folder)
        self._listed: tuple[object, Listing | dict[str, list[Clip]]] = None, {}
        if not self.manifest.is_file():
            advice = self._advice(Path(folder))
            raise UsageError(f"{folder} is no corpus: it has no {MANIFEST}; {advice}")
        if not self.manifest.stat().st_size and any(one.totals for one in self._records()):
            warn(f"{self.manifest} is empty, but the corpus has clips; run smd clips again")

    @cached_property
    def manifest(self) -> Path:
        """The path of manifest.jsonl."""
        return Path(inside(self.folder, MANIFEST))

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

    def recordings(self) -> dict[str, str]:
        """Each recording that has clips, with a stamp that changes when they or their columns do.

        The columns of steps do not change it.
        """
        if isinstance(listed := self._by_recording(), Listing):
            return steps.stamps(listed)
        return {name: short_hash(repr([c.id for c in clips])) for name, clips in listed.items()}

    def clips_of(self, recording: str, *, as_made: bool = False) -> list[Clip]:
        """One recording's clips. Those `as_made` have none of the columns that people added."""
        if not isinstance(listed := self._by_recording(), Listing):
            return listed.get(recording, [])
        record = listed.records.get(recording)
        rows = listed.rows(record, as_made=as_made) if record else ()
        return [Clip.from_row(row, self.folder) for row in rows]

    def samples(self, clips: Iterable[Clip]) -> Iterator[tuple[Clip, Floats]]:
        """Each clip with its mono float32 samples. Give a recording's clips in time order."""
        for clip in clips:
            yield clip, mixed_down(samples_of(clip, clip.folder, self.registry), clip.sample_rate)

    def sketch(self, sketcher: Sketcher, clip: Clip) -> np.ndarray:
        """What `sketcher` makes of a clip and its mono samples. See `smd.sketches`."""
        return sketch_of(sketcher, *next(self.samples([clip])))

    def cache(self, name: str) -> Path:
        """A step's folder for what it can compute again; temporary if the corpus is read-only."""
        below = f"{HOME}/cache/{short_hash(name)}"
        with suppress(OSError):
            if self._is_writable:
                path = Path(inside(self.folder, below))
                path.mkdir(parents=True, exist_ok=True)
                for link in (file for file in path.rglob("*") if file.is_symlink()):
                    link.unlink()  # smd makes none, and it could lead outside the corpus
                return path
        (path := self._scratch / below).mkdir(parents=True, exist_ok=True)
        return path

    def step_columns(self, name: str) -> Mapping[str, Row]:
        """A step's values by clip id. It runs now unless the corpus holds them up to date."""
        now, listed = self.recordings(), self._by_recording()
        for values in listed.steps if isinstance(listed, Listing) else ():
            if values.name == name and values.seen == now:
                return {
                    id: row
                    for recording in values.files
                    for id, row in values.of(recording).items()
                }
        step = with_defaults(Step(name, {}), "step", self.registry)
        with self._using_caches():
            return dict(steps.call(step, self.registry, self, list(now)))

    @property
    def dropped(self) -> dict[tuple[str, str], float]:
        """The seconds of its recordings that are in no clip, by label and reason."""
        return dropped_from(self._records())

    @property
    def made_by(self) -> dict[str, str]:
        """For each column that a step or a model made, which one."""
        made = {name: model for record in self._records() for name, model in record.made_by.items()}
        for step in stored_steps(self.folder):
            model = f" with {step.made_by}" if step.made_by else ""
            made |= dict.fromkeys(step.columns, f"the step {step.name}{model}")
        return made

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

        if self._is_writable and self._is_behind():
            with self._changing(Batch()):
                pass
        return export(
            self.folder,
            out,
            registry=self.registry,
            dropped=self.dropped,
            made_by=self.made_by,
            step_columns=self.step_columns,
            **options,
        )

    def add(
        self,
        table: str | os.PathLike[str] | None = None,
        *,
        on: str = "id",
        measures: Choice | Iterable[Choice] = (),
        steps: Choice | Iterable[Choice] = (),
        set: Mapping[str, Any] | None = None,
        jobs: int | None = None,
        progress: Bar | None = None,
    ) -> Joined:
        """Add columns from a table, measures or steps. Return what was added.

        table: a CSV, TSV or JSON Lines file. An empty cell changes nothing.
        on: the table's key, such as "recording", "source" or "speaker".
        measures, steps: names, or {name: options}. They also cover the clips that are added later.
        set: options for those, such as {"whisper.model": "openai/whisper-tiny"}.
        """
        plugins = checked({"measures": measures, "steps": steps})
        if table is None and not plugins:
            raise UsageError("there is nothing to add; give a table, --measure NAME or --step NAME")
        names = {as_step(choice).name for choices in plugins.values() for choice in choices}
        if other := next((key for key in set or () if key.rpartition(".")[0] not in names), None):
            raise UsageError(
                f"--set {other}: here it takes only options of a measure or step that is named; "
                "to change the recipe, use smd clips --replace"
            )
        with self._changing(Batch(jobs=jobs, bar=progress)) as change:
            change.extend_recipe(plugins, set or {})
            joined = change.join(Path(table), on) if table is not None else Joined()
            if not plugins:
                change.measure_again()
                return joined
            ran, count = change.measure_all()
        return replace(joined, columns=[*joined.columns, *ran], clips=max(joined.clips, count))

    def remove_columns(self, names: str | Iterable[str]) -> Path | None:
        """Delete columns that you added. Return a table of their values, which `add` takes."""
        with self._changing(Batch()) as change:
            dropped = columns.drop(change.listing(), as_list(names), change.staging)
            change.measure_again()
        return dropped.earlier_values

    def remove(
        self, ids: str | Iterable[str] = (), *, where: str | None = None, purge: bool = False
    ) -> int:
        """Remove clips, and return how many. No later run brings them back, but `restore` does.

        ids: those of clips, or of recordings. An id that the corpus never had is refused.
        where: a condition in SQL; with `ids`, a clip must meet both. Without them, it is refused
            if every clip meets it.
        purge: also delete their columns for good. Alone, it does so for all clips that are gone.
        """
        ids = as_list(ids)
        if not ids and where is None and not purge:
            raise UsageError("say what to remove: ids of clips or recordings, or --where CONDITION")
        with self._changing(Batch()) as change:
            chosen = removals.named(change.listing(), ids)
            if where is not None:
                change.write_manifest()
                chosen = removals.meeting(change.listing(), where, chosen)
            count = removals.remove(change.listing(), chosen, change.staging)
            change.delete_removed()
            if purge and (chosen or where is None):
                removals.purge(change.listing(), chosen, change.staging)
        return count

    def restore(self, ids: str | Iterable[str] = (), *, progress: Bar | None = None) -> int:
        """Cut removed clips again from their sources, and return how many.

        ids: those of clips, or of recordings; by default, what the latest removal took.
        """
        with self._changing(Batch(bar=progress)) as change:
            listing = change.listing()
            count = removals.restore(listing, removals.named(listing, as_list(ids)), change.staging)
            change.make_restored()
        return count

    @contextmanager
    def _using_caches(self) -> Iterator[None]:
        """Wait for any run that may be using the steps' caches."""
        with ExitStack() as stack:
            if self._is_writable:
                workspace = stack.enter_context(Workspace(self.folder, "step"))
                stack.enter_context(workspace.turn())
            yield

    @contextmanager
    def _changing(self, batch: Batch) -> Iterator[Change]:
        if not self._store.ledger.path("").parent.is_dir():
            raise UsageError(f"{self.folder} has no .smd folder, so smd cannot change it")
        with changing(self._store, self.registry, batch, CorpusForStep) as change:
            yield change
        if batch.failures:
            raise BatchError(batch.failures)

    @property
    def _is_writable(self) -> bool:
        return os.access(self.folder / HOME, os.W_OK)

    @cached_property
    def _scratch(self) -> Path:
        """A temporary folder that lasts as long as this object."""
        folder = mkdtemp(prefix="smd-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _is_behind(self) -> bool:
        """Whether records are old or damaged, or a step has not seen the latest change."""
        if len(self._store.records()) != self._store.count():
            return True
        if not stored_steps(self.folder) or not isinstance(listed := self._by_recording(), Listing):
            return False
        is_at_rest = not listed.lost and not Workspace(self.folder, "").is_shared
        now = self.recordings()
        return is_at_rest and any(step.seen != now for step in listed.steps)

    def _records(self) -> Sequence[Record]:
        damaged: list[Path] = []
        records = self._store.records(damaged)
        for file in damaged:
            warn(f"{file} is damaged; run smd clips again to repair it")
        has_old_records = len(records) + len(damaged) != self._store.count()
        return as_read(self._store) if has_old_records else records

    def _by_recording(self) -> Listing | dict[str, list[Clip]]:
        """The listing, or the manifest's clips where the records are absent, old or damaged."""
        if self._listed[0] != (version := self._version()):
            records = self._store.records()
            if records and len(records) == self._store.count():
                self._listed = version, Listing(self._store, records)
            else:
                clips = defaultdict(list)
                for clip in self:
                    clips[clip.recording].append(clip)
                self._listed = version, clips
        return self._listed[1]

    def _version(self) -> object:
        status = self.manifest.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _advice(self, folder: Path) -> str:
        """What to do about a folder that has no manifest."""
        if self._store.count():
            return "run its smd clips command again"
        if not (folder / JOURNAL).is_file():
            return "smd clips makes one"
        if splits := sorted(str(path.parent) for path in folder.glob(f"*/{MANIFEST}")):
            return f"it is a split export, so give one of its folders: {', '.join(splits)}"
        return "it is an export, so give the corpus that it was made from"


class CorpusForStep(Corpus):
    """The corpus in the middle of a change, whose listing is at hand and whose lock is held.

    manifest.jsonl is written again after the steps, so it is renewed here only if one reads it.
    """

    def __init__(self, listing: Listing, registry: Registry, staging: Path) -> None:
        self.folder, self.registry, self._store = listing.folder, registry, listing.store
        self._listing, self._staging = listing, staging
        self._sketches = Sketches(registry.all("step"), registry, staging)

    def sketch(self, sketcher: Sketcher, clip: Clip) -> np.ndarray:
        stored = self._sketches.stored(sketcher, clip)
        return super().sketch(sketcher, clip) if stored is None else stored

    @cached_property
    def manifest(self) -> Path:
        return write_own_manifest(self._listing, self.registry, self._staging)

    def _by_recording(self) -> Listing:
        return self._listing

    @contextmanager
    def _using_caches(self) -> Iterator[None]:
        yield
