"""Which labels move the ratings, allowing for who rated what: an ordinal and a linear model."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.data import Skipped, StudyData
from analysis.findings.model_columns import study_formula
from analysis.findings.model_inputs import ModelInputs, check_width, model_inputs
from analysis.findings.model_sample import fit_within_limits
from analysis.report.phrases import listed
from analysis.stats.mixed.design import Design, Part
from analysis.stats.mixed.fit import Codes, Fit, Floats, UnfittableError
from analysis.stats.mixed.linear import LinearFit, fit_linear
from analysis.stats.mixed.ordinal import OrdinalFit, fit_ordinal
from analysis.stats.multiplicity import benjamini_hochberg
from annotation.errors import counted

HUGE_VARIANCE = 100  # on the logit scale, where 3.29 is one rating's own
FEW_DEGREES = 20
FEW_ANNOTATORS = 30

F = TypeVar("F", bound=Fit)


@dataclass(frozen=True)
class Models:
    formula: str  # as fitted
    ratings: int
    stimuli: int
    annotators: int
    terms: Mapping[str, tuple[Part, ...]]  # each coefficient's columns and levels
    aliased: tuple[str, ...]  # coefficients that were left out
    references: Mapping[str, str]  # of the categorical predictors; the others are numbers
    levels: Mapping[str, int]  # of each random intercept
    ordinal: OrdinalFit | Skipped
    linear: LinearFit | Skipped
    notes: tuple[str, ...]  # on both models
    ordinal_notes: tuple[str, ...]
    linear_notes: tuple[str, ...]
    few_annotators: bool  # and no term lets the effects differ between them
    seconds: Mapping[str, float] = field(compare=False)  # CPU time of each fit

    @property
    def fits(self) -> Mapping[str, OrdinalFit | LinearFit]:
        """Those of "ordinal" and "linear" that could be fitted."""
        both = {"ordinal": self.ordinal, "linear": self.linear}
        return {name: fit for name, fit in both.items() if not isinstance(fit, Skipped)}

    @cached_property
    def adjusted_p(self) -> Mapping[str, Mapping[str, float]]:
        """Benjamini–Hochberg over each model's robust p-values, by model and term."""
        adjusted = {}
        for name, fit in self.fits.items():
            raw = {t: p for t in self.terms if (p := fit.coefficients[t].p_robust) is not None}
            adjusted[name] = dict(zip(raw, benjamini_hochberg(raw.values()), strict=True))
        return adjusted


def check_model(data: StudyData) -> None:
    """Raise the InputError that `find_models` would, without fitting anything."""
    if data.plan.model is not None and not data.ratings.empty:
        with contextlib.suppress(UnfittableError):
            check_width(data, study_formula(data))


def find_models(data: StudyData) -> Models | Skipped:
    if data.ratings.empty:
        return Skipped("Mixed models need ratings from annotators who finished and are included.")
    formula = study_formula(data)

    def fit_both(
        rows: pd.DataFrame,
    ) -> tuple[ModelInputs, tuple[OrdinalFit | Skipped, float], tuple[LinearFit | Skipped, float]]:
        if rows["rating"].nunique() == 1:
            raise UnfittableError("every rating is the same, so there is nothing to explain")
        inputs = model_inputs(data, rows, formula)
        if not inputs.design.names and not inputs.groups:
            raise UnfittableError(" ".join(["no term remains.", *inputs.notes]).removesuffix("."))
        return inputs, _timed("ordinal", fit_ordinal, inputs), _timed("linear", fit_linear, inputs)

    try:
        fitted, sampled = fit_within_limits(data, fit_both)
    except UnfittableError as error:
        return Skipped(f"No model was fitted: {error}.")
    inputs, (ordinal, ordinal_seconds), (linear, linear_seconds) = fitted
    few_annotators = _few_annotator_notes(linear, inputs)
    return Models(
        formula=str(inputs.formula),
        ratings=len(inputs.ratings),
        stimuli=inputs.stimuli,
        annotators=inputs.annotators,
        terms=inputs.design.parts,
        aliased=inputs.design.aliased,
        references=inputs.references,
        levels={name: int(codes.max()) + 1 for name, codes in inputs.groups.items()},
        ordinal=ordinal,
        linear=linear,
        notes=(*filter(None, [sampled]), *inputs.notes),
        ordinal_notes=(
            *_fit_notes("ordinal", ordinal),
            *_ordinal_notes(ordinal, inputs, data),
            *_small_sample_notes(ordinal),
        ),
        linear_notes=(*_fit_notes("linear", linear), *few_annotators),
        few_annotators=bool(few_annotators),
        seconds={"ordinal_fit": ordinal_seconds, "linear_fit": linear_seconds},
    )


