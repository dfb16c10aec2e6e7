"""A step's database in its cache folder. If the folder is damaged, the step starts it afresh."""

import shutil
import sqlite3
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import smd_core as smd

Result = TypeVar("Result")


class DamagedCache(Exception):
    """A file in the folder is not as the step left it."""


def with_database(path: Path, tables: str, work: Callable[[sqlite3.Connection], Result]) -> Result:
    """Do `work` with the database at `path`, which has `tables`."""

    def attempt() -> Result:
        try:
            with closing(sqlite3.connect(path)) as database:
                database.executescript(tables)
                return work(database)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedCache(error) from error
            raise

    try:
        return attempt()
    except DamagedCache as error:
        warnings.warn(f"{path.parent}: {error}, so the clips are read again", smd.SmdWarning, 1)
        shutil.rmtree(path.parent)
        path.parent.mkdir()
        return attempt()
