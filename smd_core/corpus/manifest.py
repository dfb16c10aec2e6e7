"""A corpus's manifests, which are made anew from the ledger after every run."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smd_core.batch.ledger import Ledger, Origin, Outputs, Record
from smd_core.corpus.clip import OWN_COLUMNS, Clip
from smd_core.errors import InputError, SmdWarning
from smd_core.formats import ManifestFormat, all_formats
from smd_core.registry import Registry

MANIFEST = "manifest.jsonl"
_KIND = "manifests"


def rows(ledger: Ledger, names: Iterable[str]) -> Iterator[dict[str, Any]]:
    """A row for each clip of these recordings that is there."""
    for name in names:
        record = ledger.read(name)
        if record and not record.replaces:
            for clip in record.details["clips"]:
                if ledger.has(record, clip["path"]):
                    clip |= {"source": record.origin.source, "recording": name}
                    yield {key: clip.get(key) for key in OWN_COLUMNS}


def refuse_edited_manifests(folder: Path) -> None:
    """An edited manifest is kept, so the clips that it describes must stay as they are."""
    if edited := ", ".join(map(str, Ledger(folder, _KIND).edited())):
        raise InputError(
            f"this run would replace clips that are listed in a manifest you edited: {edited}; "
            "write to another folder, or move that file away and it will be made anew"
        )


def write_manifests(
    clips: Ledger, kinds: Sequence[str], registry: Registry, staging: Path
) -> list[str]:
    """Write manifest.jsonl, those of `kinds` and those that earlier runs wrote; return failures."""
    names = [origin.name for origin in sorted(clips.origins(), key=lambda o: (o.source, o.name))]
    if not names:
        return []
    ledger = Ledger(clips.folder, _KIND)
    wanted = {*kinds, *(origin.name for origin in ledger.origins())}
    failures = []

    def commit(name: str, outputs: Outputs) -> None:
        try:
            for note in ledger.commit(Record(Origin(name)), outputs, as_one=True).notes:
                warnings.warn(note, SmdWarning, stacklevel=1)
        except InputError as error:
            failures.append(str(error))

    with Outputs(staging) as own:
        own.write(MANIFEST, (json.dumps(row) + "\n" for row in rows(clips, names)))
        for kind, format in all_formats(ManifestFormat, registry).items():
            if kind in wanted:
                with Outputs(staging) as outputs:
                    for path, lines in format.write(
                        _Rows(own.files[MANIFEST], clips.folder), clips.folder
                    ):
                        outputs.write(path, lines)
                    commit(kind, outputs)
        commit(MANIFEST, own)
    return failures


@dataclass(frozen=True)
class _Rows:
    path: Path
    folder: Path

    def __iter__(self) -> Iterator[Clip]:
        with self.path.open(encoding="utf-8") as file:
            yield from (Clip.from_row(json.loads(line), self.folder) for line in file)
