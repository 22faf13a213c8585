"""Rows of cells, from CSV or a sheet, to a table: finding the header and dropping the padding."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from annotation.errors import InputError, Problem, raise_problems
from annotation.files.tables.room import MAX_COLUMNS, Room, check_columns
from annotation.files.tables.table import Table, cell_text, column_name

HEADER_SEARCH_ROWS = 50

NumberedRow = tuple[int, Sequence[Any]]


def letters_of(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def canonical_name(header: str, expected: Collection[str]) -> str:
    """`SampleID` and `sample-id` are the expected `sample_id` too."""
    name = column_name(header)
    if name in expected:
        return name
    return next((known for known in expected if letters_of(known) == letters_of(name)), name)


def header_fit(cells: Sequence[Any], expected: Collection[str]) -> tuple[int, int]:
    """Higher for a likelier header: its expected names, then how many cells it fills."""
    filled = [text for cell in cells[:MAX_COLUMNS] if (text := cell_text(cell))]
    known = {letters_of(name) for name in expected} & {letters_of(text) for text in filled}
    return len(known), len(filled)


def table_from_grid(
    rows: Iterator[NumberedRow], room: Room, expected: Collection[str], unit: str
) -> Table:
    origin = room.origin
    filled = ((line, cells) for line, cells in rows if _has_content(cells))
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    if not top:
        raise InputError(Problem(origin, "is empty."))
    header_at = max(range(len(top)), key=lambda index: header_fit(top[index][1], expected))
    header_line, header = top[header_at]
    headers = _name_columns(header, f"{origin}, {unit} {header_line}", expected)
    table = Table(origin, {}, {}, [], unit)
    if header_at:
        table.notes.append(Problem(origin, f"the header was found at {unit} {header_line}."))
    columns = _collect(table, chain(top[header_at + 1 :], filled), header, room)
    for index, (name, spelling) in headers.items():
        table.columns[name], table.headers[name] = columns[index], spelling
    return table


def _has_content(cells: Sequence[Any]) -> bool:
    return any(cell.strip() if isinstance(cell, str) else cell is not None for cell in cells)


def _name_columns(
    header: Sequence[Any], place: str, expected: Collection[str]
) -> dict[int, tuple[str, str]]:
    """A column with no name is a row index that pandas or R wrote, or padding, and is dropped."""
    spellings = {index: text for index, cell in enumerate(header) if (text := cell_text(cell))}
    check_columns(max(spellings, default=0) + 1, place)
    named: dict[str, int] = {}
    for index, spelling in spellings.items():
        name = canonical_name(spelling, expected)
        if named.setdefault(name, index) != index:
            message = f"columns {named[name] + 1} and {index + 1} are both '{name}'. Rename one."
            raise InputError(Problem(place, message))
    return {index: (name, spellings[index]) for name, index in named.items()}


def _collect(
    table: Table, rows: Iterable[NumberedRow], header: Sequence[Any], room: Room
) -> list[list[Any]]:
    width = max(index for index, cell in enumerate(header) if cell_text(cell)) + 1
    columns: list[list[Any]] = [[] for _ in range(width)]
    problems = []
    # A million rows repeat few values, so sharing them saves most of the memory.
    shared: dict[str, str] = {}
    for line, cells in rows:
        if cells == header:  # files that were joined end to end
            continue
        if _has_content(cells[width:]):
            message = (
                f"has {len(cells)} cells where the header has {width}. "
                "Put quotes around text or numbers that hold the separator."
            )
            problems.append(Problem(f"{table.origin}, {table.unit} {line}", message))
        table.lines.append(line)
        room.check(len(table.lines) * width)
        for column, cell in zip(columns, chain(cells, [None] * (width - len(cells))), strict=False):
            column.append(shared.setdefault(cell, cell) if type(cell) is str else cell)
    raise_problems(problems)
    return columns
