"""Which formula applies to a study, and its columns as categories or numbers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.data import StudyData
from analysis.stats.mixed.design import Categories, Predictor
from analysis.stats.mixed.fit import Codes, Floats
from annotation.config.formula import Formula, Term, parse_formula
from annotation.errors import Problem, did_you_mean, raise_problems
from annotation.files.tables.table import cell_text, column_name

DEFAULT_FIXED = ("relation", "visual_style")
DEFAULT_RANDOM = (("sample_id",), ("annotator",))
MAX_DEFAULT_LEVELS = 30
REFERENCES = {"relation": "match"}
BOOKKEEPING = frozenset({"rating", "excluded", "attention_check", "cluster"})
NUMBERED_NAMES = frozenset({"list"})  # numbers that name, rather than measure


def study_formula(data: StudyData) -> Formula:
    """The plan's, with its names spelt as the data spell them; else the default."""
    if data.plan.model is None:
        fixed = [name for name in DEFAULT_FIXED if _serves_by_default(data, name)]
        return Formula(tuple((name,) for name in fixed), DEFAULT_RANDOM)
    formula = parse_formula(data.plan.model)
    columns = [c for c in (*data.ratings, *data.stimuli) if c not in BOOKKEEPING]
    spelling = {column_name(column): column for column in columns} | {c: c for c in columns}
    found = {name: spelling.get(name, spelling.get(column_name(name))) for name in formula.columns}
    choices = f" The columns are {', '.join(sorted(set(columns))[:40])}."
    raise_problems(
        [
            Problem(
                "model", f"there is no column '{name}'.{did_you_mean(name, columns) or choices}"
            )
            for name, column in found.items()
            if column is None
        ]
    )

    def respelt(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(tuple(str(found[name]) for name in term) for term in terms)

    return parse_formula(str(Formula(respelt(formula.fixed), respelt(formula.random))))


def read_column(data: StudyData, ratings: pd.DataFrame, name: str) -> Predictor:
    """Each rating's value. A gap is NaN among numbers, and the code −1 among categories."""
    if name in ratings:
        cells, rows = ratings[name], np.arange(len(ratings))
    else:
        cells, rows = data.stimuli[name], data.stimuli.index.get_indexer(ratings["sample_id"])
    if cells.dtype.kind in "iuf" and name not in NUMBERED_NAMES:
        return cells.to_numpy(float)[rows]
    codes, values = pd.factorize(cells)
    texts = [cell_text(value) for value in values.tolist()]
    levels = sorted(set(texts), key=lambda text: (text != REFERENCES.get(name), text))
    place = {level: index for index, level in enumerate(levels)}
    recoded = np.array([*(place[text] for text in texts), -1])
    return Categories(recoded[codes[rows]], tuple(levels))


def gaps(column: Predictor) -> NDArray[np.bool_]:
    return column.codes < 0 if isinstance(column, Categories) else np.isnan(column)


def cells_of(column: Predictor) -> Codes | Floats:
    return column.codes if isinstance(column, Categories) else column


def _serves_by_default(data: StudyData, name: str) -> bool:
    """A label that most ratings lack would cost more data than it explains."""
    if name not in data.ratings and name not in data.stimuli:
        return False
    column = read_column(data, data.ratings, name)
    levels = len(np.unique(cells_of(column)[~gaps(column)]))
    return gaps(column).mean() < 0.5 and 1 < levels <= MAX_DEFAULT_LEVELS