def _timed(
    name: str, fit: Callable[[Floats, Design, Mapping[str, Codes]], F], inputs: ModelInputs
) -> tuple[F | Skipped, float]:
    start = time.process_time()
    try:
        result: F | Skipped = fit(inputs.ratings, inputs.design, inputs.groups)
    except UnfittableError as error:
        result = Skipped(f"The {name} model was not fitted: {error}.")
    return result, time.process_time() - start


def _fit_notes(name: str, fit: Fit | Skipped) -> tuple[str, ...]:
    if isinstance(fit, Skipped):
        return (fit.reason,)
    if not fit.converged:
        return (
            f"The {name} model did not converge. Its estimates are where the search stopped; they "
            "have no intervals and should not be quoted. A model with fewer terms may converge.",
        )
    return tuple(
        f"In the {name} model the variance of {factor} is estimated as zero (a singular fit): its "
        "levels differ no more than chance would make them. The effects are those of the model "
        "without it."
        for factor, variance in fit.variances.items()
        if variance == 0
    )


def _ordinal_notes(fit: OrdinalFit | Skipped, inputs: ModelInputs, data: StudyData) -> list[str]:
    if isinstance(fit, Skipped):
        return []
    notes = []
    if unused := [f"{point:g}" for point in np.setdiff1d(data.scale.points, inputs.ratings)]:
        notes.append(
            f"Nobody chose {listed(unused)}. An unused scale point gets no threshold, so the "
            f"ordinal model has {len(fit.thresholds)} instead of {len(data.scale.points) - 1}."
        )
    if fit.separated:
        notes.append(
            f"The ordinal model has no finite estimate for {listed(fit.separated)}, because of "
            "separation: the ratings being compared do not overlap, as when one level has only "
            "top ratings. The other estimates stand, and the linear model gives the difference."
        )
    if huge := [factor for factor, variance in fit.variances.items() if variance > HUGE_VARIANCE]:
        notes.append(
            f"Ratings hardly vary within a level of {listed(huge)}. That is close to separation, "
            "where the Laplace approximation is poor: do not rely on the ordinal model's numbers."
        )
    return notes


def _small_sample_notes(fit: OrdinalFit | Skipped) -> list[str]:
    coefficients = {} if isinstance(fit, Skipped) else fit.coefficients
    few = [name for name, c in coefficients.items() if (c.df_robust or np.inf) < FEW_DEGREES]
    if not few:
        return []
    return [
        f"Few stimuli or annotators inform {listed(few, most=4)} (under {FEW_DEGREES} degrees of "
        "freedom). The ordinal model's own standard errors and p-values assume many and overstate "
        "the evidence there. Quote the intervals, and take even those as approximate."
    ]


def _few_annotator_notes(fit: LinearFit | Skipped, inputs: ModelInputs) -> list[str]:
    """Near a scale's end, a strict and a lenient annotator show effects of different sizes."""
    allowed_for = {name for term in inputs.formula.random if "annotator" in term for name in term}
    columns = [name for name in inputs.references if name not in allowed_for | {"annotator"}]
    if isinstance(fit, Skipped) or inputs.annotators >= FEW_ANNOTATORS or not columns:
        return []
    way_out = (
        f" Adding (1|annotator:{columns[0]}) allows for that." if inputs.annotators > 1 else ""
    )
    return [
        f"The intervals speak of {counted(inputs.annotators, 'annotator')} only. For people in "
        "general they can be too narrow, the linear model's most of all, because a large effect "
        "differs in size from person to person: in simulation with 5 annotators, its 95% interval "
        f"covered such an effect 85% of the time.{way_out}"
    ]
