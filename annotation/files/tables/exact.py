"""Reading back what `write_csv` wrote. Nothing is guessed, whatever the cells hold."""

import csv
import io

from annotation.errors import InputError, Problem
from annotation.files.tables.formulas import unguard
from annotation.files.tables.table import Table

MAX_CELL_CHARACTERS = 2**30  # a painted region may be longer than any cell that users bring


def parse_export(content: bytes, origin: str) -> Table:
    """UTF-8 and commas, with the header on the first line and every row as long as it."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    rows: list[list[str]] = []
    lines, line = [], 1
    try:
        reader = csv.reader(io.StringIO(content.decode(), newline=""), strict=True)
        for cells in reader:
            if rows and len(cells) != len(rows[0]):
                raise ValueError("a row of another length")
            rows.append(cells)
            lines.append(line)
            line = reader.line_num + 1
        header, *body = rows
    except (ValueError, csv.Error) as error:
        message = "is not as studyapp wrote it. Export it again."
        raise InputError(Problem(f"{origin}, line {line}", message)) from error
    names = [unguard(name) for name in header]
    columns = zip(*body, strict=True) if body else [() for _ in names]
    cells_of = [list(map(unguard, own) if "'" in "".join(own) else own) for own in columns]
    return Table(origin, dict(zip(names, cells_of, strict=True)), {n: n for n in names}, lines[1:])
