"""The one tolerant table reader, and the writer whose files are safe to open in a spreadsheet."""

from annotation.files.tables.read import parse_grid, parse_table, read_table
from annotation.files.tables.table import Table, column_name
from annotation.files.tables.write import csv_bytes, write_csv, write_table

__all__ = [
    "Table",
    "column_name",
    "csv_bytes",
    "parse_grid",
    "parse_table",
    "read_table",
    "write_csv",
    "write_table",
]
