"""Reading a table in any format. The content decides which, since extensions often lie."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from annotation.errors import InputError, Problem
from annotation.files.fileset import MAX_ZIP_RATIO, read_file
from annotation.files.tables.formulas import unguard
from annotation.files.tables.grid import (
    HEADER_SEARCH_ROWS,
    NumberedRow,
    canonical_name,
    header_fit,
    table_from_grid,
)
from annotation.files.tables.packed import load_pyarrow, parquet_batches, parse_workbook
from annotation.files.tables.room import Room, check_columns
from annotation.files.tables.table import Table
from annotation.files.tables.text import decode_text, json_values

MAX_CELL_CHARACTERS = 1_000_000
SEPARATORS = ",;\t|"


def read_table(path: Path, expected: Collection[str] = ()) -> Table:
    return parse_table(read_file(path), str(path), expected)


def parse_table(content: bytes, origin: str, expected: Collection[str] = ()) -> Table:
    """`expected` holds the columns that the caller knows; they mark out the header."""
    if content.startswith(b"PK\x03\x04"):
        return _without_nul(parse_workbook(content, origin, expected))
    if content.startswith(b"PAR1"):
        return _without_nul(_parse_parquet(content, origin, expected))
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(Problem(origin, "is an old or locked workbook. Save it as xlsx or CSV."))
    text, notes = decode_text(content, origin)
    if re.match(r'\s*(\[\s*)?(\{\s*["}]|\]\s*$)', text) or origin.endswith((".json", ".jsonl")):
        table = _parse_json(text, origin, expected)
    else:
        table = _parse_delimited(text, origin, expected)
    table.notes[:0] = notes
    return table


def _without_nul(table: Table) -> Table:
    """Text files are refused for one as they are decoded. PostgreSQL cannot store it."""
    for name, cells in table.columns.items():
        if "\0" in name:
            raise InputError(Problem(table.origin, f"the column {name!a} holds a NUL. Rename it."))
        for row, cell in enumerate(cells):
            if type(cell) is str and "\0" in cell:
                raise InputError(Problem(table.place(row, name), "holds a NUL. Remove it."))
    return table


def _parse_delimited(text: str, origin: str, expected: Collection[str]) -> Table:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    start = text[:200_000]

    def fit(separator: str) -> tuple[int, int]:
        fits = [(0, 0)]
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(start, newline=""), delimiter=separator)
            for cells in islice(filter(any, rows), HEADER_SEARCH_ROWS):
                fits.append(header_fit(cells, expected))
        return max(fits) if max(fits)[0] else fits[:2][-1]

    separator = max(SEPARATORS, key=fit)
    rows = _delimited_rows(text, separator, origin)
    table = table_from_grid(rows, Room(origin, len(text)), expected, "line")
    if separator == ";" and any("," in (cell or "") for c in table.columns.values() for cell in c):
        table.usual_mark = ","
    return table


def _delimited_rows(text: str, separator: str, origin: str) -> Iterator[NumberedRow]:
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    guarded = "'" in text
    line = 1
    try:
        for cells in reader:
            yield line, [unguard(cell) for cell in cells] if guarded else cells
            line = reader.line_num + 1
    except csv.Error as error:
        message = 'has a quote that does not end its cell. Close it, or write an inner one as "".'
        if "field limit" in str(error):
            message = f"has an unclosed quote, or a cell over {MAX_CELL_CHARACTERS:,} characters."
        raise InputError(Problem(f"{origin}, line {line}", message)) from error


def _parse_json(text: str, origin: str, expected: Collection[str]) -> Table:
    values, room = list(json_values(text, origin)), Room(origin, len(text))
    if len(values) == 1 and (records := _records_within(values[0][1], expected)) is not None:
        return _from_records(enumerate(records, 1), room, expected, "record")
    return _from_records(values, room, expected, "line")


def _records_within(value: Any, expected: Collection[str]) -> Iterable[Any] | None:
    """A JSON document's rows: a list, a list under some key, or pandas' column by column."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    parts = list(value.values())
    if not any(canonical_name(key, expected) in expected for key in value):
        lists = [part for part in parts if isinstance(part, list) and part]
        if len(lists) == 1 and isinstance(lists[0][0], dict):
            return lists[0]
    if parts and all(isinstance(part, dict) for part in parts):
        indexes = dict.fromkeys(index for part in parts for index in part)
        return ({key: value[key].get(index) for key in value} for index in indexes)
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    return None


def _from_records(
    records: Iterable[tuple[int, Any]], room: Room, expected: Collection[str], unit: str
) -> Table:
    table = Table(room.origin, {}, {}, [], unit)
    names: dict[str, str] = {}
    for row, (line, record) in enumerate(records):
        table.lines.append(line)
        if not isinstance(record, dict):
            raise InputError(Problem(table.place(row), 'is not an object such as {"name": …}.'))
        for key, cell in record.items():
            if key not in names:
                check_columns(len(names) + 1, table.place(row))
                names[key] = canonical_name(key, expected)
                table.headers.setdefault(names[key], key.strip())
            column = table.columns.setdefault(names[key], [])
            if len(column) > row:
                raise InputError(Problem(table.place(row), f"has '{names[key]}' twice."))
            column.extend([None] * (row - len(column)))
            column.append(cell)
        room.check((row + 1) * len(table.columns))
    if not table.columns:
        raise InputError(Problem(room.origin, "is empty."))
    for column in table.columns.values():
        column.extend([None] * (len(table) - len(column)))
    return table


def _parse_parquet(content: bytes, origin: str, expected: Collection[str]) -> Table:
    pyarrow = load_pyarrow(origin)
    try:
        batches = parquet_batches(content, origin)
        records = (record for batch in batches for record in batch.to_pylist())
        room = Room(origin, MAX_ZIP_RATIO * len(content))
        return _from_records(enumerate(records, 1), room, expected, "row")
    except (pyarrow.ArrowException, OSError, OverflowError, ValueError) as error:
        raise InputError(Problem(origin, "is not a whole Parquet file.")) from error
