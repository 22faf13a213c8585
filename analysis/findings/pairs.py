"""Do people rate a pair's test lower than its reference, or the same?"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np

from analysis.data import Skipped, StudyData
from analysis.findings.pair_sides import Ids, pooled, sides
from analysis.stats.contrasts import Contrast, Difference, contrast
from analysis.stats.estimate import Estimate
from analysis.stats.multiplicity import benjamini_hochberg
from analysis.stats.verdicts import (
    FAMILIES,
    bonferroni_confidence,
    margin_p_values,
    ratings_to_decide,
    verdict,
)
from annotation.design.model import Pair

Ratings = Mapping[str, Mapping[str, float]]  # sample id → annotator → rating
WhyOpen = Literal["small_drop", "rated_higher", "too_few"]
WhyNone = Literal["no_reference", "no_test", "retired", "under_minimum"]


@dataclass(frozen=True)
class PairContrast:
    sample_id: str
    role: Literal["test", "control"]  # a control is reported and decides nothing
    contrast: Contrast
    adjusted: Estimate  # the interval after Bonferroni's correction over the pair's tests
    mean: float | None
    screened: bool  # a side is an attention check, on which annotators were selected


@dataclass(frozen=True)
class PairFinding:
    pair_id: str
    family_human: str | None
    family_expected: str | None
    why: WhyOpen | WhyNone | None
    references: Ids
    reference_mean: float | None
    contrasts: tuple[PairContrast, ...]
    fewest: int  # ratings of the least rated among the reference and the tests
    more_needed: int | None = None  # for an open pair: further ratings a member to decide it
    p: float | None = None  # that no test differs from the reference, by Bonferroni
    p_adjusted: float | None = None  # by Benjamini and Hochberg, across pairs
    p_sensitivity: float | None = None  # one-sided, that no test drops by more than the margin
    p_invariance: float | None = None  # of the equivalence test

    @property
    def tests(self) -> tuple[PairContrast, ...]:
        return tuple(found for found in self.contrasts if found.role == "test")

    @property
    def surprise(self) -> bool:
        """People gave the opposite verdict to the one that was expected."""
        return {self.family_human, self.family_expected} == {"sensitivity", "invariance"}


@dataclass(frozen=True)
class PairsFinding:
    pairs: Mapping[str, PairFinding]
    margin: float


def human_families(data: StudyData) -> dict[str, str | None]:
    return {pair.pair_id: pair.family_human for pair in _judge_pairs(data)}


def find_pairs(data: StudyData) -> PairsFinding | Skipped:
    if not data.pairs:
        return Skipped(
            "Give a dataset that has pairs (pairs/pairs.jsonl, or pair_ids in its rows)."
        )
    if data.screened_ratings.empty:
        return Skipped("Give ratings of the dataset's pairs.")
    pairs = {pair.pair_id: pair for pair in _judge_pairs(data)}
    tested = {name: pair.p for name, pair in pairs.items() if pair.p is not None}
    for name, p in zip(tested, benjamini_hochberg(tested.values()), strict=True):
        pairs[name] = replace(pairs[name], p_adjusted=p)
    return PairsFinding(pairs, data.margin)


def ratings_of(data: StudyData, sample_ids: Collection[str]) -> Ratings:
    rows = data.screened_ratings[data.screened_ratings["sample_id"].isin(sample_ids)]
    ratings: dict[str, dict[str, float]] = {name: {} for name in sample_ids}
    columns = (rows[name].tolist() for name in ("sample_id", "annotator", "rating"))
    for sample_id, annotator, rating in zip(*columns, strict=True):
        ratings[sample_id][annotator] = rating
    return ratings


def _judge_pairs(data: StudyData) -> list[PairFinding]:
    ratings = ratings_of(data, {member.sample_id for pair in data.pairs for member in pair.members})
    checks = set(data.stimuli.index[data.stimuli["attention_check"]])
    return [_judge(pair, ratings, checks, data) for pair in data.pairs]


def _judge(pair: Pair, ratings: Ratings, checks: set[str], data: StudyData) -> PairFinding:
    assert data.dataset
    references, tests, controls = sides(pair, data.dataset)
    reference = pooled([ratings[name] for name in references])

    def compare(name: str) -> PairContrast:
        found = adjusted = contrast(ratings[name], reference)
        if name in tests and len(tests) > 1:
            adjusted = contrast(ratings[name], reference, bonferroni_confidence(len(tests)))
        role: Literal["test", "control"] = "test" if name in tests else "control"
        screened = not checks.isdisjoint((name, *references))
        mean = _mean(ratings[name])
        return PairContrast(name, role, found, adjusted.estimate, mean, screened)

    fewest = min(map(len, [reference, *(ratings[name] for name in tests)]))
    contrasts = tuple(map(compare, (*tests, *controls))) if references else ()
    found = PairFinding(
        pair.pair_id,
        None,
        pair.family_expected,
        None,
        references,
        _mean(reference),
        contrasts,
        fewest,
    )
    if not references or not tests:
        return replace(found, why="no_test" if references else "no_reference")
    if fewest < data.plan.min_ratings:
        lost = data.retired.issuperset(references) or not data.retired.isdisjoint(tests)
        return replace(found, why="retired" if lost else "under_minimum")
    return _decide(found, data)


def _decide(pair: PairFinding, data: StudyData) -> PairFinding:
    contrasts = [test.contrast for test in pair.tests]
    differences = [Difference(*np.array([c.estimate.value, c.se, c.df])) for c in contrasts]
    family = FAMILIES[verdict(differences, pair.fewest, data.margin, data.plan.min_ratings)]
    p = min(1.0, len(differences) * min(float(found.p()) for found in differences))
    drop, within = map(float, margin_p_values(differences, data.margin))
    pair = replace(pair, family_human=family, p=p, p_sensitivity=drop, p_invariance=within)
    if family != "open":
        return pair
    adjusted = bonferroni_confidence(len(differences))
    outside = [
        d.interval(adjusted) for d in differences if np.abs(d.interval()).max() > data.margin
    ]
    why: WhyOpen = "too_few"
    if any(high < 0 for _, high in outside):
        why = "small_drop"
    elif any(low > 0 for low, _ in outside):
        why = "rated_higher"
    more = ratings_to_decide(differences, pair.fewest, data.margin)
    return replace(pair, why=why, more_needed=more)


def _mean(ratings: Mapping[str, float]) -> float | None:
    return fmean(ratings.values()) if ratings else None
