"""The clips that an export holds, each in its split, in any order and in flat memory."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from smd_core.query.condition import Condition
from smd_core.query.database import ROW, Database
from smd_core.query.stats import TOTAL, Total

Row = dict[str, Any]

# Clips that lie in their sources are decoded and shuffled a part at a time. A part has about:
PART_SAMPLES = 2**33  # 150 hours of one channel at 16 kHz
PART_CLIPS = 50_000

parse_row = json.JSONDecoder(parse_constant=lambda _: None).decode  # NaN is not JSON


class Selection:
    """The rows that pass a condition, copied so that the corpus may change meanwhile."""

    def __init__(self, database: Database, condition: Condition) -> None:
        self._database = database
        columns = ("id", "recording", "speaker", "duration", "path", "frames", "channels")
        database.all(
            f"""CREATE TABLE kept AS SELECT {ROW}, id, recording, speaker,
                (duration * 1000)::BIGINT AS ms,
                CASE WHEN path IS NULL THEN frames * channels END AS samples_to_decode
            FROM {database.whole_rows(condition.shapes(database, *columns))}
            WHERE {condition.sql}"""
        )

    def seconds(self) -> dict[str, float]:
        """The seconds of each recording."""
        return dict(self._database.rows("SELECT recording, sum(ms) / 1000 FROM kept GROUP BY ALL"))

    def unsafe_id(self) -> str | None:
        """An id that could not be a file's name, which only an edited manifest has."""
        query = "SELECT min(id) FROM kept WHERE NOT regexp_full_match(id, '[A-Za-z0-9_-]+')"
        [(id,)] = self._database.all(query)
        return None if id is None else str(id)

    def divide(self, sides: Mapping[str, str]) -> dict[str, Total]:
        """Put each recording into its split, and return the splits' figures."""
        self._database.all(
            "CREATE TABLE sides AS SELECT pair[1] AS recording, pair[2] AS split "
            "FROM unnest(?::JSON::VARCHAR[][]) AS pairs(pair)",
            json.dumps(list(sides.items())),
        )
        query = f"SELECT split, {TOTAL} FROM kept JOIN sides USING (recording) GROUP BY ALL"
        return {split: Total.of(*figures) for split, *figures in self._database.rows(query)}

    def digest(self) -> str:
        """Changes with any row and its split, but not with the rows' order."""
        value = f"md5_number(split || {ROW})"
        query = f"SELECT bit_xor({value}), count(*) FROM kept JOIN sides USING (recording)"
        return str(self._database.all(query))

    def in_order(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Each split with its rows as JSON, by recording and time."""
        query = f"SELECT split, {ROW} FROM kept JOIN sides USING (recording) ORDER BY split, id"
        for split, rows in groupby(self._database.rows(query), lambda row: row[0]):
            yield split, (row[1] for row in rows)

    def shuffled(self, seed: int) -> Iterator[tuple[str, int, Iterator[str]]]:
        """Each part's split, number and shuffled rows as JSON. A part has whole recordings."""
        counts = {
            split: math.ceil(max((samples or 0) / PART_SAMPLES, clips / PART_CLIPS)) or 1
            for split, samples, clips in self._database.rows(
                "SELECT split, sum(samples_to_decode), count(samples_to_decode) "
                "FROM kept JOIN sides USING (recording) GROUP BY ALL"
            )
        }
        count = " ".join(f"WHEN '{split}' THEN {count}" for split, count in counts.items())
        query = (
            f"SELECT split, md5_number_lower($1 || recording) % CASE split {count} END AS part, "
            f"{ROW} FROM kept JOIN sides USING (recording) "
            "ORDER BY split, part, md5_number($1 || id)"
        )
        for key, rows in groupby(self._database.rows(query, f"{seed} "), lambda row: row[:2]):
            yield key[0], key[1], (row[2] for row in rows)
