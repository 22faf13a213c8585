"""The rule that gives a pair its family. Real studies and simulated ones go through this code."""

from collections.abc import Sequence

import numpy as np

from analysis.stats.contrasts import Difference, Numbers
from analysis.stats.estimate import CONFIDENCE

FAMILIES = ("sensitivity", "invariance", "open")
SENSITIVITY, INVARIANCE, OPEN, NO_VERDICT = range(4)

# A small sample can miss a minority who object, and would then pass for invariance.
MIN_FOR_INVARIANCE = 30
SAFE_FOR_INVARIANCE = 60
ROUNDING = 1e-9
LEVEL = (1 - CONFIDENCE) / 2  # the chance of each wrong verdict, for a pair that lies on the margin


def bonferroni_confidence(contrasts: int) -> float:
    return 1 - (1 - CONFIDENCE) / contrasts


def verdict(
    contrasts: Sequence[Difference], fewest: int, margin: float, min_ratings: int
) -> Numbers:
    """An index into FAMILIES, or NO_VERDICT. `fewest` counts the least rated side's ratings."""
    adjusted = bonferroni_confidence(len(contrasts))
    drops = np.any([c.interval(adjusted)[1] < -margin - ROUNDING for c in contrasts], axis=0)
    reach = np.max([np.abs(c.interval()) for c in contrasts], axis=(0, 1))
    holds = (reach <= margin + ROUNDING) & (fewest >= MIN_FOR_INVARIANCE)
    family = np.where(drops, SENSITIVITY, np.where(holds, INVARIANCE, OPEN))
    return np.where(fewest < min_ratings, NO_VERDICT, family)


def margin_p_values(contrasts: Sequence[Difference], margin: float) -> tuple[Numbers, Numbers]:
    """The one-sided p-values behind sensitivity and invariance; each verdict needs `LEVEL`.

    The first is against "no test drops by more than the margin", with Bonferroni's correction.
    The second is against "some test differs by the margin or more", which needs none.
    """
    drop = len(contrasts) * np.min([c.p_below(-margin) for c in contrasts], axis=0)
    return np.minimum(drop, 1), np.max([c.p_within(margin) for c in contrasts], axis=0)


def ratings_to_decide(contrasts: Sequence[Difference], fewest: int, margin: float) -> int | None:
    """How many more ratings a member would give a verdict, if means and spreads stayed put.

    None when a difference lies on the margin or above it, where no number would.
    """
    values = np.array([float(c.value) for c in contrasts])
    if (values < -margin - ROUNDING).any():
        highs = np.array([c.interval(bonferroni_confidence(len(values)))[1] for c in contrasts])
        below = values < -margin - ROUNDING
        growth = (((highs - values)[below] / (-margin - values[below])) ** 2).min()
    elif (np.abs(values) < margin - ROUNDING).all():
        highs = np.array([c.interval()[1] for c in contrasts])
        growth = (((highs - values) / (margin - np.abs(values))) ** 2).max()
        growth = max(growth, MIN_FOR_INVARIANCE / fewest)
    else:
        return None
    return max(int(np.ceil(fewest * growth - ROUNDING)) - fewest, 1)
