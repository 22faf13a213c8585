"""A formula and ratings as the arrays that the mixed models take, less what cannot be estimated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.data import StudyData
from analysis.findings.model_columns import as_predictor, read_columns
from analysis.report.phrases import listed
from analysis.stats.mixed.design import Categories, Design, Predictor, build_design, count_columns
from analysis.stats.mixed.fit import Codes, Floats, TooLargeError, UnfittableError
from annotation.errors import InputError, Problem, counted
from annotation.formula import Formula, Term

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
    columns = read_columns(data, rows, formula)
    complete, predictors = _complete_cases(formula, columns, len(rows), notes)
    rows = rows[complete]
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
        for column in (columns[name] for name in term):
            codes = pd.factorize(codes * len(column.levels) + column.codes[complete])[0]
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
    columns = read_columns(data, data.ratings, formula)
    predictors = _complete_cases(formula, columns, len(data.ratings), [])[1]
    _checked_width(_varying_terms(formula.fixed, predictors, []), predictors)


def _complete_cases(
    formula: Formula, columns: Mapping[str, Categories], size: int, notes: list[str]
) -> tuple[NDArray[np.bool_], dict[str, Predictor]]:
    """Which ratings have every column, and the predictors for those."""
    predictors = {n: as_predictor(n, columns[n]) for n in Formula(formula.fixed).columns}
    complete, lacking = np.ones(size, dtype=bool), []
    for name, values in {**columns, **predictors}.items():
        missing = values.codes < 0 if isinstance(values, Categories) else np.isnan(values)
        if missing.any():
            complete &= ~missing
            lacking.append(f"{name} ({missing.sum():,})")
    if not complete.any():
        raise UnfittableError(f"every rating lacks a value, in {listed(lacking)}")
    if lacking:
        left_out = counted(size - int(complete.sum()), "rating")
        notes.append(f"The models leave out {left_out} of {size:,} that lack {listed(lacking)}.")
    return complete, {name: _subset(values, complete) for name, values in predictors.items()}


def _subset(values: Predictor, rows: NDArray[np.bool_]) -> Predictor:
    if not isinstance(values, Categories):
        return values[rows]
    used, codes = np.unique(values.codes[rows], return_inverse=True)
    return Categories(codes, tuple(values.levels[index] for index in used))


def _varying_terms(
    terms: tuple[Term, ...], predictors: Mapping[str, Predictor], notes: list[str]
) -> tuple[Term, ...]:
    constant = [
        name
        for name, values in predictors.items()
        if np.ptp(values.codes if isinstance(values, Categories) else values) == 0
    ]
    notes += [f"{name} was left out: it has one value throughout." for name in constant]
    reduced = (tuple(name for name in term if name not in constant) for term in terms)
    return tuple(sorted(dict.fromkeys(filter(None, reduced)), key=len))


def _checked_width(terms: tuple[Term, ...], predictors: Mapping[str, Predictor]) -> int:
    width = count_columns(terms, predictors)
    if width > MAX_COEFFICIENTS:
        levels = {n: len(v.levels) for n, v in predictors.items() if isinstance(v, Categories)}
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
