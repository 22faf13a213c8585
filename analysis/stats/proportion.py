"""A share of independent trials."""

import math
from statistics import NormalDist

from analysis.stats.estimate import CONFIDENCE, Estimate


def proportion(successes: int, trials: int) -> Estimate:
    """With Wilson's (1927) score interval. Importing scipy's would cost a benchmark run 60 MB."""
    if not trials:
        return Estimate.undefined("there is nothing to count")
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (successes + z**2 / 2) / (trials + z**2)
    reach = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    share = successes / trials
    # Rounding must not push an end past the share, or past 0 or 1.
    low, high = min(max(centre - reach, 0), share), max(min(centre + reach, 1), share)
    return Estimate(share, low, high)
