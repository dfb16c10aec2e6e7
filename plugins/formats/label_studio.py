"""Label Studio's exports of audio regions.

JSON has an object for each task, with its `data` and `annotations`. JSON-MIN has one for each
annotation, in which the task's data stand beside a list of regions for each labelling tag.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import smd_core as smd

from .cells import UNNAMED, Row, to_spans

Object = dict[str, Any]

# The file's name in /data/upload/1/0a1b2c3d-show.wav, /data/local-files/?d=a/show.wav or a URL.
_FILE_NAME = re.compile(r"([^/=?]+\.[a-zA-Z]\w{1,3})(?:\?|$)")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class Task(NamedTuple):
    """A recording's file name, and the regions of each of its annotations."""

    recording: str
    annotations: list[list[Object]]


def read(document: object, path: Path) -> list[smd.Span] | None:
    """The spans, or None if `document` is no export from Label Studio."""
    objects = _objects(document if isinstance(document, list) else [document])
    tasks = list(map(_task, objects))
    if not any(regions for task in tasks for regions in task.annotations):
        return None
    annotations = [regions for task in _own(tasks, path) for regions in task.annotations]
    versions = {tuple(sorted(to_spans(_rows(regions), path))) for regions in annotations}
    if not versions:
        raise smd.InputError(f"{path}: its task has no annotation; submit one and export again")
    if len(versions) > 1:
        raise smd.InputError(
            f"{path}: it holds {len(versions)} different annotations of one recording; "
            "delete all but one, or mark one as ground truth and export as JSON"
        )
    return list(versions.pop())


def _task(item: Object) -> Task:
    if not isinstance(item.get("data"), dict):
        regions = [region for value in item.values() for region in _regions(value)]
        return Task(_file_name(item), [regions] if regions or item.get("annotation_id") else [])
    submitted = [one for one in _objects(item.get("annotations")) if not one.get("was_cancelled")]
    chosen = [one for one in submitted if one.get("ground_truth")] or submitted
    values = ([result.get("value") for result in _objects(one.get("result"))] for one in chosen)
    return Task(_file_name(item["data"]), list(map(_regions, values)))


def _objects(value: object) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _regions(values: object) -> list[Object]:
    """The labelled audio regions among `values`. Those with "text" mark a text, not audio."""
    return [
        value
        for value in _objects(values)
        if "start" in value and isinstance(value.get("labels"), list) and "text" not in value
    ]


def _file_name(data: Object) -> str:
    texts = (value for value in (data.get("audio"), *data.values()) if isinstance(value, str))
    names = (found[1] for text in texts if (found := _FILE_NAME.search(text)))
    return PurePosixPath(unquote(next(names, ""))).name


def _own(tasks: list[Task], path: Path) -> list[Task]:
    """From the export of a whole project, the tasks of the recording that `path` is named after."""
    names = sorted({task.recording for task in tasks})
    if len(names) == 1:
        return tasks
    # Uploading replaces spaces, drops punctuation and adds a prefix.
    uploaded = re.sub(r"[^-\w.]", "", path.stem.strip().replace(" ", "_"))
    for wanted in (path.stem, uploaded):
        if own := [task for task in tasks if wanted in _spellings(task.recording)]:
            return own
    raise smd.InputError(
        f"{path}: it holds {len(names)} recordings, such as {names[0]!r} and {names[1]!r}; "
        "give each a copy of this file under its own name"
    )


def _spellings(name: str) -> set[str]:
    names = {name, _UPLOAD_PREFIX.sub("", name)}
    return names | {PurePosixPath(one).stem for one in names}


def _rows(regions: list[Object]) -> Iterator[Row]:
    for number, region in enumerate(regions, 1):
        times = {name: str(region.get(name, "")) for name in ("start", "end")}
        for label in region["labels"] or [UNNAMED]:
            yield Row(f"region {number}", {**times, "label": str(label)})
