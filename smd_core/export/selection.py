"""The clips that an export holds, each in its split, in any order and in flat memory."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any

from pydantic_core import from_json

from smd_core.query.condition import Condition
from smd_core.query.database import ROW, Database, identifier
from smd_core.query.figures import Total
from smd_core.query.stats import TOTAL

Row = dict[str, Any]
StepColumns = Callable[[str], Mapping[str, Mapping[str, Any]]]

UNSPLIT = "train"  # what Hugging Face calls a dataset's only split
# Clips that must be encoded are shuffled, and resumed, a part at a time. A part has about:
PART_SAMPLES = 2**33  # 150 hours of one channel at 16 kHz
PART_CLIPS = 50_000


def parse_row(line: str) -> Row:
    """A row of a manifest, with NaN and infinities as None, since JSON cannot hold them."""
    try:
        row: Row = from_json(line, allow_inf_nan=False)  # three times as fast as `json`
    except ValueError:
        row = json.loads(line, parse_constant=lambda _: None)
    return row


class Selection:
    """A copy of the manifest in the table `candidates`, so that the corpus may change meanwhile.

    Clips that fail the condition are there too, without their rows, as they may link splits.
    `column` is a further one to split by.
    """

    def __init__(self, database: Database, condition: Condition, column: str | None) -> None:
        self._database = database
        names = ["id", "recording", "speaker", "start", "end", "duration", "path", "frames"]
        shapes = condition.shapes(database, *names, "channels", column or "id")
        database.all(
            f"""CREATE TABLE candidates AS SELECT {condition.sql} AS kept,
                CASE WHEN {condition.sql} THEN {ROW} END AS line, id, recording, speaker,
                (duration * 1000)::BIGINT AS ms, greatest((start * 1000)::BIGINT, 0) AS first,
                greatest(("end" * 1000)::BIGINT, greatest((start * 1000)::BIGINT, 0) + 1) AS last,
                frames * channels AS samples, path IS NULL AS is_in_source,
                NULL::VARCHAR AS sound,
                {identifier(column) if column else "NULL"}::VARCHAR AS value
            FROM {database.whole_rows(shapes)}"""
        )

    def is_empty(self) -> bool:
        return not self._database.all("SELECT 1 FROM candidates WHERE kept LIMIT 1")

    def rows(self) -> Iterator[Row]:
        query = "SELECT line FROM candidates WHERE kept"
        return (parse_row(line) for (line,) in self._database.rows(query))

    def find_shared_sounds(self, step_columns: StepColumns) -> None:
        """Fill the column `sound`, which is equal for all clips that share any sound."""
        groups = ((id, row.get("sound_group")) for id, row in step_columns("repeats").items())
        shared = (pair for pair in groups if pair[1] is not None)
        self._database.load("sounds", {"id": "VARCHAR", "name": "VARCHAR"}, shared)
        self._database.all(
            "UPDATE candidates SET sound = name FROM sounds WHERE candidates.id = sounds.id"
        )

    def settle(self, *, is_split: bool) -> dict[str, Total]:
        """Fix which clips are exported, and return the figures of each split that has any."""
        rows = f"SELECT *, '{UNSPLIT}' AS split FROM candidates WHERE kept"
        if is_split:
            rows = "FROM candidates JOIN sides ON candidates.rowid = n WHERE split IS NOT NULL"
        self._database.all(f"CREATE VIEW exported AS {rows}")
        query = f"SELECT split, {TOTAL} FROM exported GROUP BY ALL"
        return {split: Total.of(*figures) for split, *figures in self._database.rows(query)}

    def without_left_out(self, condition: Condition, reason: str) -> Condition:
        """The condition, with a term that the clips which are in no split fail for `reason`."""
        [(count,)] = self._database.all(
            "CREATE TABLE left_out AS SELECT id FROM candidates JOIN sides ON candidates.rowid = n "
            "WHERE split IS NULL"
        )
        return condition.and_also(reason, "id NOT IN (FROM left_out)", "id") if count else condition

    def parted(self, column: str) -> int | None:
        """How many of a column's values are in several splits, or None if it has no values."""
        [(count,)] = self._database.all(
            f"""SELECT count_if(is_parted) FROM (SELECT min(split) != max(split) AS is_parted
                FROM exported WHERE {column} IS NOT NULL GROUP BY {column})"""
        )
        return None if count is None else int(count)

    def recordings(self) -> set[str]:
        return {name for (name,) in self._database.rows("SELECT DISTINCT recording FROM exported")}

    def digest(self) -> str:
        """Changes with any row and its split, but not with the rows' order."""
        query = "SELECT bit_xor(md5_number(split || line)), count(*) FROM exported"
        return str(self._database.all(query))

    def in_order(self, split: str) -> Iterator[Row]:
        """A split's rows, by recording and time."""
        query = "SELECT line FROM exported WHERE split = ? ORDER BY id"
        return (parse_row(line) for (line,) in self._database.rows(query, split))

    def shuffled(self, seed: int, *, encodes_all: bool) -> Iterator[tuple[str, int, Iterator[Row]]]:
        """Each part's split, number and shuffled rows. A part has whole recordings."""
        counts = {
            split: math.ceil(max((samples or 0) / PART_SAMPLES, clips / PART_CLIPS)) or 1
            for split, samples, clips in self._database.rows(
                "SELECT split, sum(samples) FILTER ($1 OR is_in_source), "
                "count(*) FILTER ($1 OR is_in_source) FROM exported GROUP BY split",
                encodes_all,
            )
        }
        count = " ".join(f"WHEN '{split}' THEN {count}" for split, count in counts.items())
        query = (
            f"SELECT split, md5_number_lower($1 || recording) % CASE split {count} END AS part, "
            "line FROM exported ORDER BY split, part, md5_number($1 || id)"
        )
        for key, rows in groupby(self._database.rows(query, f"{seed} "), lambda row: row[:2]):
            yield key[0], key[1], (parse_row(row[2]) for row in rows)
