"""A share of independent trials."""

from scipy.stats import binomtest

from analysis.stats.estimate import CONFIDENCE, Estimate


def proportion(successes: int, trials: int) -> Estimate:
    """With Wilson's (1927) score interval, which stays within 0 and 1."""
    if not trials:
        return Estimate.undefined("there is nothing to count")
    low, high = binomtest(successes, trials).proportion_ci(CONFIDENCE, method="wilson")
    return Estimate(successes / trials, float(low), float(high))
