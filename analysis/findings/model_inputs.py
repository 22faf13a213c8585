"""A formula and ratings as the arrays that the mixed models take, less what cannot be estimated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.data import StudyData
from analysis.findings.model_columns import cells_of, gaps, read_column
from analysis.report.phrases import listed
from analysis.stats.mixed.design import Categories, Design, Predictor, build_design, count_columns
from analysis.stats.mixed.fit import Codes, Floats, TooLargeError, UnfittableError
from annotation.config.formula import Formula, Term
from annotation.errors import InputError, Problem

MAX_COEFFICIENTS = 300
MAX_DESIGN_CELLS = 40_000_000  # ratings times parameters


@dataclass(frozen=True)
class ModelInputs:
    formula: Formula  # the terms that remain
    ratings: Floats
    design: Design
    groups: Mapping[str, Codes]
    references: Mapping[str, str]  # of the categorical predictors
    stimuli: int
    annotators: int
    notes: tuple[str, ...]


def model_inputs(data: StudyData, rows: pd.DataFrame, formula: Formula) -> ModelInputs:
    notes: list[str] = []
    rows, predictors = _complete_cases(data, rows, formula, notes)
    fixed = _varying_terms(formula.fixed, predictors, notes)
    width = _checked_width(fixed, predictors)
    if len(rows) * (width + len(formula.random) + rows["rating"].nunique()) > MAX_DESIGN_CELLS:
        raise TooLargeError
    design = build_design(fixed, predictors, len(rows))
    if design.aliased:
        notes.append(
            f"The models leave out {listed(design.aliased)} as aliased: no ratings tell them from "
            "the earlier terms, whose coefficients take in their effects."
        )

    groups: dict[Term, Codes] = {}
    for term in formula.random:
        codes = np.zeros(len(rows), dtype=np.intp)
        for name in term:
            inner, levels = pd.factorize(cells_of(predictors[name]))
            codes = pd.factorize(codes * len(levels) + inner)[0]
        if flaw := _flaw(codes, groups, design):
            notes.append(f"The random intercept for {':'.join(term)} was left out: {flaw}.")
        else:
            groups[term] = codes
    return ModelInputs(
        formula=Formula(fixed, tuple(groups)),
        ratings=rows["rating"].to_numpy(float),
        design=design,
        groups={":".join(term): codes for term, codes in groups.items()},
        references={
            name: values.levels[0]
            for name in Formula(fixed).columns
            if isinstance(values := predictors[name], Categories)
        },
        stimuli=rows["sample_id"].nunique(),
        annotators=rows["annotator"].nunique(),
        notes=tuple(notes),
    )


def check_width(data: StudyData, formula: Formula) -> None:
    """Refuse a formula with too many coefficients, without building them."""
    predictors = _complete_cases(data, data.ratings, formula, [])[1]
    _checked_width(_varying_terms(formula.fixed, predictors, []), predictors)


def _complete_cases(
    data: StudyData, rows: pd.DataFrame, formula: Formula, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, Predictor]]:
    """The ratings that have a value in every column of the formula, and those values."""
    columns = {name: read_column(data, rows, name) for name in formula.columns}
    complete, lacking = np.ones(len(rows), dtype=bool), []
    for name, column in columns.items():
        if (missing := gaps(column)).any():
            complete &= ~missing
            lacking.append(f"{name} ({missing.sum():,})")
    if not complete.any():
        raise UnfittableError(f"every rating lacks a value, in {listed(lacking)}")
    if lacking:
        notes.append(
            f"The models leave out {(~complete).sum():,} of {len(rows):,} ratings for a missing "
            f"value in {listed(lacking)}."
        )
    return rows[complete], {name: _subset(column, complete) for name, column in columns.items()}


def _subset(values: Predictor, rows: NDArray[np.bool_]) -> Predictor:
    if not isinstance(values, Categories):
        return values[rows]
    used, codes = np.unique(values.codes[rows], return_inverse=True)
    return Categories(codes, tuple(values.levels[index] for index in used))


def _varying_terms(
    terms: tuple[Term, ...], predictors: Mapping[str, Predictor], notes: list[str]
) -> tuple[Term, ...]:
    constant = [name for name in Formula(terms).columns if np.ptp(cells_of(predictors[name])) == 0]
    notes += [f"{name} was left out: it has one value throughout." for name in constant]
    reduced = (tuple(name for name in term if name not in constant) for term in terms)
    return tuple(sorted(dict.fromkeys(filter(None, reduced)), key=len))


def _checked_width(terms: tuple[Term, ...], predictors: Mapping[str, Predictor]) -> int:
    width = count_columns(terms, predictors)
    if width > MAX_COEFFICIENTS:
        columns = {name: predictors[name] for name in Formula(terms).columns}
        levels = {n: len(v.levels) for n, v in columns.items() if isinstance(v, Categories)}
        name = max(levels, key=lambda name: levels[name])
        message = (
            f"it would have {width:,} coefficients, and the most is {MAX_COEFFICIENTS}. Cross "
            f"fewer columns, or make {name}, with its {levels[name]:,} levels, a random "
            f"intercept: (1|{name})."
        )
        raise InputError(Problem("model", message))
    return width


def _flaw(codes: Codes, earlier: Mapping[Term, Codes], design: Design) -> str | None:
    if codes.max() == 0:
        return "it has only one level"
    if codes.max() + 1 == len(codes):
        return "each of its levels has just one rating"
    for term, other in earlier.items():
        if np.array_equal(codes, other):  # both are numbered in order of appearance
            return f"it groups the ratings just as {':'.join(term)} does"
    if design.determines(codes):
        return "the fixed effects already give each of its levels a mean of its own"
    return None
