"""Users' tables of columns, as people, scripts and spreadsheets save them."""

from smd_core.tables.reading import TEXT_COLUMNS, read_table

__all__ = ["TEXT_COLUMNS", "read_table"]
