"""The cumulative-logit mixed model by the Laplace approximation, as R's ordinal::clmm fits it.

    P(rating ≤ j) = F(threshold_j − xβ − Σ_k σ_k u_k),  F logistic,  u standard normal

A rating between thresholds a and b has probability F(b − η)·F(η − a)·(1 − exp(a − b)), so its two
margins, b − η and η − a, each enter as in a logistic regression.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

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
from analysis.stats.mixed.optimise import chain_term, minimise
from analysis.stats.mixed.precision import Precision
from analysis.stats.mixed.robust import robust_errors

MAX_POINTS = 101
MAX_WORK = 1e9  # the standard errors take one pass over the cells for each parameter
LARGEST_LOG = 700  # of a float
MAX_MODE_STEPS = 200
MODE_FOUND = 1e-13  # squared distance from the mode, in posterior standard deviations
SLOW_PROGRESS = 0.03
# The ridge is too slight to move an estimate that exists. One that would run off to infinity stops
# with a standard error in the hundreds, which is how separation is recognised.
RIDGE = 1e-6
SEPARATED_SE = 50
SEPARATED = "separation: the ratings on its two sides do not overlap, so it has no finite estimate"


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
    model = _Model(category, design.standardised, Elimination([*groups.values()], len(ratings)))
    start = model.start()
    if len(start) * model.plan.cell_count > MAX_WORK:
        raise TooLargeError
    optimum = minimise(_Laplace(model, start, None))

    # Back from the standardised columns to the design's own.
    cuts, fixed = len(points) - 1, len(points) - 1 + len(design.names)
    restore = np.diag(np.concatenate([np.ones(cuts), 1 / design.spans]))
    restore[:cuts, cuts:] = design.centres / design.spans
    covariance = optimum.covariance[:fixed, :fixed]
    values = restore @ optimum.point.parameters[:fixed]
    errors = np.diag(restore @ covariance @ restore.T)
    information, sensitivity = optimum.point.information
    robust, freedoms = robust_errors(
        errors,
        restore,
        np.linalg.inv(information[:fixed, :fixed]),
        sensitivity[:, :fixed],
        optimum.point.modes,
        optimum.point.precision,
    )
    separated = np.diag(covariance) > SEPARATED_SE**2
    separated[:cuts] = separated.any() & (errors[:cuts] > SEPARATED_SE**2)

    def coefficient(index: int) -> Coefficient:
        if separated[index]:
            return Coefficient(Estimate.undefined(SEPARATED))
        if not optimum.converged:
            return Coefficient.unsettled(values[index])
        return Coefficient.wald(
            values[index], errors[index], np.inf, robust[index], freedoms[index]
        )

    variances = without_specks(optimum.point.parameters[fixed:]) ** 2
    return OrdinalFit(
        coefficients={name: coefficient(cuts + i) for i, name in enumerate(design.names)},
        variances=dict(zip(groups, variances.tolist(), strict=True)),
        converged=optimum.converged,
        thresholds={f"{points[i]:g}|{points[i + 1]:g}": coefficient(i) for i in range(cuts)},
        log_likelihood=optimum.point.log_likelihood,
    )


class _Model:
    """The parameters are the thresholds, then β, then σ. A σ may be negative; only σ² matters."""

    def __init__(self, category: Codes, columns: Floats, plan: Elimination) -> None:
        self.category, self.columns, self.plan = category, columns, plan
        self.counts = np.bincount(category)
        self.cuts = len(self.counts) - 1
        self.fixed = self.cuts + columns.shape[1]

    def start(self) -> Floats:
        factors = len(self.plan.levels)
        shares = np.cumsum(self.counts)[:-1] / len(self.category)
        thresholds = logit(shares) * np.sqrt(1 + factors / 3)  # random effects widen the scale
        return np.concatenate([thresholds, np.zeros(self.fixed - self.cuts), np.ones(factors)])


class _Margins:
    """The ratings' terms, given the random effects. Row 0 is the upper margin, row 1 the lower."""

    def __init__(self, fixed_margins: Floats, shift: Floats) -> None:
        self.margins = fixed_margins.copy()
        self.margins[0] -= shift
        self.margins[1] += shift
        self.tanh = np.tanh(self.margins / 2)  # 2F − 1, and much faster than expit
        self.score = (self.tanh[0] - self.tanh[1]) / 2  # d log p / dη

    @cached_property
    def density(self) -> Floats:
        return (1 - self.tanh**2) / 4

    @cached_property
    def log_probability(self) -> float:
        # F(x) = exp(min(x, 0))·F(|x|), which cannot underflow.
        return float(np.minimum(self.margins, 0).sum() + np.log((1 + abs(self.tanh)) / 2).sum())


