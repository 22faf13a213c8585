"""P-values adjusted for their number. The libraries that have these take half a second to load."""

from collections.abc import Iterable

import numpy as np


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm (1979): controls the chance of any false finding."""
    p = np.fromiter(p_values, float)
    order = np.argsort(p)
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(p, 1).tolist()


def benjamini_hochberg(p_values: Iterable[float]) -> list[float]:
    """Benjamini and Hochberg (1995): controls the expected share of false findings."""
    p = np.fromiter(p_values, float)
    order = np.argsort(p)[::-1]
    p[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.minimum(p, 1).tolist()
