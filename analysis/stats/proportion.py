"""A share of independent trials."""

from analysis.stats.estimate import CONFIDENCE, Estimate


def proportion(successes: int, trials: int) -> Estimate:
    """The share of successes, with Wilson's interval."""
    if not trials:
        return Estimate.undefined("there is nothing to count")
    return wilson(successes / trials, trials)


def wilson(share: float, trials: float, alpha: float = 1 - CONFIDENCE) -> Estimate:
    """Wilson's (1927) score interval. `trials` may be an effective number, and so fractional."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(share * trials, trials, alpha, method="wilson")
    # Rounding must not push an end past the share.
    return Estimate(share, min(float(low), share), max(float(high), share))
