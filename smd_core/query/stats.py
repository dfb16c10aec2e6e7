"""A corpus in figures: hours, clips and speakers by label, and the spread of each measure."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from smd_core.clips.clip import STORAGE_COLUMNS
from smd_core.errors import SmdWarning
from smd_core.query.condition import Condition, condition_or_all
from smd_core.query.database import Database, identifier, open_database
from smd_core.query.shapes import NUMBERS, OWN_SHAPES, Shape

_OWN_MEASURES = ("duration", "confidence", "level")
TOTAL = "sum(ms), count(*), count(DISTINCT recording), count(DISTINCT speaker)"  # for `Total.of`
_BINS = 10  # about this many


@dataclass(frozen=True)
class Total:
    """`speakers` counts the different values of the column `speaker`."""

    hours: float
    clips: int
    recordings: int
    speakers: int

    @classmethod
    def of(cls, milliseconds: int | None, *counts: int) -> "Total":
        return cls(_hours(milliseconds), *counts)


@dataclass(frozen=True)
class Loss:
    """Audio of one label that is left out for one reason. `clips` is None if it was never cut."""

    label: str
    reason: str
    hours: float
    clips: int | None = None


@dataclass(frozen=True)
class Bin:
    """The clips with `low <= value < high`. A measure's last bin includes `high`."""

    low: float
    high: float
    clips: int
    hours: float


@dataclass(frozen=True)
class Spread:
    """A measure over the clips that have it. `missing` counts the others."""

    min: float
    median: float
    max: float
    missing: int
    histogram: list[Bin]


@dataclass(frozen=True)
class Stats:
    """The figures of the clips that pass `keep`. `str()` gives them as tables.

    `dropped` is the audio that did not become clips. `rejected` are the clips that fail `keep`,
    each under the first term that it fails.
    """

    keep: str | None
    total: Total
    labels: dict[str, Total]
    dropped: list[Loss]
    rejected: list[Loss]
    measures: dict[str, Spread]

    def plain(self) -> dict[str, Any]:
        """The figures as dictionaries and lists, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        from smd_core.query.stats_text import lines

        return "\n".join(lines(self))


def corpus_stats(
    manifest: Path, dropped: Mapping[tuple[str, str], float], keep: str | None = None
) -> Stats:
    """The figures of a manifest. `dropped` gives seconds by label and reason."""
    condition = condition_or_all(keep)
    with open_database(manifest) as database, condition.blamed():
        return summarise(database, dropped, keep)


def summarise(
    database: Database, dropped: Mapping[tuple[str, str], float], keep: str | None
) -> Stats:
    condition = condition_or_all(keep)
    shapes = condition.shapes(database, "label", "recording", "speaker", *_OWN_MEASURES)
    names = _candidates(database, condition)
    _load(database, condition, shapes, names)
    totals = {
        label: Total.of(*figures)
        for label, *figures in database.rows(
            f"SELECT label, {TOTAL} FROM clips WHERE failed IS NULL "
            "GROUP BY ROLLUP (label) ORDER BY 2 DESC, 1"
        )
    }
    total = totals.pop(None)
    rejected = [
        Loss(label, list(condition.terms)[term], _hours(milliseconds), clips)
        for term, label, milliseconds, clips in database.rows(
            "SELECT failed, label, sum(ms), count(*) FROM clips WHERE failed IS NOT NULL "
            "GROUP BY ALL ORDER BY ALL"
        )
    ]
    spreads = {name: _spread(database, f"m{i}", total.clips) for i, name in enumerate(names)}
    database.all("DROP TABLE clips")
    return Stats(
        keep,
        total,
        totals,
        [Loss(*cause, seconds / 3600) for cause, seconds in sorted(dropped.items())],
        rejected,
        {name: spread for name, spread in spreads.items() if spread},
    )


def _hours(milliseconds: float | None) -> float:
    return (milliseconds or 0) / 3_600_000


def _candidates(database: Database, condition: Condition) -> list[str]:
    """The columns that may hold numbers."""
    names = list(_OWN_MEASURES)
    taken = {name.lower(): name for name in [*database.added_columns(), *OWN_SHAPES]}
    taken |= {name.lower(): name for name in condition.columns}
    for name in database.added_columns():
        if (twin := taken[name.lower()]) != name:
            message = f"the column {name!r} is not summed up, since SQL takes it for {twin!r}"
            warnings.warn(message, SmdWarning, stacklevel=1)
        elif name and name not in STORAGE_COLUMNS:
            names.append(name)
    return names


def _load(
    database: Database, condition: Condition, shapes: dict[str, Shape], names: Sequence[str]
) -> None:
    """Read the manifest into the table `clips`, with the numbers of `names` as m0, m1 and so on."""
    numbers = []
    for name in names:
        column, shape = identifier(name), shapes.setdefault(name, {})
        if isinstance(shape, dict):  # as JSON, text keeps its quotes and is no number
            numbers.append(f"TRY_CAST({column}::VARCHAR AS DOUBLE)")
        else:
            numbers.append(f"{column if shape in NUMBERS else 'NULL'}::DOUBLE")
    # Durations are added as whole numbers, so that a sum does not depend on the threads' order.
    database.all(
        f"""CREATE TABLE clips AS SELECT coalesce(label, '') AS label, hash(recording) AS recording,
            CASE WHEN speaker IS NOT NULL THEN hash(speaker) END AS speaker,
            (duration * 1000)::BIGINT AS ms, ({condition.failed_term})::SMALLINT AS failed,
            {", ".join(f"{number} AS m{i}" for i, number in enumerate(numbers))}
        FROM {database.table(shapes)}"""
    )


def _spread(database: Database, column: str, clips: int) -> Spread | None:
    values = f"(SELECT {column} AS x, ms FROM clips WHERE failed IS NULL AND isfinite({column}))"
    [(count, least, most, quantiles)] = database.all(
        f"SELECT count(*), min(x), max(x), quantile_disc(x, [0.01, 0.5, 0.99]) FROM {values}"
    )
    if not count:
        return None
    low, median, high = quantiles
    # Outliers go into the outer bins, unless nearly all clips have one value.
    inner = _round_numbers(low, high) if low < high else _round_numbers(least, most)
    edges = [least, *(edge for edge in inner if least < edge <= most), most]
    index = " + ".join(["0", *(f"(x >= '{edge!r}'::DOUBLE)::INT" for edge in edges[1:-1])])
    found = {
        i: (number, _hours(milliseconds))
        for i, number, milliseconds in database.rows(
            f"SELECT {index}, count(*), sum(ms) FROM {values} GROUP BY ALL"
        )
    }
    bins = [Bin(*ends, *found.get(i, (0, 0.0))) for i, ends in enumerate(pairwise(edges))]
    return Spread(least, median, most, clips - count, bins)


def _round_numbers(low: float, high: float) -> Iterator[float]:
    """The multiples of a round step from `low` to `high`."""
    if rough := high / _BINS - low / _BINS:
        power = math.floor(math.log10(rough))
        step = next(step for step in (1, 2, 5, 10) if step * 10.0**power >= rough)
        first, last = (value / step / 10.0**power for value in (low, high))
        for multiple in range(math.ceil(first), math.floor(last) + 1):
            yield float(f"{multiple * step}e{power}")
