"""Which formula applies to a study, and its columns as categories or numbers."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.data import StudyData
from analysis.stats.mixed.design import Categories, Predictor
from annotation.errors import Problem, did_you_mean, raise_problems
from annotation.formula import Formula, Term, parse_formula
from annotation.tables.numbers import decimal_mark, parse_number
from annotation.tables.table import cell_text, column_name

DEFAULT_FIXED = ("relation", "visual_style")
DEFAULT_RANDOM = (("sample_id",), ("annotator",))
MOST_DEFAULT_LEVELS = 30
REFERENCES = {"relation": "match"}
BOOKKEEPING = frozenset({"rating", "excluded", "attention_check", "cluster"})
IDENTIFIER = re.compile(r"annotator|list|(.*[._])?id", re.IGNORECASE)
PADDED_NUMBER = re.compile(r"0\d")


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


def read_columns(
    data: StudyData, ratings: pd.DataFrame, formula: Formula
) -> Mapping[str, Categories]:
    """Each rating's value as text, with the code −1 where there is none."""
    return {name: _column(data, ratings, name) for name in formula.columns}


def as_predictor(name: str, column: Categories) -> Predictor:
    """Numbers, with NaN for gaps, if every value is one and the column is not an identifier."""
    if IDENTIFIER.fullmatch(name) or any(map(PADDED_NUMBER.match, column.levels)):
        return column
    mark = decimal_mark(column.levels)
    try:
        numbers = np.array([*(parse_number(level, mark) for level in column.levels), None], float)
    except ValueError:
        return column
    return column if np.isnan(numbers).all() else numbers[column.codes]


def _column(data: StudyData, ratings: pd.DataFrame, name: str) -> Categories:
    if name in ratings:
        codes, values = pd.factorize(ratings[name])
    else:
        codes, values = pd.factorize(data.stimuli[name])
        codes = codes[data.stimuli.index.get_indexer(ratings["sample_id"])]
    texts = [cell_text(value) for value in values.tolist()]
    levels = sorted(set(texts) - {""}, key=lambda text: (text != REFERENCES.get(name), text))
    place = {level: index for index, level in enumerate(levels)}
    recoded = np.array([*(place.get(text, -1) for text in texts), -1], dtype=np.intp)
    return Categories(recoded[codes], tuple(levels))


def _serves_by_default(data: StudyData, name: str) -> bool:
    """A label that most ratings lack would cost more data than it explains."""
    if name not in data.ratings and name not in data.stimuli:
        return False
    codes = _column(data, data.ratings, name).codes
    labelled = codes[codes >= 0]
    return 2 * len(labelled) > len(codes) and 1 < len(np.unique(labelled)) <= MOST_DEFAULT_LEVELS
