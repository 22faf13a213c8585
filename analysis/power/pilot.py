"""Where the variance of an answer about systems comes from, in a pilot."""

import math
from itertools import combinations

import pandas as pd

from analysis.data import StudyData
from analysis.findings.systems.boards import system_ratings
from analysis.power.systems import Variances
from analysis.stats.bradley_terry import MAX_SYSTEMS
from annotation.errors import InputError, Problem

TOO_THIN = "cannot tell prompts from raters. It needs named prompts, with two people's answers"


def pilot_variances(data: StudyData, voted: bool) -> Variances:
    """From the votes or the ratings on a pilot's first question."""
    if voted and len(data.votes):
        return _vote_variances(data.votes[data.votes["question"] == data.votes["question"].iloc[0]])
    if (rated := system_ratings(data))["system"].nunique() > 1:
        return _rating_variances(rated)
    raise InputError(Problem("--pilot", "holds no included answers about two systems."))


def _rating_variances(ratings: pd.DataFrame) -> Variances:
    """From a frame of ratings, by the covariances of ratings that share an id."""
    rows = ratings.assign(
        y=ratings["rating"] - ratings.groupby("system")["rating"].transform("mean")
    )
    prompt = _covariance(rows, ["prompt"], ["system", "annotator"])
    image = _covariance(rows, ["prompt", "system"], ["annotator"])
    bias = _covariance(rows, ["annotator"], ["system", "prompt"])
    liking = _covariance(rows, ["annotator", "system"], ["prompt"])
    if math.isnan(prompt + image):
        raise InputError(Problem("--pilot", f"{TOO_THIN} and of several systems on a prompt."))
    return _rest_is_noise(
        (rows["y"] ** 2).mean() - max(0, bias), image - prompt, liking - bias, prompt
    )


def _vote_variances(votes: pd.DataFrame) -> Variances:
    """From a frame of votes, likewise."""
    first, second = (votes[side].cat.codes.astype(int) for side in ("model_a", "model_b"))
    won = votes["score"].where(first < second, 1 - votes["score"])
    pair = first.clip(upper=second) * MAX_SYSTEMS + first.clip(lower=second)
    rows = votes.assign(pair=pair, y=won - won.groupby(pair).transform("mean"))
    item = _covariance(rows, ["pair", "prompt"], ["annotator"])
    if math.isnan(item):
        raise InputError(Problem("--pilot", f"{TOO_THIN} to the same two systems on a prompt."))
    taste = _covariance(rows, ["pair", "annotator"], ["prompt"])
    return _rest_is_noise((rows["y"] ** 2).mean(), item, taste, 0)


def _rest_is_noise(total: float, item: float, taste: float, prompt: float) -> Variances:
    if not total > 0:
        raise InputError(Problem("--pilot", "has answers that do not vary. Plan without it."))
    item, taste, prompt = (float(max(0, part)) for part in (item, taste, prompt))  # NaN gives 0
    return Variances(item, taste, float(max(total - item - taste - prompt, total / 100)), prompt)


def _covariance(rows: pd.DataFrame, same: list[str], different: list[str]) -> float:
    """The mean product of two rows' `y`, by inclusion and exclusion. NaN if no two fit."""
    products = pairs = 0.0
    for count in range(len(different) + 1):
        for also in combinations(different, count):
            keys = [rows[name] for name in (*same, *also)]
            # A missing id matches no other.
            lone = rows["y"][pd.concat(keys, axis=1).isna().any(axis=1)]
            alike = rows["y"].groupby(keys, observed=True)
            products += (-1) ** count * ((alike.sum() ** 2).sum() + (lone**2).sum())
            pairs += (-1) ** count * ((alike.size() ** 2).sum() + len(lone))
    return products / pairs if pairs else math.nan
