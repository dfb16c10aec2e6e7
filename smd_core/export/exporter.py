"""An export from start to end: choose the clips, split them, write them, and describe them."""

import hashlib
import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from smd_core.batch.progress import Bar
from smd_core.clips.paths import MANIFEST, RECIPE
from smd_core.errors import InputError, SmdWarning, UsageError, unknown
from smd_core.export.card import CARD, card, data_files, public_recipe, webdataset_features
from smd_core.export.clip_files import write_files
from smd_core.export.destination import open_destination
from smd_core.export.export_job import ExportJob
from smd_core.export.journal import Journal
from smd_core.export.public_row import Schema
from smd_core.export.selection import Selection
from smd_core.export.shards import ShardFormat, write_shards
from smd_core.export.splits import Shares, as_shares, split_recordings
from smd_core.formats import ManifestFormat, all_formats, find_format
from smd_core.query.condition import condition_or_all
from smd_core.query.database import Database, open_database
from smd_core.query.shapes import OWN_SHAPES
from smd_core.query.stats import Stats, Total, summarise
from smd_core.registry import Registry

LAYOUTS = ("files", "webdataset", "parquet")
_UNSPLIT = "train"  # what Hugging Face calls a dataset's only split


@dataclass(frozen=True)
class Exported:
    """What an export holds. `splits` is empty if none was asked for.

    `resumed` says that `location` held all or some of it before.
    """

    location: str
    stats: Stats
    splits: dict[str, Total]
    resumed: bool


@dataclass(frozen=True)
class ExportOptions:
    """`shards` is None for a file a clip."""

    keep: str | None
    shares: Shares | None
    layout: str
    shards: ShardFormat | None
    manifests: Mapping[str, ManifestFormat]
    seed: int
    shard_bytes: float

    @classmethod
    def checked(
        cls,
        keep: str | None,
        split: str | Mapping[str, float] | None,
        layout: str,
        manifests: Sequence[str],
        seed: int,
        shard_size: float,
        registry: Registry,
    ) -> "ExportOptions":
        """The arguments of `Corpus.export`, unless they are wrong."""
        condition_or_all(keep)
        shards = _shard_format(layout)
        formats = {kind.lower(): find_format(ManifestFormat, kind, registry) for kind in manifests}
        if shards and formats:
            raise UsageError(f"--manifest is for --layout files; {layout} shards hold the columns")
        if not shard_size > 0:
            raise UsageError(f"--shard-size must be above 0 MB, not {shard_size:g}")
        shares = None if split is None else as_shares(split)
        return cls(keep, shares, layout, shards, formats, seed, shard_size * 1e6)

    def fingerprint(self, *content: object) -> str:
        """Equal for exports that can finish one another."""
        own = [self.seed, self.shard_bytes] if self.shards else sorted(self.manifests)
        text = json.dumps([self.keep, self.shares, self.layout, own, content], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def export(
    folder: Path,
    out: str | os.PathLike[str],
    *,
    registry: Registry,
    dropped: Mapping[tuple[str, str], float],
    made_by: Mapping[str, str],
    step_columns: Callable[[str], Mapping[str, Mapping[str, Any]]],
    keep: str | None = None,
    split: str | Mapping[str, float] | None = None,
    layout: str = "files",
    manifests: str | Sequence[str] = (),
    seed: int = 0,
    shard_size: float = 500,
    progress: Bar | None = None,
) -> Exported:
    kinds = [manifests] if isinstance(manifests, str) else list(manifests)
    options = ExportOptions.checked(keep, split, layout, kinds, seed, shard_size, registry)
    recipe = public_recipe(folder / RECIPE)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="smd-")))
        destination = stack.enter_context(open_destination(out, scratch))
        journal = Journal.read(destination)
        database = stack.enter_context(open_database(folder / MANIFEST))
        stats, selection, schema = _select(dropped, database, options)
        splits = _divide(selection, options.shares, folder)
        journal.begin(options.fingerprint(schema.shapes, selection.digest()))

        job = ExportJob(folder, journal, scratch, stats.total, progress)
        if options.shards:
            parts = selection.shuffled(options.seed)
            write_shards(job, parts, options.shards, schema, options.shard_bytes)
        else:
            reserved = frozenset(all_formats(ManifestFormat, registry))
            for name, lines in selection.in_order():
                below = f"{name}/" if options.shares else ""
                write_files(job, lines, below, options.manifests, reserved)

        header = _header(options, list(splits), schema, journal)
        splits = splits if options.shares else {}
        destination.wait()
        if destination.size(CARD) is None:  # the user may have added to it
            text = card(header, stats, splits, recipe, layout=options.layout, seed=options.seed)
            destination.write(CARD, text.encode())
    return Exported(destination.location, stats, splits, journal.is_resumed)


def _select(
    dropped: Mapping[tuple[str, str], float], database: Database, options: ExportOptions
) -> tuple[Stats, Selection, Schema]:
    """All that is needed of the manifest."""
    condition = condition_or_all(options.keep)
    names = [*OWN_SHAPES, *database.added_columns()] if options.shards else []
    schema = Schema(database.shapes(names))
    with condition.blamed():
        stats = summarise(database, dropped, options.keep)
        selection = Selection(database, condition)
    if not stats.total.clips:
        cause = "no clip passes --keep" if stats.rejected else "the corpus has no clips"
        raise InputError(f"there is nothing to export: {cause}")
    if id := selection.unsafe_id():
        raise InputError(f"{MANIFEST}: the id {id!r} is not within A-Za-z0-9_-")
    return stats, selection, schema


def _header(
    options: ExportOptions, splits: Sequence[str], schema: Schema, journal: Journal
) -> dict[str, Any]:
    """What the card tells Hugging Face."""
    if not options.shards:
        is_loadable = options.shares and "audiofolder" in options.manifests
        return data_files({name: f"{name}/**" for name in splits}) if is_loadable else {}
    header = data_files({name: f"{name}/*{options.shards.suffix}" for name in splits})
    if options.layout == "webdataset":
        header |= webdataset_features(schema.shapes, journal.suffixes)
    return header


def _shard_format(layout: str) -> ShardFormat | None:
    if layout == "webdataset":
        from smd_core.export.webdataset_shard import WEBDATASET

        return WEBDATASET
    if layout == "parquet":
        try:
            from smd_core.export.parquet_shard import PARQUET
        except ImportError:
            raise UsageError("Parquet needs pyarrow: pip install 'smd-core[parquet]'") from None
        return PARQUET
    if layout != "files":
        raise UsageError(unknown("layout", layout, LAYOUTS))
    return None


def _divide(selection: Selection, shares: Shares | None, folder: Path) -> dict[str, Total]:
    """Split the clips, and return the figures of each split that has any."""
    seconds = selection.seconds()
    if shares is None:
        return selection.divide(dict.fromkeys(seconds, _UNSPLIT))
    totals = selection.divide(split_recordings(seconds, shares, folder))
    hours = sum(total.hours for total in totals.values()) or 1
    missed = []
    for name, wanted in shares.items():
        share = totals[name].hours / hours if name in totals else 0
        if abs(share - wanted) > min(wanted / 2, 0.1):
            missed.append(f"{name} has {share:.1%} of the hours, not {wanted:.1%}")
    if missed:
        cause = "a recording is never parted or moved to another split"
        warnings.warn(f"{cause}, so {'; '.join(missed)}", SmdWarning, stacklevel=1)
    return {name: totals[name] for name in shares if name in totals}
