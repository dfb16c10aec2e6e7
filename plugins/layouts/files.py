"""A file for each clip. Each split is laid out as a corpus is."""

from collections.abc import Mapping
from typing import Any

import smd_core as smd

from . import hub_metadata

_MANIFEST_FOLDERS = frozenset({"kaldi", "lhotse"})


def write(job: smd.ExportJob) -> dict[str, Any]:
    """Each clip is a file. `manifest.jsonl` has a row for each, with its `path`."""

    def folder_of(row: Mapping[str, Any]) -> str:
        if len(job.stats.labels) > smd.FILES_A_FOLDER:
            return "clips"
        return smd.label_folder(str(row.get("label") or ""), _MANIFEST_FOLDERS)

    for split in job.splits:
        hub_metadata.write(job, split, job.write_clips(split, folder_of))
    return hub_metadata.card_header(job)
