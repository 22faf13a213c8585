"""What tables of answers share: ids, repeated rows, and the columns that say which rows count.

A frame made here is indexed by its table's row, so that a later check can still name the line.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.inputs.options import Repeats
from annotation.errors import MAX_SHOWN, Problem, counted
from annotation.files.tables import Table

FINISHED = {
    **dict.fromkeys(("finished", "complete", "completed"), True),
    **dict.fromkeys(("unfinished", "incomplete", "withdrawn"), False),
}


def read_rows(table: Table, ids: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    """The named columns and the status columns; `finished` and `excluded` are NaN if unstated."""
    table.require(*ids, *numbers, way_out="Name the one that holds it: --column {column}=NAME.")
    rows = pd.DataFrame({column: texts(table, column) for column in ids})
    for column in ids:
        report_rows(table, rows.index[rows[column] == ""], column, "is empty. Fill it in.")
    for column in numbers:
        rows[column] = np.array(table.numbers(column), dtype=float)
    return rows.join(read_status(table))


def read_status(table: Table, *other_flags: str) -> pd.DataFrame:
    columns = {
        "finished": _finished(table) if "status" in table else np.nan,
        "excluded": flags(table, "excluded").astype(float) if "excluded" in table else np.nan,
        "exclusion_reason": texts(table, "exclusion_reason") if "exclusion_reason" in table else "",
    }
    marked = {name: flags(table, name) for name in ("retired", "simulated", *other_flags)}
    return pd.DataFrame(columns | marked)


def texts(table: Table, column: str) -> pd.Series:
    return pd.Series(table.texts(column) if column in table else [""] * len(table), dtype=str)


def flags(table: Table, column: str) -> np.ndarray:
    """False where the cell, or the whole column, is missing."""
    if column not in table:
        return np.zeros(len(table), dtype=bool)
    return np.array([bool(flag) for flag in table.booleans(column)], dtype=bool)


def report_rows(table: Table, rows: pd.Index, column: str, message: str) -> None:
    """One problem for a fault that many rows share, at the first of them."""
    if len(rows):
        more = f" ({counted(len(rows) - 1, 'later row')} too.)" if len(rows) > 1 else ""
        table.report(rows[0], column, message + more)


def settle_repeats(
    rows: pd.DataFrame, keys: Sequence[str], table: Table, repeats: Repeats
) -> pd.DataFrame:
    """`keys` starts with the annotator. The rows come back in the file's order."""
    repeated = rows.duplicated(list(keys), keep=repeats or "first")
    if repeated.any() and repeats:
        message = f"{counted(repeated.sum(), 'repeated row')} left out; the {repeats} one counts."
        table.notes.append(Problem(table.origin, message))
    elif repeated.any():
        row = repeated.idxmax()
        annotator, *answered = key = rows.loc[row, list(keys)]
        first = (rows[list(keys)] == key).all(axis=1).idxmax()
        message = (
            f"'{annotator}' already answered '{' / '.join(answered)}' at {table.unit} "
            f"{table.lines[first]}. Say which counts with --repeats first or --repeats last."
        )
        report_rows(table, rows.index[repeated], keys[-1], message)
    return rows[~repeated]


def note_unknown(table: Table, unknown: pd.Series, what: str) -> None:
    """`unknown` holds the id of each row that is left out."""
    if len(unknown):
        examples = ", ".join(f"'{name}'" for name in sorted(set(unknown))[:3])
        message = (
            f"{counted(len(unknown), 'row')} left out, for {counted(unknown.nunique(), 'id')} "
            f"that {what}, such as {examples}."
        )
        table.notes.append(Problem(table.origin, message))


def _finished(table: Table) -> pd.Series:
    words = texts(table, "status").str.lower()
    finished = words.map(FINISHED).astype(float)
    for word in words[finished.isna()].unique()[:MAX_SHOWN]:
        message = (
            f"'{word[:60]}' is neither finished nor unfinished. Write one of those or, if the "
            "column means something else, rename it: --column my_status=status."
        )
        report_rows(table, words.index[words == word], "status", message)
    return finished
