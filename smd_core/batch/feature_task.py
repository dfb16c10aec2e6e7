"""The task of `smd features`: each recording's rows in one file, written in flat memory."""

import csv
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from smd_core.api import Features, stream_features
from smd_core.batch.folder_task import FolderTask
from smd_core.batch.job import Job


@dataclass(frozen=True, kw_only=True)
class FeatureTask(FolderTask):
    format: str

    def settings(self) -> object:
        return self.format

    def write(self, job: Job) -> None:
        reading = self.reading(job, self.channel, self.track)
        parts = stream_features(job.source(), self.model, **reading)
        first = next(parts)
        write = {"npz": _write_npz, "csv": _write_csv}[self.format]
        write(job.outputs.add(f"{job.name}.features.{self.format}"), first, chain([first], parts))


def _write_csv(path: Path, first: Features, parts: Iterator[Features]) -> None:
    exact = "%.9g" if first.rows.dtype == np.float32 else "%.17g"
    formats = ["%.6f", "%.6f", *[exact] * len(first.columns)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(["start", "end", *first.columns])
        for part in parts:
            np.savetxt(file, np.hstack([part.times, part.rows]), formats, ",")


def _write_npz(path: Path, first: Features, parts: Iterator[Features]) -> None:
    """Write an .npz file. Rows go to a temporary file first, as the header needs their count."""
    with TemporaryFile(dir=path.parent) as rows, TemporaryFile(dir=path.parent) as times:
        count = 0
        for part in parts:
            rows.write(part.rows.astype(first.rows.dtype, copy=False).tobytes())
            times.write(part.times.tobytes())
            count += len(part.rows)
        with ZipFile(path, "w") as archive:  # a bare ZipInfo has a fixed date
            for name, values, like in ("rows", rows, first.rows), ("times", times, first.times):
                with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    shape = (count, like.shape[1])
                    header = {"descr": like.dtype.str, "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(member, header)
                    values.seek(0)
                    shutil.copyfileobj(values, member)
            with archive.open(ZipInfo("columns.npy"), "w") as member:
                np.save(member, np.array(first.columns))
