"""What a fitted model reports."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from analysis.stats.estimate import CONFIDENCE, Estimate

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]  # levels numbered from 0, none unused

NOT_CONVERGED = "the fit did not converge"
ZERO_DEVIATION = 1e-3  # in logits, or in residual standard deviations


class UnfittableError(Exception):
    """These data admit no such model. The message is a clause that says why."""


class TooLargeError(Exception):
    """The fit would take too much memory or time; a sample of the data may not."""


@dataclass(frozen=True)
class Coefficient:
    effect: Estimate
    se: float | None = None
    p: float | None = None
    df: float | None = None  # None for a z test

    @classmethod
    def wald(cls, value: float, se: float, df: float | None = None) -> "Coefficient":
        value, se, freedom = float(value), float(se), np.inf if df is None else df
        reach = se * float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
        p = 2 * float(stdtr(freedom, -abs(value) / se))
        return cls(Estimate(value, value - reach, value + reach), se, p, df)

    @classmethod
    def unsettled(cls, value: float) -> "Coefficient":
        return cls(Estimate(float(value), reason=NOT_CONVERGED))


@dataclass(frozen=True)
class Fit:
    coefficients: Mapping[str, Coefficient]
    variances: Mapping[str, float]  # of the random intercepts, by grouping factor
    converged: bool


def without_specks(deviations: Floats) -> Floats:
    """A variance that the optimiser was driving to zero, as exactly zero."""
    return np.where(np.abs(deviations) < ZERO_DEVIATION, 0.0, deviations)
