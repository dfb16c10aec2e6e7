"""One run of `smd clips`: settle the recipe, find what is new, cut it, and write manifests."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from smd_core.batch.inputs import Recording, is_made_from, is_still_at
from smd_core.batch.job import Job, failure
from smd_core.batch.ledger import Entry, Outputs, Place
from smd_core.batch.names import assign_names
from smd_core.batch.runner import Batch, Input
from smd_core.corpus import format_1
from smd_core.corpus.clip_task import ClipTask
from smd_core.corpus.columns import take_in_edits
from smd_core.corpus.manifests import Manifests, is_edited
from smd_core.corpus.needs import Needs
from smd_core.corpus.preflight import check_before_work, check_labels
from smd_core.corpus.recipe import RECIPE, read_recipe, recipe_text
from smd_core.corpus.request import Request
from smd_core.corpus.store import State, Store, key_of
from smd_core.errors import InputError, SmdWarning, UsageError


class Run:
    """Does the run in `build`. `finished` then lists this shard's recordings that did not fail."""

    def __init__(self, request: Request, batch: Batch, *, replacing: bool) -> None:
        self._request, self._batch, self._replacing = request, batch, replacing
        self._store = Store(request.folder)
        self.finished: list[Entry] = []
        self.skipped = self.copies = 0
        self.removed: Counter[str] = Counter()

    def build(self, inputs: Input | Iterable[Input]) -> None:
        store, batch = self._store, self._batch
        with batch.writing(store.ledger) as self._workspace:
            self._entries = store.entries()
            self._agree(())  # a wrong call is refused before any input is read
            recordings = batch.find(inputs, self._request.registry, self._entries, store.folder)
            if not recordings:
                return
            if self._saved is None and self._entries:
                self._agree(recordings)
            while not self._start(recordings):
                self._entries = store.entries()
                self._agree(recordings)

            task = ClipTask(model=self._recipe.model, ledger=store.ledger, needs=self._needs)
            outcomes = batch.perform(task, self._jobs, alone=len(self._groups) == 1)
            for job, outcome in outcomes.items():
                self.removed.update(dict(outcome.removed))
                self._done[job] = outcome.entry or self._done[job]
            self._join_copies()
            self._note_places()
            self._note_earlier_content(recordings)
            if self._has_work:
                self._finish()
        by_name = {entry.name: entry for entry in self._done.values()}
        self.finished = sorted(by_name.values(), key=lambda entry: (entry.source, entry.name))
        self.copies = sum(len(self._groups[job]) for job in self._done) - len(by_name)
        self._note_other_options()
        self._note_other_turns()

    def _agree(self, recordings: Sequence[Recording]) -> None:
        """Read recipe.yaml, and merge it with the request."""
        request = self._request
        self._saved = read_recipe(request.folder, request.registry)
        assumed = {}
        if self._saved is None and self._entries:
            assumed = format_1.shown_options(
                self._store, self._entries, recordings, request.registry
            )
        is_binding = bool(self._entries) and not self._replacing
        self._recipe = request.recipe(self._saved, replacing=not is_binding, assumed=assumed)
        check_labels(self._recipe, self._saved, request.options.get("labels", ()), self._entries)
        track, gives_spans = request.options.get("track"), "spans" in request.options
        self._needs = Needs(self._recipe, self._replacing, track, gives_spans)

    def _start(self, recordings: Sequence[Recording]) -> bool:
        """Work out the jobs, and write recipe.yaml if there is anything to do.

        Return False if another run has changed the recipe meanwhile.
        """
        folder, recipe, saved = self._store.folder, self._recipe, self._saved
        missing = self._missing = self._store.missing(self._entries)
        failures = self._survey(recordings, set(missing))
        is_new_recipe = saved is None or not saved.says(recipe)
        self._has_work = (
            bool(self._jobs)
            or is_new_recipe
            or self._workspace.is_shared
            or is_edited(folder)
            or bool(self._manifests(self._entries, missing).stale())
        )
        if self._jobs or is_new_recipe:
            check_before_work(recipe, saved, self._request.options, recordings)
        if self._has_work:
            with self._workspace.turn() as others:
                if recipe_text(folder) != (saved and saved.text):
                    return False
                if is_new_recipe and not self._entries and self._store.entries():
                    return False
                if others and is_new_recipe:
                    # Even an empty corpus is bound by the recipe that another run follows.
                    if not self._replacing:
                        self._request.recipe(saved, replacing=False, assumed={})
                    raise UsageError(
                        f"another run is at work in {folder} by the present {RECIPE}; "
                        "change the recipe when it has ended"
                    )
                if not others:
                    self._store.mend(self._workspace.path)
                    take_in_edits(self._store, self._workspace.path)
                recipe.save(self._entries, self._workspace.path)
        if saved is None and self._entries and self._request.options.keys() <= {"manifests"}:
            _warn(
                f"0.1.0 kept no options, so {folder / RECIPE} has only those that the clips show; "
                "edit it if new recordings should be cut otherwise"
            )
        self._batch.failures += failures
        return True

    def _survey(self, recordings: Sequence[Recording], incomplete: set[str]) -> list[str]:
        """Sort this shard's recordings into `_done` and `_jobs`. Return the failures."""
        by_key = {entry.key: entry for entry in self._entries}
        self._by_source, old_by_size = defaultdict(list), defaultdict(list)
        for entry in self._entries:
            self._by_source[entry.source].append(entry)
            if not entry.digest:
                old_by_size[entry.places[0].size].append(entry)
        options = self._recipe.options
        has_files = options.spans or self._recipe.turn_files
        names = assign_names(recordings) if has_files else [""] * len(recordings)
        twins = defaultdict(list)
        for index, one in enumerate(recordings):
            twins[one.digest or one.source].append(index)

        self._groups: dict[Job, list[Recording]] = {}
        self._done: dict[Job, Entry] = {}
        self._jobs: list[Job] = []
        failures = []
        for indices in twins.values():
            if not self._batch.is_own(indices[0]):
                continue
            known = by_key.get(key_of(recordings[indices[0]].digest))
            # Of several copies, the one that the corpus knows goes first.
            indices.sort(key=lambda index: not known or recordings[index].source != known.source)
            if options.spans and not known and len(indices) > 1:
                indices.sort(
                    key=lambda index: not self._has_labels(recordings[index], names[index])
                )
            one = recordings[indices[0]]
            earlier = [entry for entry in self._by_source[one.source] if entry.digest]
            if not known and (one.digest or one.url):
                earlier += old_by_size[one.size]
            job = Job(one, names[indices[0]], tuple(earlier))
            self._groups[job] = [recordings[index] for index in indices]
            try:
                is_whole = known and known.settled and known.key not in incomplete
                if known and is_whole and self._needs.nothing(job, State(**known.summary)):
                    self._done[job] = known
                else:
                    self._jobs.append(job)
            except (InputError, OSError) as error:
                failures.append(failure(one, error))
        self.skipped = len(self._done)
        return failures

    def _has_labels(self, recording: Recording, name: str) -> bool:
        try:
            return bool(self._needs.label_file(Job(recording, name), State(self._recipe.cut)))
        except InputError:
            return False

    def _join_copies(self) -> None:
        """Merge the jobs whose downloads turned out to have the same content."""
        firsts: dict[str, Job] = {}
        for job, entry in list(self._done.items()):
            if job.input.url:
                self._groups[job][0] = job.input
            if (first := firsts.setdefault(entry.key, job)) is not job:
                self._groups[first] += self._groups[job]
                self._groups[first].sort(key=lambda one: one.source != entry.source)
                self._done[first] = self._done.pop(job)

    def _note_places(self) -> None:
        """Remember where each recording was seen, so that it is not read again."""
        for job, entry in self._done.items():
            seen = [one.place for one in self._groups[job] if not one.is_pipe]
            is_known = seen[:1] == [entry.places[0]] and set(seen) <= set(entry.places)
            if seen and (not is_known or entry.summary["overwritten"]):
                sources = {place.source for place in seen}
                others = (p for p in entry.places if p.source not in sources and is_still_at(p))
                self._done[job] = self._move(entry, (*seen, *others), overwritten=False)

    def _note_earlier_content(self, recordings: Sequence[Recording]) -> None:
        """Find the recordings whose path now holds other content, and call `_leave_path`."""
        for job, now in self._done.items():
            for one in self._groups[job]:
                for entry in self._by_source[one.source] if not one.is_pipe else ():
                    holding = entry.name != now.name and self._store.find(entry.key)
                    if not holding or holding.entry.source != one.source or not holding.clips:
                        continue
                    # 0.1.0 cut the copies of a recording apart from each other.
                    is_adopted = not now.name.endswith(now.key)
                    if not (is_adopted and is_made_from(entry, one)):
                        self._leave_path(holding.entry, one, recordings)

    def _leave_path(self, entry: Entry, new: Recording, recordings: Sequence[Recording]) -> None:
        """Deal with a recording whose path now holds `new`.

        If a copy is among the inputs, the record points there. Otherwise its clips are dropped
        with --replace, and kept with a warning without it.
        """
        copies = tuple(filter(is_still_at, entry.places[1:]))
        if any(one.source == copy.source for copy in copies for one in recordings):
            self._move(entry, copies, overwritten=False)
        elif any(is_made_from(entry, one) for one in recordings if one.source != new.source):
            return  # it has moved, and another shard will find it
        elif self._replacing:
            holding = self._store.read(entry)
            self.removed["the recording changed"] += len(holding.clips)
            holding.clips, holding.state = [], State(self._recipe.cut)
            self._has_work = True
            with Outputs(self._workspace.staging) as nothing:
                for note in self._store.ledger.commit(holding.record(), nothing).notes:
                    _warn(note)
            if not holding.columns and not holding.removed:
                self._store.ledger.path(entry.key).unlink()
        else:
            if not entry.summary["overwritten"]:
                self._move(entry, entry.places, overwritten=True)
            count = sum(count for count, _ in entry.summary["totals"].values())
            fate = "have no audio and are not listed" if entry.summary["has_offsets"] else "stay"
            copy = f", which has a copy at {copies[0].source}," if copies else ""
            _warn(
                f"{new.name} holds a new recording. The {count} clips of the earlier one{copy} "
                f"{fate}; to remove them, add --replace, or run smd corpus remove "
                f"{self._store.folder} {entry.name}"
            )

    def _move(self, entry: Entry, places: tuple[Place, ...], *, overwritten: bool) -> Entry:
        self._has_work = True
        holding = self._store.read(entry)
        holding.entry = replace(holding.entry, places=places)
        holding.state.overwritten = overwritten
        return self._store.write(holding, self._workspace.staging)

    def _finish(self) -> None:
        """Write the recipe and the manifests, unless another shard is still running and will."""
        store, folder = self._store, self._store.folder
        with self._workspace.last_turn() as is_last:
            if not is_last and self._batch.shard[1] > 1:
                return
            if not (entries := store.entries()):
                if is_last and self._saved is None:  # nothing was cut, so keep no recipe
                    (folder / RECIPE).unlink()
                return
            try:
                if is_edited(folder):
                    take_in_edits(store, self._workspace.path)
                    entries = store.entries()
                self._recipe.save(entries, self._workspace.path)
                whole = {
                    entry.key: entry.summary["revision"]
                    for entry in self._entries
                    if entry.settled and entry.key not in self._missing
                }
                doubtful = (e for e in entries if whole.get(e.key) != e.summary["revision"])
                manifests = self._manifests(entries, store.missing_of(doubtful))
                self._batch.failures += manifests.write(self._workspace.path)
            except InputError as error:
                self._batch.failures.append(str(error))
            except OSError as error:
                self._batch.failures.append(f"cannot write to {folder}: {error.strerror}")

    def _manifests(self, entries: Sequence[Entry], missing: dict[str, set[str]]) -> Manifests:
        kinds = self._recipe.options.manifests
        return Manifests(self._store, entries, missing, kinds, self._request.registry)

    def _note_other_options(self) -> None:
        """Warn if some recordings were cut by options other than the recipe's."""
        now = {entry.name: entry for entry in [*self._entries, *self.finished]}
        cuts = [entry.summary["cut"] for entry in now.values() if entry.summary["totals"]]
        count = sum(cut["options"] not in ({}, self._recipe.cut["options"]) for cut in cuts)
        if count and self._batch.shard[1] == 1 and not self.removed["the recording changed"]:
            _warn(
                f"{count} of the corpus's recordings were cut by other options, as {RECIPE} "
                "lists; to recut them, give them as inputs with --replace"
            )

    def _note_other_turns(self) -> None:
        """Warn if some recordings were cut by turns other than those now in their RTTM files."""
        if not self._recipe.turn_files:
            return
        states = {job: State(**entry.summary) for job, entry in self._done.items()}
        if jobs := self._needs.with_other_turns(states):
            others = f" and {len(jobs) - 1:,} more" if len(jobs) > 1 else ""
            _warn(
                f"the RTTM turns have changed since the clips of {jobs[0].input.name}{others} "
                "were cut; add --replace to recut them"
            )


def _warn(message: str) -> None:
    warnings.warn(message, SmdWarning, stacklevel=5)
