"""Every stimulus's mean rating, with its interval and the ratings behind it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.data import StudyData
from analysis.stats.estimate import Estimate
from analysis.stats.jackknife import bounded_interval
from annotation.scale import Scale

MAX_POINTS = 11  # a longer scale is counted in bands
BANDS = 5


@dataclass(frozen=True, slots=True)
class StimulusScore:
    n: int
    mean: Estimate
    counts: tuple[int, ...]  # one for each of `rating_bands`


def rating_bands(scale: Scale) -> dict[str, float]:
    """Each band's name and its lowest point."""
    if scale.continuous:
        edges = np.linspace(scale.low, scale.high, BANDS + 1).tolist()
        return {f"{low:g} to {high:g}": low for low, high in pairwise(edges)}
    if len(scale.points) <= MAX_POINTS:
        return {f"{point:g}": point for point in scale.points}
    cuts = [len(scale.points) * band // BANDS for band in range(BANDS + 1)]
    points = scale.points
    return {f"{points[a]:g} to {points[b - 1]:g}": points[a] for a, b in pairwise(cuts)}


def find_stimuli(data: StudyData) -> dict[str, StimulusScore]:
    """Attention checks and unrated stimuli too."""
    ratings, scores = data.screened_ratings, data.human_scores
    n, means = scores["n"].to_numpy(), scores["mean"].to_numpy(dtype=float)
    variances = ratings.groupby("sample_id")["rating"].var().reindex(scores.index).to_numpy(float)
    lows, highs = bounded_interval(means, variances / n, n, (data.scale.low, data.scale.high))
    starts = list(rating_bands(data.scale).values())
    counts = np.zeros((len(scores), len(starts)), dtype=int)
    rows = pd.Index(scores.index).get_indexer(ratings["sample_id"])
    np.add.at(counts, (rows, np.searchsorted(starts, ratings["rating"], side="right") - 1), 1)
    columns = (column.tolist() for column in (n, means, lows, highs, counts))
    return {
        sample_id: StimulusScore(size, _mean(size, mean, low, high), tuple(spread))
        for sample_id, size, mean, low, high, spread in zip(scores.index, *columns, strict=True)
    }


def _mean(n: int, mean: float, low: float, high: float) -> Estimate:
    if n == 0:
        return Estimate.undefined("it has no ratings")
    return Estimate(mean, low, high) if n > 1 else Estimate(mean, reason="it has one rating")