class _Laplace:
    """The approximate negative log-likelihood at one set of parameters, and its exact gradient."""

    def __init__(self, model: _Model, parameters: Floats, near: "_Laplace | None") -> None:
        self.model, self.parameters = model, parameters
        thresholds, beta = parameters[: model.cuts], parameters[model.cuts : model.fixed]
        self.deviations = parameters[model.fixed :]
        self.scales = np.repeat(self.deviations, model.plan.levels)
        self.gaps = np.diff(thresholds)
        bounds, eta = np.concatenate([[-np.inf], thresholds, [np.inf]]), model.columns @ beta
        self.fixed_margins = np.array(
            [bounds[1:][model.category] - eta, eta - bounds[model.category]]
        )
        self.modes, self.at_mode = self._find_mode(near)
        self.precision = self._precision(self.at_mode)
        self.log_likelihood = float(
            self.at_mode.log_probability
            + model.counts[1:-1] @ np.log(-np.expm1(-self.gaps))
            - (self.modes @ self.modes + self.precision.log_determinant) / 2
        )
        self.value = RIDGE / 2 * float(parameters @ parameters) - self.log_likelihood
        self.gradient = RIDGE * parameters + self._gradient()

    def moved_to(self, parameters: Floats) -> "_Laplace | None":
        rising = (np.diff(parameters[: self.model.cuts]) > 0).all()
        return _Laplace(self.model, parameters, self) if rising else None

    def _margins(self, modes: Floats) -> _Margins:
        return _Margins(self.fixed_margins, self.model.plan.incidence @ (self.scales * modes))

    def _precision(self, at: _Margins) -> Precision:
        return Precision(self.model.plan, self.deviations, at.density[0] + at.density[1])

    def _find_mode(self, near: "_Laplace | None") -> tuple[Floats, _Margins]:
        """Newton's method, which keeps an old factorisation for as long as that makes progress."""
        modes = near.modes if near else np.zeros(self.model.plan.size)
        at = self._margins(modes)
        precision = near.precision if near else self._precision(at)
        previous = np.inf
        for _ in range(MAX_MODE_STEPS):
            slope = self.scales * (self.model.plan.totals @ at.score) - modes
            step = precision.solve(slope)
            if slope @ step > SLOW_PROGRESS * previous:
                precision = self._precision(at)
                step = precision.solve(slope)
            previous = slope @ step
            moved = self._margins(modes + step)
            # Only a long step can overshoot, and the gain of a short one is lost in rounding.
            while slope @ step > 1e-4 and (
                moved.log_probability - at.log_probability < step @ (modes + step / 2)
            ):
                step /= 2
                moved = self._margins(modes + step)
            modes, at = modes + step, moved
            if previous < MODE_FOUND:
                break
        return modes, at

    def _gradient(self) -> Floats:
        """log|H| also moves with the mode; one solve, for `adjoint`, serves every parameter."""
        model, plan, at = self.model, self.model.plan, self.at_mode
        slopes = self.precision.slopes()
        by_margin = at.density * at.tanh * (slopes.by_weight / -2)
        adjoint = self.precision.solve(self.scales * (plan.totals @ (by_margin[1] - by_margin[0])))
        drift = plan.incidence @ (self.scales * adjoint)
        by_margin += (at.tanh - 1) / 2
        upper, lower = by_margin[0] + drift * at.density[0], by_margin[1] - drift * at.density[1]
        by_threshold = (
            np.bincount(model.category, upper)[:-1] - np.bincount(model.category, lower)[1:]
        )
        by_gap = model.counts[1:-1] * np.exp(-self.gaps) / -np.expm1(-self.gaps)
        by_eta = lower - upper
        by_deviation = (
            self.modes[plan.nodes] @ by_eta
            + adjoint[plan.nodes] @ at.score
            + slopes.by_deviation / 2
        )
        return np.concatenate(
            [
                by_threshold + np.diff(by_gap, prepend=0, append=0),
                by_eta @ model.columns,
                by_deviation,
            ]
        )

    def curvature(self) -> Floats:
        return self.information[0]

    @cached_property
    def information(self) -> tuple[Floats, Floats]:
        """The average information, and how the modes move against each parameter.

        Each σ counts as the coefficient of its factor's current modes.
        """
        model, cuts, density = self.model, self.model.cuts, self.at_mode.density
        columns = np.hstack([model.columns, self.modes[model.plan.nodes.T]])
        weighted = np.zeros((len(columns), len(self.parameters)))
        rows = np.arange(len(columns))
        # The density of an infinite margin is zero, wherever it lands.
        weighted[rows, model.category % cuts] -= density[0]
        weighted[rows, model.category - 1] -= density[1]
        weighted[:, cuts:] = columns * self.precision.weights[:, None]

        joint = np.diag(-weighted.sum(axis=0))
        joint[cuts:] = columns.T @ weighted
        joint[:cuts, cuts:] = joint[cuts:, :cuts].T
        differences = np.diff(np.eye(cuts), axis=0)
        stiffness = model.counts[1:-1] * np.exp(-self.gaps) / np.expm1(-self.gaps) ** 2
        joint[:cuts, :cuts] += differences.T * stiffness @ differences

        cross = self.scales[:, None] * (model.plan.totals @ weighted)
        diagonal = np.full(len(joint), RIDGE)
        diagonal[model.fixed :] += chain_term(self.deviations, self.gradient[model.fixed :])
        sensitivity = self.precision.solve(cross)
        return joint - cross.T @ sensitivity + np.diag(diagonal), sensitivity
