"""How much was analysed, and each stimulus's human score."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.data import StudyData
from analysis.stats.estimate import CONFIDENCE, Estimate


@dataclass(frozen=True)
class Counts:
    """As analysed: after exclusions, and without attention checks."""

    ratings: int
    annotators: int
    stimuli: int
    rankings: int
    groups: int
    check_ratings: int
    excluded_annotators: int
    unfinished_annotators: int
    empty_ratings: int


def find_counts(data: StudyData) -> Counts:
    ratings, rankings = data.ratings, data.rankings
    return Counts(
        ratings=len(ratings),
        annotators=len({*ratings["annotator"].unique(), *rankings["annotator"].unique()}),
        stimuli=ratings["sample_id"].nunique(),
        rankings=int((rankings["rank"] == 1).sum()),
        groups=rankings["group_id"].nunique(),
        check_ratings=len(data.screened_ratings) - len(ratings),
        excluded_annotators=len(data.exclusion_reasons),
        unfinished_annotators=data.provenance.unfinished,
        empty_ratings=data.provenance.empty_ratings,
    )


def mean_ratings(data: StudyData) -> dict[str, Estimate]:
    """Every stimulus's plain mean, with Student's interval kept inside the scale."""
    scores = data.human_scores
    spread = data.screened_ratings.groupby("sample_id")["rating"].sem().reindex(scores.index)
    half = special.stdtrit(np.maximum(scores["n"] - 1, 1), (1 + CONFIDENCE) / 2) * spread
    low = (scores["mean"] - half).clip(lower=data.scale.low)
    high = (scores["mean"] + half).clip(upper=data.scale.high)
    means = {}
    for name, n, *numbers in zip(scores.index, scores["n"], scores["mean"], low, high, strict=True):
        if n > 1:
            means[name] = Estimate(*numbers)
        elif n:
            means[name] = Estimate(numbers[0], reason="one rating")
        else:
            means[name] = Estimate.undefined("retired" if name in data.retired else "no ratings")
    return means
