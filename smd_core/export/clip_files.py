"""An export with a file for each clip. Each split is laid out as a corpus is."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from smd_core.clips.clip import Clip
from smd_core.clips.paths import MANIFEST, label_folder
from smd_core.errors import blame
from smd_core.export.export_job import ExportJob
from smd_core.export.pieces import DECODED_SUFFIX, decoded_clips, stored
from smd_core.export.public_row import public
from smd_core.export.selection import Row, parse_row
from smd_core.formats import ManifestFormat

Item = TypeVar("Item")

# Some manifests hold absolute paths. For a URL they are written as if below this folder, which is
# then taken out, so that they work from the top of a downloaded copy.
_NOWHERE = Path("/smd-export-root").resolve()


def write_files(
    job: ExportJob,
    lines: Iterable[str],
    below: str,
    formats: Mapping[str, ManifestFormat],
    reserved: frozenset[str],
) -> None:
    """Write one split's clips and then its manifests. `below` is "" or "SPLIT/".

    `reserved` are the names that no label's folder may have.
    """
    journal, destination, corpus = job.journal, job.journal.destination, job.corpus
    manifest = job.scratch / MANIFEST

    with manifest.open("w", encoding="utf-8", newline="\n") as listed:

        def place(row: Row, suffix: str) -> str:
            path = f"{label_folder(row['label'], reserved)}/{row['id']}{suffix}"
            listed.write(json.dumps({"id": row["id"], "path": path} | public(row)) + "\n")
            return below + path

        for _, rows in groupby(map(parse_row, job.counted(lines)), lambda row: row["recording"]):
            names, to_decode = {}, []
            for row in rows:
                if row.get("path") is not None:
                    piece = stored(row, corpus)
                    name = place(row, piece.suffix)
                    destination.copy(name, piece, unless_there=journal.is_resumed)
                else:
                    name = names[row["id"]] = place(row, DECODED_SUFFIX)
                    if not (journal.is_resumed and destination.size(name)):
                        to_decode.append(row)
            for id, data in decoded_clips(to_decode, corpus) if to_decode else ():
                destination.write(names[id], data)

    def save(name: str, texts: Iterable[str]) -> None:
        if not (journal.is_resumed and destination.size(below + name)):
            with destination.file(below + name) as path, path.open("wb") as file:
                file.writelines(text.encode(errors="surrogateescape") for text in texts)

    folder = (destination.folder or _NOWHERE) / below
    for kind, format in formats.items():
        for name, texts in _blamed(kind, format.write(_Listed(manifest, folder), folder)):
            save(name, (text.replace(f"{_NOWHERE}/", "") for text in _blamed(kind, texts)))
    with manifest.open(encoding="utf-8") as file:
        save(MANIFEST, file)


def _blamed(kind: str, items: Iterable[Item]) -> Iterator[Item]:
    with blame(f"the {kind} manifest"):
        yield from items


@dataclass(frozen=True)
class _Listed:
    """A manifest's clips, which may be iterated again."""

    manifest: Path
    folder: Path

    def __iter__(self) -> Iterator[Clip]:
        with self.manifest.open("rb") as lines:
            yield from (Clip.from_row(json.loads(line), self.folder) for line in lines)
