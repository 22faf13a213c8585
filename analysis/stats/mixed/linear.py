"""The linear mixed model by REML, with Satterthwaite's degrees of freedom, as R's lmerTest fits it.

The coefficients and the residual variance are profiled out (Bates et al. 2015, "Fitting linear
mixed-effects models using lme4"), which leaves θ: each factor's standard deviation relative to
the residual one. The ratings' covariance is then the residual variance times V = I + ZΛΛZ'.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from analysis.stats.mixed.design import Design
from analysis.stats.mixed.elimination import Elimination
from analysis.stats.mixed.fit import (
    Codes,
    Coefficient,
    Fit,
    Floats,
    UnfittableError,
    without_specks,
)
from analysis.stats.mixed.optimise import chain_term, minimise
from analysis.stats.mixed.precision import Precision
from analysis.stats.mixed.robust import robust_errors

INTERCEPT = "(Intercept)"
MAX_THETA = 1000
EXACT_FIT = "its terms reproduce every rating exactly, which leaves no residual variance"


@dataclass(frozen=True)
class LinearFit(Fit):
    residual_variance: float
    reml_criterion: float
    # Of the estimates of `variances`, in their order, and last of the residual variance.
    variance_covariance: Floats = field(repr=False, compare=False)
    # Each level's predicted intercept, by grouping factor.
    intercepts: Mapping[str, Floats] = field(repr=False, compare=False)
    residuals: Floats = field(repr=False, compare=False)


def fit_linear(ratings: Floats, design: Design, groups: Mapping[str, Codes]) -> LinearFit:
    if np.ptp(ratings) == 0:
        raise UnfittableError("every rating is the same")
    if len(ratings) <= len(design.names) + 1:
        raise UnfittableError("it has as many coefficients as there are ratings")
    model = _Model(ratings, design.standardised, Elimination([*groups.values()], len(ratings)))
    optimum = minimise(_Reml(model, np.ones(len(groups))))
    best, theta = optimum.point, without_specks(optimum.point.parameters)

    def spread(log_slopes: Floats) -> Floats:
        """The covariance of the logs of quantities that scale with the residual variance."""
        slopes = log_slopes + best.log_variance_slopes
        return slopes @ optimum.covariance @ slopes.T + 2 / model.freedom

    # Back from the standardised columns to the design's own.
    restore = np.diag(np.concatenate([[1], 1 / design.spans]))
    restore[0, 1:] = -design.centres / design.spans
    values = restore @ best.beta
    values[0] += ratings.mean()
    loadings = restore @ best.unscaled_covariance
    unscaled = np.einsum("ij,ij->i", loadings, restore)
    slopes = -np.einsum("kij,ij->ik", loadings @ best.gram_slopes[:, :-1, :-1], loadings)
    freedoms = 2 / np.diag(spread(slopes / unscaled[:, None]))
    robust, robust_freedoms = robust_errors(
        unscaled,
        restore,
        best.unscaled_covariance,
        best.solved[:, :-1],
        best.modes / np.sqrt(best.variance),
        best.precision,
    )
    tests = zip(
        values,
        best.variance * unscaled,
        freedoms,
        best.variance * robust,
        robust_freedoms,
        strict=True,
    )
    coefficients = {
        name: Coefficient.wald(*test) if optimum.converged else Coefficient.unsettled(test[0])
        for name, test in zip((INTERCEPT, *design.names), tests, strict=True)
    }

    variances = best.variance * np.append(theta**2, 1)
    log_slopes = np.eye(len(variances), len(theta)) * 2 / np.where(theta == 0, 1, theta)
    intercepts = best.scales * best.modes
    return LinearFit(
        coefficients=coefficients,
        variances=dict(zip(groups, variances[:-1].tolist(), strict=True)),
        converged=optimum.converged,
        residual_variance=best.variance,
        reml_criterion=2 * float(best.value + np.log(design.spans).sum()),
        variance_covariance=np.outer(variances, variances) * spread(log_slopes),
        intercepts={name: intercepts[b] for name, b in zip(groups, model.plan.blocks, strict=True)},
        residuals=model.table @ best.contrast - model.plan.incidence @ intercepts,
    )


class _Model:
    def __init__(self, ratings: Floats, columns: Floats, plan: Elimination) -> None:
        self.plan = plan
        self.ones = np.ones(len(ratings))
        self.table = np.column_stack([self.ones, columns, ratings - ratings.mean()])  # [X y]
        self.gram = self.table.T @ self.table
        self.sums = plan.totals @ self.table
        self.freedom = len(ratings) - 1 - columns.shape[1]


class _Reml:
    """Half the profiled REML criterion at one θ, and its gradient."""

    def __init__(self, model: _Model, theta: Floats) -> None:
        self.model, self.parameters = model, theta
        self.scales = np.repeat(theta, model.plan.levels)
        self.precision = Precision(model.plan, theta, model.ones)
        sums = self.scales[:, None] * model.sums
        self.solved = self.precision.solve(sums)
        self.gram = model.gram - sums.T @ self.solved  # [X y]' V⁻¹ [X y]
        self.unscaled_covariance = np.linalg.inv(self.gram[:-1, :-1])
        self.beta = self.unscaled_covariance @ self.gram[:-1, -1]
        self.contrast = np.append(-self.beta, 1)
        self.modes = self.solved @ self.contrast
        squares = float(self.gram[-1] @ self.contrast)
        if squares < 1e-11 * model.gram[-1, -1] or (abs(theta) > MAX_THETA).any():
            raise UnfittableError(EXACT_FIT)
        self.variance = squares / model.freedom
        self.value = 0.5 * float(
            self.precision.log_determinant
            + np.linalg.slogdet(self.gram[:-1, :-1])[1]
            + model.freedom * (1 + np.log(2 * np.pi * self.variance))
        )

        self.gram_slopes = np.zeros((len(theta), *self.gram.shape))
        for k, block in enumerate(model.plan.blocks):
            self.gram_slopes[k] = -2 * self.solved[block].T @ self.solved[block] / (theta[k] or 1)
        self.log_variance_slopes = self.gram_slopes @ self.contrast @ self.contrast / squares
        self.gradient = 0.5 * (
            self.precision.slopes().by_deviation
            + (self.gram_slopes[:, :-1, :-1] * self.unscaled_covariance).sum(axis=(1, 2))
            + model.freedom * self.log_variance_slopes
        )

    def moved_to(self, parameters: Floats) -> "_Reml":
        return _Reml(self.model, parameters)

    def curvature(self) -> Floats:
        """Average information (Gilmour, Thompson and Cullis 1995), less what profiling absorbs."""
        working = self.modes[self.model.plan.nodes.T]
        sums = self.scales[:, None] * (self.model.plan.totals @ working)
        cross = self.model.table.T @ working - self.solved.T @ sums
        own = working.T @ working - sums.T @ self.precision.solve(sums)
        information = 2 * (own - cross.T @ np.linalg.solve(self.gram, cross)) / self.variance
        return information + np.diag(chain_term(self.parameters, self.gradient))
