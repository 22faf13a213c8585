"""Fitting a model to a random sample when all the ratings would not fit in memory or time."""

import math
from collections.abc import Callable
from typing import TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.data import StudyData
from analysis.stats.mixed.fit import TooLargeError

KEPT_SHARE = 0.7
PLENTY = 1000

T = TypeVar("T")


def fit_within_limits(data: StudyData, fit: Callable[[pd.DataFrame], T]) -> tuple[T, str | None]:
    """The fit to `data.ratings`, or to a sample of them together with a sentence that says so."""
    ratings, rng = data.ratings, data.random("mixed models")
    while True:
        try:
            # The matrices are mostly small, and idle BLAS threads spin.
            with threadpool_limits(1, "blas"):
                return fit(ratings), _note(ratings, data.ratings)
        except TooLargeError:
            # The smaller factor sets the size of the dense part, so it is the one to thin.
            fewer, more = sorted(("annotator", "sample_id"), key=lambda c: ratings[c].nunique())
            column = fewer if ratings[fewer].nunique() > PLENTY else more
            names = rng.permutation(sorted(ratings[column].unique()))
            ratings = ratings[ratings[column].isin(names[: math.floor(KEPT_SHARE * len(names))])]


def _note(sample: pd.DataFrame, whole: pd.DataFrame) -> str | None:
    if len(sample) == len(whole):
        return None
    annotators, stimuli = (
        f"{sample[column].nunique():,} of {whole[column].nunique():,}"
        for column in ("annotator", "sample_id")
    )
    return (
        f"The study is too large to model whole, so a random sample was used: {len(sample):,} of "
        f"{len(whole):,} ratings, from {annotators} annotators and {stimuli} stimuli."
    )
