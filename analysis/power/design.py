"""A study's pairs as the simulation sees them, and one simulation of one pair."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.findings.pair_sides import sides
from analysis.power.truth import Truth, bells
from analysis.stats.contrasts import Numbers, Sample, difference
from analysis.stats.sequential import SequentialRule
from analysis.stats.verdicts import NO_VERDICT, ROUNDING, verdict
from annotation.design.model import Design, PlannedList
from annotation.scale import Scale

NO_CHANGE, SMALL_DROP, LARGE_DROP, UNCLEAR = "no change", "small drop", "large drop", "unclear"
# No number of ratings decides a difference that lies on the margin, so power is for the others.
RIGHT_VERDICTS = {NO_CHANGE: "invariance", SMALL_DROP: "sensitivity", LARGE_DROP: "sensitivity"}
NO_CHANGE_WITHIN, SMALL_DROP_FROM, LARGE_DROP_FROM = 0.5, 1.5, 3  # in margins
TOLERANCE = 0.01  # in margins; a bell's mean is only this near the one that it was placed at


@dataclass(frozen=True)
class Member:
    chances: tuple[float, ...]
    lists: int = 1  # an attention check may be in several, and gets their ratings too


@dataclass(frozen=True)
class PairDesign:
    """Equal for pairs that behave alike, which are then simulated once."""

    references: tuple[Member, ...]
    tests: tuple[Member, ...]

    def kind(self, scale: Scale, margin: float) -> str:
        weights = [member.lists for member in self.references]
        reference = np.average([m.chances for m in self.references], axis=0, weights=weights)
        changes = (np.array([m.chances for m in self.tests]) - reference) @ scale.points / margin
        if -changes.min() >= SMALL_DROP_FROM - TOLERANCE:
            return LARGE_DROP if -changes.min() >= LARGE_DROP_FROM - TOLERANCE else SMALL_DROP
        return NO_CHANGE if np.abs(changes).max() <= NO_CHANGE_WITHIN + TOLERANCE else UNCLEAR

    def simulate(self, per_list: int, runs: int, rule: "Rule", rng: np.random.Generator) -> Numbers:
        """The share of runs that end in sensitivity, invariance, open and no verdict."""
        points = np.array(rule.scale.points, dtype=float)

        def sample(*members: Member) -> Sample:
            drawn = [rng.multinomial(per_list * m.lists, m.chances, runs) for m in members]
            return Sample.of_counts(np.sum(drawn, axis=0), points)

        reference = sample(*self.references)
        contrasts = [difference(sample(test), reference) for test in self.tests]
        lists = min(sum(m.lists for m in self.references), *(m.lists for m in self.tests))
        verdicts = verdict(contrasts, per_list * lists, rule.margin, rule.min_ratings)
        return np.bincount(verdicts, minlength=NO_VERDICT + 1) / runs

    def simulate_stages(
        self, runs: int, rule: SequentialRule, scale: Scale, rng: np.random.Generator
    ) -> tuple[Numbers, Numbers]:
        """As `simulate` for an adaptive study, and the share of runs that need each stage."""
        points, members = np.array(scale.points, dtype=float), (*self.references, *self.tests)
        counts = np.zeros((len(members), runs, len(points)), int)
        verdicts, going, split = np.full(runs, NO_VERDICT), [], len(self.references)
        for stage, more in enumerate(np.diff(rule.targets, prepend=0), 1):
            going.append((verdicts == NO_VERDICT).mean())
            counts += [rng.multinomial(more, member.chances, runs) for member in members]
            if rule.targets[stage - 1] > 1:
                sides = (counts[:split].sum(axis=0), *counts[split:])
                reference, *tests = (Sample.of_counts(side, points) for side in sides)
                found = rule.judge(tests, reference, stage)
                verdicts = np.where(verdicts == NO_VERDICT, found, verdicts)
        return np.bincount(verdicts, minlength=NO_VERDICT + 1) / runs, np.array(going)


@dataclass(frozen=True)
class Rule:
    scale: Scale
    margin: float
    min_ratings: int


def pair_designs(
    dataset: Design, lists: Sequence[PlannedList], truth: Truth
) -> dict[str, PairDesign]:
    """Of the pairs that can get a verdict and for whose members something is assumed."""
    listed = Counter(name for planned in lists for name in planned.sample_ids)
    designs = {}
    for pair in dataset.pairs:
        references, tests, _ = sides(pair, dataset)
        references = tuple(name for name in references if listed[name])
        known = all(listed[name] and name in truth.chances for name in (*references, *tests))
        if references and tests and known:
            members = (
                tuple(_member(truth.chances[name], listed[name]) for name in side)
                for side in (references, tests)
            )
            designs[pair.pair_id] = PairDesign(*members)
    return designs


def stand_in_designs(scale: Scale, spread: float) -> dict[str, PairDesign]:
    """For a study without such pairs: a stimulus expected at 4 of 5 against a 4, a 3 and a 2."""
    scores = (4, 3, 2)
    means = np.array([scale.from_five_points(score) for score in scores])
    members = [_member(chances, 1) for chances in bells(means, spread, scale)]
    return {
        f"4 against {score}": PairDesign((members[0],), (member,))
        for score, member in zip(scores, members, strict=True)
    }


def _member(chances: Numbers, lists: int) -> Member:
    # NumPy refuses chances that add up to a hair over one.
    return Member(tuple(chances * (1 - ROUNDING)), lists)
