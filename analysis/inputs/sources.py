"""Files and DataFrames as tables, with their columns renamed or joined as the user asks."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from annotation.errors import InputError, Problem, did_you_mean, raise_problems
from annotation.files.tables import Table, column_name, read_table
from annotation.files.tables.grid import canonical_name
from annotation.importers.scores import SCORE_COLUMNS

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

STATUS = ("status", "excluded", "exclusion_reason", "retired", "simulated")
STIMULUS = ("prompt", "image_id", "attention_check", "hypothetical_score", "control_type")
COLUMNS = {
    "ratings": ("annotator", "sample_id", "rating", "rt_ms", "prompt_id", *STIMULUS, *STATUS),
    "rankings": ("annotator", "group_id", "member", "rank", "prompt", "prompt_id", *STATUS),
    "marks": ("annotator", "sample_id", "x", "y", *STATUS),
    "metrics": SCORE_COLUMNS,
}
KNOWN = frozenset(name for names in COLUMNS.values() for name in names)
COLUMNS["votes"] = (
    *("model_a", "model_b", "winner", "annotator", "judge", "prompt", "prompt_id", "question"),
    *("sample_id_a", "sample_id_b", "attention_check", *STATUS),
)
# A column that means something under its own name is copied; any other is renamed.
COPIED = frozenset({"sample_id", "prompt", "prompt_id", "image_id"})
LABELLED = ("ratings", "rankings", "votes")  # these take columns of any name


class Sources:
    """Opens tables under one set of `--column` rules, and knows which rules found no use."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.rules = {column_name(name): parts.split("+") for name, parts in columns.items()}
        self.unused = set(self.rules)
        self.seen: dict[str, None] = {}
        self.paths: list[Path] = []

    def open(self, source: TableSource, kind: str) -> Table:
        named = [column_name(part) for parts in self.rules.values() for part in parts]
        expected = (*COLUMNS[kind], *named)
        if isinstance(source, pd.DataFrame):
            table = _frame_table(source, kind, expected)
        else:
            self.paths.append(Path(source).expanduser())
            table = read_table(self.paths[-1], expected)
        self.seen |= dict.fromkeys(table.columns)
        self._rename(table, kind, expected)
        return table

    def check_rules_used(self) -> None:
        problems = []
        for name in sorted(self.unused):
            parts = [column_name(part) for part in self.rules[name]]
            absent = next((part for part in parts if part not in self.seen), parts[0])
            message = f"no table that takes '{name}' has a column '{absent}'."
            hint = did_you_mean(absent, set(self.seen) - {absent})
            columns = f" The columns are {', '.join(list(self.seen)[:30])}."
            problems.append(Problem(f"--column {name}", message + (hint or columns)))
        raise_problems(problems)

    def _rename(self, table: Table, kind: str, expected: Collection[str]) -> None:
        made: dict[str, list[str]] = {}
        spent: set[str] = set()
        for name, spelled in self.rules.items():
            parts = [canonical_name(part, expected) for part in spelled]
            fits = name in COLUMNS[kind] or (kind in LABELLED and name not in KNOWN)
            if not fits or any(part not in table for part in parts):
                continue
            self.unused.discard(name)
            rows = zip(*(table.texts(part) for part in parts), strict=True)
            made[name] = ["_".join(cells) if all(cells) else "" for cells in rows]
            if len(parts) == 1 or kind == "metrics":  # or a numeric id would pass for a metric
                spent |= set(parts) - COPIED
        for name in spent:
            del table.columns[name], table.headers[name]
        table.columns |= made
        table.headers |= {name: name for name in made}


def _frame_table(frame: pd.DataFrame, kind: str, expected: Collection[str]) -> Table:
    """Messages count a DataFrame's rows from 0, as `iloc` does."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    flat = frame.reset_index(level=levels) if levels else frame
    table = Table(kind, {}, {}, list(range(len(flat))), "row")
    for header, cells in flat.items():
        name = canonical_name(str(header), expected)
        if name in table:
            raise InputError(Problem(kind, f"has two columns named '{name}'. Rename one."))
        table.headers[name] = str(header).strip()
        if kind != "votes" or cells.hasnans:  # their reader takes a whole column, which is faster
            cells = cells.astype(object).where(cells.notna(), None).tolist()
        table.columns[name] = cells
    return table
