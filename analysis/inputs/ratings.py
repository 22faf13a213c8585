"""Reading and checking the tables of ratings and of marks."""

import numpy as np
import pandas as pd

from analysis.inputs.options import Repeats
from analysis.inputs.rows import flags, note_unknown, read_rows, report_rows, settle_repeats, texts
from analysis.inputs.sources import STATUS
from annotation.design.model import Design
from annotation.errors import MAX_SHOWN, Problem, counted, raise_problems
from annotation.files.tables import Table
from annotation.scale import Scale

OWN_COLUMNS = ("annotator", "sample_id", "rating", "rt_ms", "attention_check", "hypothetical_score")
ROUNDING = 1e-6


def read_ratings(
    table: Table, scale: Scale, dataset: Design | None, repeats: Repeats
) -> tuple[pd.DataFrame, int]:
    """The rows that hold a rating, with the file's other columns as text, and how many do not."""
    rows = read_rows(table, ("annotator", "sample_id"), ("rating",))
    for column in ("rt_ms", "hypothetical_score"):
        rows[column] = np.array(table.numbers(column), dtype=float) if column in table else np.nan
    rows["attention_check"] = flags(table, "attention_check")
    off = rows.index[~rows["hypothetical_score"].fillna(1).between(1, 5)]
    report_rows(table, off, "hypothetical_score", "must be from 1 to 5, whatever the scale.")
    others = {
        f"label_{name}" if name in rows else name: texts(table, name)
        for name, cells in table.columns.items()
        if name not in (*OWN_COLUMNS, *STATUS) and {dict, list}.isdisjoint(map(type, cells))
    }
    rows = pd.concat([rows, pd.DataFrame(others, index=rows.index)], axis=1)
    empty = rows.index[rows["rating"].isna()]
    rows = rows.drop(empty)
    rows["rating"] = _on_scale(rows["rating"], scale, table)
    rows = settle_repeats(rows, ("annotator", "sample_id"), table, repeats)
    raise_problems(table.problems)
    if len(empty):
        message = f"{counted(len(empty), 'row')} without a rating left out, from this one on."
        table.notes.append(Problem(table.place(empty[0], "rating"), message))
    return (_in_dataset(rows, dataset, table) if dataset else rows), len(empty)


def read_marks(table: Table) -> pd.DataFrame:
    rows = read_rows(table, ("annotator", "sample_id"), ("x", "y"))
    if not table.problems:
        message = "must be from 0 to 1: a share of the image's {}, from its top left corner."
        for axis, side in (("x", "width"), ("y", "height")):
            report_rows(table, rows.index[~rows[axis].between(0, 1)], axis, message.format(side))
    raise_problems(table.problems)
    return rows


def _on_scale(ratings: pd.Series, scale: Scale, table: Table) -> pd.Series:
    """Exactly the scale's points, which a spreadsheet may have rounded."""
    points = np.array(scale.points, dtype=float)
    nearest = points[np.searchsorted((points[1:] + points[:-1]) / 2, ratings)]
    off = (ratings - nearest).abs() > ROUNDING * scale.span
    for value in ratings[off].unique()[:MAX_SHOWN]:
        message = (
            f"{value:g} is not on the scale {scale}. Correct it, or give the scale that was used, "
            "such as --scale 1-7 or --scale 0,0.5,1."
        )
        report_rows(table, ratings.index[ratings == value], "rating", message)
    return pd.Series(nearest, index=ratings.index)


def _in_dataset(rows: pd.DataFrame, dataset: Design, table: Table) -> pd.DataFrame:
    known = rows["sample_id"].isin(list(dataset.by_id))
    if len(rows) and not known.any():
        message = (
            f"'{rows['sample_id'].iloc[0]}' is not in the dataset, nor is any other id here; one "
            f"that is: '{dataset.stimuli[0].sample_id}'. Name the right column with "
            "--column sample_id=NAME, or give the dataset that was rated."
        )
        raise_problems([Problem(table.place(rows.index[0], "sample_id"), message)])
    note_unknown(table, rows.loc[~known, "sample_id"], "the dataset's study does not hold")
    return rows[known]
