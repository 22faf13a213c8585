"""The cumulative-logit mixed model, as R's ordinal::clmm fits it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.stats.estimate import Estimate
from analysis.stats.mixed.design import Design
from analysis.stats.mixed.elimination import Elimination
from analysis.stats.mixed.fit import (
    Codes,
    Coefficient,
    Fit,
    Floats,
    TooLargeError,
    UnfittableError,
    without_specks,
)
from analysis.stats.mixed.laplace import Laplace, OrdinalModel
from analysis.stats.mixed.optimise import Optimum, minimise
from analysis.stats.mixed.robust import robust_errors

MAX_POINTS = 101
MAX_WORK = 1e9  # the standard errors take one pass over the cells for each parameter
LARGEST_LOG = 700  # of a float
# A direction in which only the likelihood's ridge holds the estimates has a standard error of 200.
SEPARATED_SE = 50
SEPARATED = "separation: no finite estimate"


@dataclass(frozen=True)
class OrdinalFit(Fit):
    thresholds: Mapping[str, Coefficient]  # "3|4" lies between the ratings 3 and 4
    log_likelihood: float

    @property
    def separated(self) -> tuple[str, ...]:
        return tuple(n for n, c in self.coefficients.items() if c.effect.reason == SEPARATED)

    def odds_ratio(self, term: str) -> Estimate:
        effect = self.coefficients[term].effect
        logs = (effect.value, effect.low, effect.high)
        if any(abs(log or 0) > LARGEST_LOG for log in logs):
            return Estimate.undefined("one unit of this column is too large a step; rescale it")
        value, low, high = (None if log is None else math.exp(log) for log in logs)
        return Estimate(value, low, high, effect.reason)


def fit_ordinal(ratings: Floats, design: Design, groups: Mapping[str, Codes]) -> OrdinalFit:
    """Thresholds lie between the scale points that occur in `ratings`."""
    points, category = np.unique(ratings, return_inverse=True)
    if len(points) < 2:
        raise UnfittableError("every rating is the same")
    if len(points) > MAX_POINTS:
        raise UnfittableError(f"the ratings take more than {MAX_POINTS} values")
    plan = Elimination([*groups.values()], len(ratings))
    model = OrdinalModel(category, design.standardised, plan)
    if (model.fixed + len(groups)) * plan.cell_count > MAX_WORK:
        raise TooLargeError
    optimum = minimise(Laplace(model, model.start(), None))

    fixed = _fixed_effects(optimum, design)
    variances = without_specks(optimum.point.parameters[model.fixed :]) ** 2
    return OrdinalFit(
        coefficients=dict(zip(design.names, fixed[model.cuts :], strict=True)),
        variances=dict(zip(groups, variances.tolist(), strict=True)),
        converged=optimum.converged,
        thresholds={f"{points[i]:g}|{points[i + 1]:g}": fixed[i] for i in range(model.cuts)},
        log_likelihood=optimum.point.log_likelihood,
    )


def _fixed_effects(optimum: Optimum[Laplace], design: Design) -> list[Coefficient]:
    """The thresholds, then the coefficients of the design's own, unstandardised columns."""
    best = optimum.point
    cuts, fixed = best.model.cuts, slice(best.model.fixed)
    uncentre = np.eye(best.model.fixed)
    uncentre[:cuts, cuts:] = design.centres / design.spans
    restore = uncentre / np.concatenate([np.ones(cuts), design.spans])[:, None]
    values, covariance = restore @ best.parameters[fixed], optimum.covariance[fixed, fixed]
    variances = np.diag(restore @ covariance @ restore.T)

    spreads, directions = np.linalg.eigh(covariance)
    separated = (uncentre @ directions) ** 2 @ np.where(spreads > SEPARATED_SE**2, spreads, 0) > 1

    information, sensitivity = best.information
    held = np.linalg.inv(information[fixed, fixed]).astype(float)
    robust, freedoms = robust_errors(
        variances, restore, held, sensitivity[:, fixed], best.modes, best.precision
    )

    def coefficient(i: int) -> Coefficient:
        if separated[i]:
            return Coefficient(Estimate.undefined(SEPARATED))
        if not optimum.converged:
            return Coefficient.unsettled(values[i])
        return Coefficient.wald(values[i], variances[i], np.inf, robust[i], freedoms[i])

    return [coefficient(i) for i in range(len(values))]
