"""What `smd_layouts` returns: a way to arrange an export's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from smd_core.export.export_job import ExportJob


@dataclass(frozen=True)
class Layout:
    """`write(job)` writes the files, and may return keys for the header of the dataset card.
    The first line of its docstring describes the files in the card.

    needs: columns without which a clip is left out.
    audio_format, mono, bits: what the audio must be, if the layout is particular about that.
    uint64: whether whole numbers from 2^63 stay numbers. Otherwise their column is text, since
        `datasets` can load them only from Parquet shards.
    takes_manifests: whether `--manifest` is allowed; `job.write_clips` then writes them.
    """

    write: Callable[[ExportJob], Mapping[str, Any] | None]
    needs: Sequence[str] = ()
    audio_format: str | None = None
    mono: bool = False
    bits: int | None = None
    uint64: bool = False
    takes_manifests: bool = False
