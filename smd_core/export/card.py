"""The dataset card: a README.md that people read, and that tells Hugging Face what to load."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from smd_core.errors import InputError
from smd_core.export.public_row import last_name
from smd_core.query.shapes import Shape, scalar_type
from smd_core.query.stats import Loss, Stats, Total
from smd_core.query.stats_text import totals_table
from smd_core.remote.url import is_url

CARD = "README.md"

_DTYPES = {"BIGINT": "int64", "DOUBLE": "float64", "BOOLEAN": "bool", "VARCHAR": "string"}
_PATH_KEYS = ("pipeline", "extends", "spans", "speakers")
_SECRET_KEY = re.compile(r"(?i)(token|password|secret|credentials?|auth|(^|_|api)key)$")
_HIDDEN = "…"
_LAYOUTS = {
    "files": "Each clip is a file. `manifest.jsonl` has a row for each, with its `path`.",
    "webdataset": "The shards are WebDataset tar files, shuffled with the seed {seed}. "
    "Each clip is an audio file and a JSON file with its columns.",
    "parquet": "The shards are Parquet files, shuffled with the seed {seed}. "
    "The column `audio` holds each clip's file.",
}


def card(
    header: Mapping[str, Any],
    stats: Stats,
    splits: Mapping[str, Total],
    recipe: Mapping[str, Any] | None,
    *,
    layout: str,
    seed: int,
) -> str:
    total = stats.total
    parts = [
        f"---\n{_dump({'tags': ['audio', 'smd'], **header})}---",
        "# Audio clips",
        f"Hours: {total.hours:,.3f}. Clips: {total.clips:,}. Recordings: {total.recordings:,}. "
        "They were cut and exported with smd.",
        _LAYOUTS[layout].format(seed=seed) + " `start` and `end` are seconds in `source`.",
    ]
    if splits:
        table = "\n".join(totals_table("split", list(splits.items())))
        parts += ["## Splits", "No recording is in two splits.", _fenced("text", table)]
    parts += ["## Statistics", _fenced("text", str(_public_stats(stats)))]
    if recipe:
        parts += ["## Recipe", _fenced("yaml", _dump(recipe))]
    return "\n\n".join(parts) + "\n"


def data_files(patterns: Mapping[str, str]) -> dict[str, Any]:
    """The header that says which files make each split."""
    files = [{"split": split, "path": pattern} for split, pattern in patterns.items()]
    return {"configs": [{"config_name": "default", "data_files": files}]}


def webdataset_features(shapes: dict[str, Shape], suffixes: Iterable[str]) -> dict[str, Any]:
    """The header with the columns' types, which `datasets` would guess from five clips."""
    features = [
        *({"name": suffix.lstrip("."), "dtype": "audio"} for suffix in sorted(suffixes)),
        {"name": "json", **_feature(shapes)},
        *({"name": name, "dtype": "string"} for name in ("__key__", "__url__")),
    ]
    return {"dataset_info": {"features": features}}


def public_recipe(path: Path) -> dict[str, Any] | None:
    """A corpus's recipe without folders and credentials, or None if it has none."""
    try:
        recipe = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        for group in recipe.get("earlier") or ():
            group["recordings"] = len(group["recordings"])  # some of them may not be exported
    except FileNotFoundError:
        return None
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise InputError(f"{path} is not a recipe as smd writes it") from None
    return dict(_public(recipe))


def _public(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _public(inner, str(name)) for name, inner in value.items()}
    if isinstance(value, list):
        return [_public(inner, key) for inner in value]
    if not isinstance(value, str):
        return value
    if _SECRET_KEY.search(key):
        return _HIDDEN
    if key in _PATH_KEYS or is_url(value) or re.match(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]", value):
        return last_name(value)
    return _without_paths(value)


def _without_paths(condition: str) -> str:
    """A condition without the quoted texts that have a slash."""
    return re.sub(
        r"'[^']*'",
        lambda text: f"'{_HIDDEN}'" if re.search(r"[/\\]", text[0]) else text[0],
        condition,
    )


def _public_stats(stats: Stats) -> Stats:
    def public(losses: list[Loss]) -> list[Loss]:
        return [replace(loss, reason=_without_paths(loss.reason)) for loss in losses]

    keep = stats.keep and _without_paths(stats.keep)
    return replace(stats, keep=keep, dropped=public(stats.dropped), rejected=public(stats.rejected))


def _feature(shape: Shape) -> dict[str, Any]:
    if isinstance(shape, list):
        return {"list": _feature(shape[0])}
    if isinstance(shape, dict):
        return {"struct": [{"name": name, **_feature(inner)} for name, inner in shape.items()]}
    return {"dtype": _DTYPES[scalar_type(shape)]}


def _dump(plain: object) -> str:
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=100)


def _fenced(kind: str, text: str) -> str:
    """A block that no label or condition in it can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{kind}\n{text.rstrip()}\n{fence}"
