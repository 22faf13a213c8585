from collections import defaultdict
from fractions import Fraction
from itertools import combinations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats import pairwise
from analysis.stats.pairwise import pairwise_accuracy
from analysis.stats.resampling import Spread, interval_around


def accuracy(scores, target, clusters, per_cluster=False):
    arrays = np.array(scores, dtype=float), np.array(target, dtype=float), np.array(clusters)
    return pairwise_accuracy(*arrays, np.random.default_rng(0), per_cluster=per_cluster)


def by_definition(rows, epsilon, per_cluster):
    """In exact fractions."""
    right = defaultdict(list)
    for (a, x, one), (b, y, other) in combinations(rows, 2):
        if one == other or not per_cluster:
            said = 0 if abs(a - b) <= epsilon else (a > b) - (a < b)
            right[one if per_cluster else 0].append(Fraction(said == (x > y) - (x < y)))
    return mean(map(mean, right.values()))


@given(
    st.lists(
        st.tuples(
            st.builds(Fraction, st.integers(0, 12), st.sampled_from([3, 7, 10])),
            st.builds(Fraction, st.integers(9, 12), st.just(3)),
            st.integers(0, 2),
        ),
        min_size=4,
        max_size=10,
    ),
    st.booleans(),
)
def test_it_matches_the_definition_in_exact_arithmetic(rows, per_cluster):
    candidates = sorted({0, *(abs(a[0] - b[0]) for a, b in combinations(rows, 2))})
    best = max(candidates, key=lambda epsilon: by_definition(rows, epsilon, per_cluster))
    found = accuracy(*zip(*rows, strict=True), per_cluster)
    assert found.accuracy.value == pytest.approx(by_definition(rows, best, per_cluster))
    assert found.epsilon == pytest.approx(best)
    assert found.always_tie.value == pytest.approx(by_definition(rows, 99, per_cluster))


def test_epsilon_cannot_pass_between_differences_that_only_rounding_separates():
    # 0.3 − 0.2 comes out below 0.4 − 0.3, and people tie just the first of the two.
    assert accuracy([0.2, 0.3, 0.4], [3, 3, 4], [0, 1, 2]).accuracy.value == pytest.approx(2 / 3)


def test_the_interval_leaves_out_one_prompt_at_a_time():
    rng = np.random.default_rng(1)
    target, clusters = rng.normal(size=24), np.arange(24) // 3
    rows = list(
        zip((target + rng.normal(size=24)).tolist(), target.tolist(), clusters, strict=True)
    )
    without = [by_definition([r for r in rows if r[2] != out], 0, False) for out in range(8)]
    found = accuracy(*zip(*rows, strict=True)).accuracy
    expected = interval_around(
        found.value, Spread.of_jackknife(np.array(without, float)), 8, (0, 1)
    )
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_cross_validation_gives_no_credit_for_an_epsilon_that_suits_one_prompt():
    # Only the first prompt's stimuli tie, and only it shows that ε = 1 would pay.
    scores, target = [0, 1, *[0, 5] * 4], [3, 3, *[1, 2] * 4]
    found = accuracy(scores, target, np.arange(10) // 2, per_cluster=True)
    assert (found.accuracy.value, found.epsilon) == (1, 1)
    assert found.cross_validated.value == pytest.approx(4 / 5)


@pytest.mark.parametrize("per_cluster", [False, True])
def test_a_sample_of_the_pairs_lands_near_all_of_them(monkeypatch, per_cluster):
    rng = np.random.default_rng(2)
    target = rng.integers(1, 6, 600)
    arguments = target + rng.normal(0, 0.5, 600), target, np.arange(600) % 7, per_cluster
    whole = accuracy(*arguments)
    monkeypatch.setattr(pairwise, "MAX_PAIRS", 12_000)
    sample = accuracy(*arguments)
    assert (whole.sampled, sample.sampled, sample.pairs) == (False, True, 12_000)
    assert sample.accuracy.value == pytest.approx(whole.accuracy.value, abs=0.015)
    assert sample.always_tie.value == pytest.approx(whole.always_tie.value, abs=0.015)


def test_random_scores_get_what_chance_is_said_to_give():
    rng = np.random.default_rng(0)
    target = rng.choice([2, 3, 4, 5], 800)
    found = accuracy(rng.random(800), target, np.arange(800))
    assert found.by_chance == pytest.approx(3 / 8, abs=0.005)
    assert found.accuracy.low < found.by_chance < found.accuracy.high


def test_prompts_with_one_stimulus_each_have_no_pairs():
    found = accuracy([1, 2, 3], [1, 2, 3], [0, 1, 2], per_cluster=True)
    assert (found.accuracy.reason, found.epsilon) == ("no prompt has two stimuli", None)
