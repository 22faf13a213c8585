"""The cumulative-logit mixed model's likelihood, by the Laplace approximation.

    P(rating ≤ j) = F(threshold_j − xβ − Σ_k σ_k u_k),  F logistic,  u standard normal

A rating between thresholds a and b has probability F(b − η)·F(η − a)·(1 − exp(a − b)), so its two
margins, b − η and η − a, each enter as in a logistic regression.
"""

from functools import cached_property

import numpy as np
from scipy.special import logit

from analysis.stats.mixed.elimination import Elimination
from analysis.stats.mixed.fit import Codes, Floats
from analysis.stats.mixed.optimise import chain_term
from analysis.stats.mixed.precision import Precision

MAX_MODE_STEPS = 200
MODE_FOUND = 1e-13  # squared distance from the mode, in posterior standard deviations
SLOW_PROGRESS = 0.03
RIDGE = 1e-6  # too slight to move an estimate that exists; stops one that would run off for ever


class OrdinalModel:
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


class Laplace:
    """The approximate negative log-likelihood at one set of parameters, and its exact gradient."""

    def __init__(self, model: OrdinalModel, parameters: Floats, near: "Laplace | None") -> None:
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

    def moved_to(self, parameters: Floats) -> "Laplace | None":
        rising = (np.diff(parameters[: self.model.cuts]) > 0).all()
        return Laplace(self.model, parameters, self) if rising else None

    def _margins(self, modes: Floats) -> _Margins:
        return _Margins(self.fixed_margins, self.model.plan.incidence @ (self.scales * modes))

    def _precision(self, at: _Margins) -> Precision:
        return Precision(self.model.plan, self.deviations, at.density[0] + at.density[1])

    def _find_mode(self, near: "Laplace | None") -> tuple[Floats, _Margins]:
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
