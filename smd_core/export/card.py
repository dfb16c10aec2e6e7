"""The dataset card: a README.md that people read, and that tells Hugging Face what to load."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from smd_core.clips.paths import RECIPE
from smd_core.display.text import printable
from smd_core.errors import InputError
from smd_core.export.privacy import public_options, public_stats
from smd_core.files import inside
from smd_core.query.figures import Stats, Total, totals_table

CARD = "README.md"


def card(
    header: Mapping[str, Any],
    layout: str,
    stats: Stats,
    splits: Mapping[str, Total],
    kept_apart: str,
    made_by: Mapping[str, str],
    recipe: Mapping[str, Any],
) -> str:
    """`layout` and `kept_apart` are sentences about the files and about the splits."""
    total = stats.total
    parts = [
        f"---\n{_dump({'tags': ['audio', 'smd'], **header})}---",
        "# Audio clips",
        f"Hours: {total.hours:,.3f}. Clips: {total.clips:,}. Recordings: {total.recordings:,}. "
        "They were cut and exported with smd.",
        f"{layout} `start` and `end` are seconds in `source`.",
    ]
    if splits:
        table = "\n".join(totals_table("split", list(splits.items())))
        parts += ["## Splits", _fenced("text", f"{kept_apart}\n\n{table}")]
    if made_by:
        makers = public_options({"makers": list(made_by.values())}, ())["makers"]
        lines = (printable(f"{c}: {maker}") for c, maker in zip(made_by, makers, strict=True))
        parts += ["## Machine-made columns", "A model or a step made these columns:"]
        parts.append(_fenced("text", "\n".join(lines)))
        if "text" in made_by:
            parts.append("The text is machine-made, so expect errors in it.")
    parts += ["## Statistics", _fenced("text", str(public_stats(stats)))]
    if recipe:
        parts += ["## Recipe", _fenced("yaml", _dump(public_options(recipe, stats.labels)))]
    return "\n\n".join(parts) + "\n"


def read_recipe(folder: Path) -> dict[str, Any]:
    """A corpus's recipe as plain data. It is empty if the corpus has none."""
    path = Path(inside(folder, RECIPE))
    try:
        return dict(yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except FileNotFoundError:
        return {}
    except (yaml.YAMLError, TypeError, ValueError):
        raise InputError(f"{path} is not a recipe as smd writes it") from None


def _dump(plain: object) -> str:
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=100)


def _fenced(kind: str, text: str) -> str:
    """A code block whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{kind}\n{text.rstrip()}\n{fence}"
