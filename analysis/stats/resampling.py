"""The bootstrap over whole clusters, such as the stimuli that share a prompt.

A resample is a row of weights: how often each item's cluster was drawn. A statistic that takes
such rows is computed for all resamples at once.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from analysis.stats.estimate import CONFIDENCE, Estimate

MIN_CLUSTERS = 5
MOST_DRAWS = 1000
FEWEST_DRAWS = 100
WEIGHTS_IN_ALL = 10_000_000  # large data gets fewer draws
WEIGHTS_AT_ONCE = 1_000_000


def cluster_codes(clusters: ArrayLike) -> tuple[np.ndarray, int]:
    """Each item's cluster as 0, 1, 2…, and the number of clusters."""
    names, codes = np.unique(np.asarray(clusters), return_inverse=True)
    return codes, len(names)


def draws_for(items: int) -> int:
    return max(FEWEST_DRAWS, min(MOST_DRAWS, WEIGHTS_IN_ALL // max(items, 1)))


def cluster_weights(clusters: ArrayLike, rng: np.random.Generator, draws: int) -> np.ndarray:
    """A draws × items array: how often each item's cluster is in each resample."""
    codes, count = cluster_codes(clusters)
    drawn = rng.integers(count, size=(draws, count)) + count * np.arange(draws)[:, None]
    times = np.bincount(drawn.ravel(), minlength=draws * count).reshape(draws, count)
    return times.astype(float)[:, codes]


def resampled(
    statistic: Callable[[np.ndarray], np.ndarray], clusters: ArrayLike, rng: np.random.Generator
) -> np.ndarray:
    """`statistic` of the items' weights, a row for each resample, in bounded memory."""
    codes, _ = cluster_codes(clusters)
    draws, step = draws_for(len(codes)), max(1, WEIGHTS_AT_ONCE // len(codes))
    sizes = [min(step, draws - done) for done in range(0, draws, step)]
    return np.concatenate([statistic(cluster_weights(codes, rng, size)) for size in sizes])


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """NaN marks the resamples in which a statistic is undefined."""
    shape = np.broadcast_shapes(np.shape(above), np.shape(below))
    return np.divide(above, below, out=np.full(shape, np.nan), where=below > 0)


def standard_error(replicates: np.ndarray, clusters: int) -> float:
    """The bootstrap's, less its known shortfall with few clusters. 0 if nothing varies."""
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < 2 or np.ptp(defined) <= 1e-12 * np.abs(defined).max():
        return 0.0
    return float(defined.std(ddof=1) * math.sqrt(clusters / (clusters - 1)))


def bootstrap_estimate(
    value: float,
    replicates: np.ndarray,
    clusters: int,
    within: tuple[float, float] | None = None,
) -> Estimate:
    """Student's interval on the bootstrap's standard error.

    For a statistic that lies `within` two bounds it is built on the logit scale between them
    (Fisher's z, for a correlation), where the error depends less on the value.
    """
    value = float(value)
    if clusters < MIN_CLUSTERS:
        reason = f"an interval needs {MIN_CLUSTERS} prompts to resample, and this has {clusters}"
        return Estimate(value, reason=reason)
    reach = standard_error(replicates, clusters) * float(
        stdtrit(clusters - 1, (1 + CONFIDENCE) / 2)
    )
    if not reach:
        return Estimate(value, reason="every resample gives the same value")
    if within is None or not within[0] < value < within[1]:
        return Estimate(value, value - reach, value + reach)
    middle, half = (within[0] + within[1]) / 2, (within[1] - within[0]) / 2
    place = (value - middle) / half
    low, high = np.tanh(np.arctanh(place) + np.array([-1, 1]) * reach / half / (1 - place**2))
    return Estimate(value, float(middle + half * low), float(middle + half * high))


def clustered_mean(
    values: ArrayLike,
    clusters: ArrayLike,
    rng: np.random.Generator,
    within: tuple[float, float] | None = None,
) -> Estimate:
    """The mean of `values`, with an interval that resamples their clusters."""
    numbers = np.asarray(values, dtype=float)
    if not len(numbers):
        return Estimate.undefined("there is nothing to average")
    codes, count = cluster_codes(clusters)
    sums, sizes = np.bincount(codes, numbers), np.bincount(codes)
    replicates = resampled(lambda times: times @ sums / (times @ sizes), np.arange(count), rng)
    return bootstrap_estimate(numbers.mean(), replicates, count, within)
