"""A table that has been read: its cells by column, and where each row came from."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from annotation.errors import Problem, did_you_mean, raise_problems
from annotation.files.fileset import normalize_nfc
from annotation.files.tables.numbers import DecimalMark, decimal_mark, parse_number
from annotation.scale import plain_number

TRUE = frozenset({"true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero"})
FALSE = frozenset({"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"})
UNSTATED = frozenset({"", "na", "n/a", "nan", "null", "none"})


def column_name(header: str) -> str:
    """ "Sample ID" as sample_id."""
    return re.sub(r"\s+", "_", normalize_nfc(header).strip().lower())


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return normalize_nfc(cell.strip())
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(plain_number(cell))
    return "" if cell is None else str(cell)


@dataclass
class Table:
    """The typed readers add to `problems` and go on, so that one run reports everything."""

    origin: str
    columns: dict[str, list[Any]]  # text from CSV; JSON, xlsx and Parquet keep their types
    headers: dict[str, str]  # each column's name as the file spells it
    lines: list[int]
    unit: str = "line"
    usual_mark: DecimalMark | None = None  # what the file's format suggests for "1,234"
    notes: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def place(self, row: int, column: str = "") -> str:
        return f"{self.origin}, {self.unit} {self.lines[row]}" + (f", {column}" if column else "")

    def report(self, row: int, column: str, message: str) -> None:
        self.problems.append(Problem(self.place(row, column), message))

    def require(self, *columns: str, way_out: str = "") -> None:
        """Stop unless the columns exist. `{column}` in `way_out` is the missing one."""
        present = ", ".join(list(self.headers.values())[:30])
        others = [name for name in self.columns if name not in columns]
        raise_problems(
            [
                Problem(
                    self.origin,
                    f"has no column '{column}' (it has {present}).{did_you_mean(column, others)} "
                    f"{way_out.format(column=column)}".rstrip(),
                )
                for column in columns
                if column not in self.columns
            ]
        )

    def records(self) -> Iterator[dict[str, Any]]:
        for cells in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, cells, strict=True))

    def texts(self, column: str) -> list[str]:
        """Trimmed text, empty where the cell is: `007` stays `007`, and `NA` stays `NA`."""
        return [cell_text(cell) for cell in self.columns[column]]

    def numbers(self, column: str) -> list[float | None]:
        """None where a value is missing, or is reported as a problem."""
        cells = self.columns[column]
        mark = decimal_mark({cell for cell in cells if isinstance(cell, str)}) or self.usual_mark
        parsed: dict[str, float | None] = {}
        numbers: list[float | None] = []
        for row, cell in enumerate(cells):
            if type(cell) is float and math.isfinite(cell):
                numbers.append(cell)
                continue
            text = cell if isinstance(cell, str) else cell_text(cell)
            if text not in parsed:
                try:
                    parsed[text] = parse_number(text, mark)
                except ValueError as error:
                    self.report(row, column, f"'{text[:60]}' {error}")
            numbers.append(parsed.get(text))
        return numbers

    def booleans(self, column: str) -> list[bool | None]:
        answers: list[bool | None] = []
        for row, text in enumerate(self.texts(column)):
            word = text.lower()
            if word not in TRUE and word not in FALSE and word not in UNSTATED:
                self.report(row, column, f"'{text[:60]}' is neither true nor false.")
            answers.append(True if word in TRUE else False if word in FALSE else None)
        return answers
