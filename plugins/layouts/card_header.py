"""The part of a dataset card's header that tells Hugging Face which files make each split."""

from collections.abc import Mapping
from typing import Any

import smd_core as smd


def shards(job: smd.ExportJob, suffix: str) -> dict[str, Any]:
    return data_files({split: [f"{split}/**/*{suffix}"] for split in job.splits})


def data_files(patterns: Mapping[str, list[str]]) -> dict[str, Any]:
    files = [{"split": split, "path": its_own} for split, its_own in patterns.items()]
    return {"configs": [{"config_name": "default", "data_files": files}]}
