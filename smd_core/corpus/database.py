"""DuckDB, set up to read one manifest and nothing else."""

import glob
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from smd_core.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A column's type in the notation of `json_structure`: a name, [element] or {field: type}.
Shape = str | list[Any] | dict[str, Any]

_MAX_THREADS = 4  # each one holds its own read buffers
_MEMORY_LIMIT = "500MB"  # larger results spill to a temporary folder


def connect(readable: Sequence[str] = (), **settings: Any) -> "DuckDBPyConnection":
    """An in-memory database that can open only the `readable` files and cannot be set otherwise."""
    import duckdb

    no_extensions = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={"threads": 1, **no_extensions, **settings})
    connection.execute("SET allowed_paths = ?", [list(readable)]).fetchall()
    connection.execute("SET enable_progress_bar = false").fetchall()
    connection.execute("SET enable_external_access = false").fetchall()
    connection.execute("SET lock_configuration = true").fetchall()
    return connection


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def complaint(error: Exception) -> str:
    """The first line of a DuckDB error, without its class."""
    return str(error).splitlines()[0].split("Error: ", 1)[-1]


def sql_type(shape: Shape) -> str:
    """The type to read a column as. One that mixes kinds of values is read as text."""
    if isinstance(shape, list):
        return f"{sql_type(shape[0])}[]"
    if isinstance(shape, dict):
        return "JSON"
    return {"UBIGINT": "BIGINT", "HUGEINT": "BIGINT", "JSON": "VARCHAR", "NULL": "VARCHAR"}.get(
        shape, shape
    )


def select_list(shapes: Mapping[str, Shape]) -> str:
    """The columns as a query sees them: NaN is NULL, and an empty column compares with anything."""
    forms = {"NULL": "NULL", "DOUBLE": "nullif({}, 'NaN')"}
    return ", ".join(
        f"{forms.get(str(shape), '{}').format(identifier(name))} AS {identifier(name)}"
        for name, shape in shapes.items()
    )


def shapes_of(connection: "DuckDBPyConnection", rows: str) -> dict[str, Shape]:
    """The type of each column of a JSON array of rows."""
    [(structure,)] = connection.execute("SELECT json_structure(?)", [rows]).fetchall()
    [shapes] = json.loads(structure)
    return shapes if isinstance(shapes, dict) else {}


class Database:
    """Queries over a manifest, which is read anew by each of them."""

    def __init__(self, connection: "DuckDBPyConnection", pattern: str) -> None:
        self.connection = connection
        self._arguments = f"{literal(pattern)}, hive_partitioning = false"

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        result = self.connection.execute(query)
        while batch := result.fetchmany(4096):
            yield from batch

    def names(self) -> list[str]:
        """Every column that any row has."""
        query = f"SELECT DISTINCT json_keys(json) FROM read_ndjson_objects({self._arguments})"
        return sorted({name for (keys,) in self.rows(query) for name in keys})

    def shapes(self, names: Iterable[str]) -> dict[str, Shape]:
        """The types of these columns, judged by every row."""
        names = list(names)
        if not names:
            return {}
        columns = [identifier(name) for name in names]
        examples = self.rows(
            f"SELECT {', '.join(f'any_value({column})' for column in columns)} "
            f"FROM {self._read(dict.fromkeys(names, 'JSON'))} "
            f"GROUP BY {', '.join(f'json_structure({column})' for column in columns)}"
        )
        rows = [
            {name: json.loads(value or "null") for name, value in zip(names, row, strict=True)}
            for row in examples
        ]
        return dict.fromkeys(names, "NULL") | shapes_of(self.connection, json.dumps(rows))

    def table(self, shapes: Mapping[str, Shape]) -> str:
        """These columns of the manifest, as the SQL to put after FROM."""
        types = {name: sql_type(shape) for name, shape in shapes.items()}
        return f"(SELECT {select_list(shapes)} FROM {self._read(types)})"

    def _read(self, types: Mapping[str, str]) -> str:
        columns = ", ".join(f"{literal(name)}: {literal(type)}" for name, type in types.items())
        return f"read_ndjson({self._arguments}, columns = {{{columns}}})"


@contextmanager
def open_database(manifest: Path) -> Iterator[Database]:
    import duckdb

    from smd_core.batch.cores import all_cores

    path = str(manifest.resolve())
    pattern = glob.escape(path)  # DuckDB takes every path for a pattern
    with TemporaryDirectory(prefix="smd-") as spill:
        threads = min(all_cores(), _MAX_THREADS)
        with connect(
            [path, pattern], threads=threads, memory_limit=_MEMORY_LIMIT, temp_directory=spill
        ) as connection:
            try:
                yield Database(connection, pattern)
            except duckdb.Error as error:
                raise InputError(f"cannot read {manifest}: {complaint(error)}") from error
