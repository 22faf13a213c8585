"""Expected values are from R 4's t.test, or worked by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.stats.contrasts import Sample, contrast, difference
from analysis.stats.verdicts import margin_p_values

TEST = [5, 4, 5, 3, 2, 5, 4, 4, 1, 5, 3, 4]
REFERENCE = [5, 5, 4, 5, 5, 3, 5, 5, 4, 5, 5, 5]
LONGER = [*REFERENCE, 4, 5, 5]
ratings = st.lists(st.integers(1, 5), min_size=2, max_size=30)


def by(ratings, first=0):
    return {str(first + index): rating for index, rating in enumerate(ratings)}


@pytest.mark.parametrize(
    ("reference", "confidence", "design", "from_r"),
    [
        (by(LONGER, 50), 0.95, "independent", (-1.778856288, -0.054477046, 0.038668914, 15.01433)),
        (by(REFERENCE), 0.95, "paired", (-1.872924751, 0.039591418, 0.058591164, 11)),
        (by(LONGER, 50), 59 / 60, "independent", (-2.00626910, 0.17293577, 0.03866891, 15.01433)),
        (by([5] * 12, 50), 0.95, "independent", (-2.068392392, -0.431607608, 0.006344191, 11)),
    ],
)
def test_matches_r(reference, confidence, design, from_r):
    found = contrast(by(TEST), reference, confidence)
    assert found.design == design
    assert (found.estimate.low, found.estimate.high, found.p, found.df) == pytest.approx(from_r)


def test_partial_overlap_by_hand():
    # Three rated both, with r = 1/2; each side has variance 5/2 and five ratings.
    test = {"a": 2, "b": 3, "c": 4, "d": 1, "e": 5}
    reference = {"a": 3, "b": 5, "c": 4, "f": 2, "g": 6}
    found = contrast(test, reference)
    assert (found.design, found.n_shared, found.estimate.value) == ("overlapping", 3, -1)
    assert found.se == pytest.approx(math.sqrt(0.5 + 0.5 - 2 * 3 * 0.5 * 2.5 / 25))
    assert found.df == pytest.approx(2 + (8 - 2) * 4 / 10)


@given(ratings, ratings)
def test_agrees_with_scipy_on_any_ratings(test, reference):
    found = contrast(by(test), by(reference, 50))
    if found.se:
        summaries = [(np.mean(x), np.std(x, ddof=1), len(x)) for x in (test, reference)]
        oracle = stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False)
        assert found.p == pytest.approx(oracle.pvalue)
    assert found.estimate.low <= np.mean(test) - np.mean(reference) <= found.estimate.high


@pytest.mark.parametrize(
    ("test", "reference", "value", "p"),
    [
        (by([5] * 9), by([5] * 9, 50), 0, 1),
        (by([2] * 9), by([5] * 9, 50), -3, 0),
        (by([1, 2, 4, 3]), by([2, 3, 5, 4]), -1, 0),
    ],
)
def test_zero_variance_is_a_result(test, reference, value, p):
    found = contrast(test, reference)
    assert (found.estimate.low, found.estimate.high, found.p) == (value, value, p)
    assert found.lopsided


def test_too_few_ratings_say_so():
    assert contrast({}, by(TEST)).estimate.value is None
    one = contrast({"z": 2}, by([4, 5])).estimate
    assert (one.value, one.low, one.reason) == (-2.5, None, "a side has one rating")


def test_a_few_dissenters_are_lopsided_and_a_broad_spread_is_not():
    assert contrast(by([5] * 56 + [2] * 4), by([5] * 60, 100)).lopsided
    assert not contrast(by([2, 3, 4, 5] * 15), by([4, 5, 5] * 20, 100)).lopsided


def test_counts_give_the_same_sample_as_ratings():
    counts = np.bincount(TEST, minlength=6)[1:]
    assert Sample.of_counts(counts, np.arange(1, 6)) == pytest.approx((12, 3.75, 73 / 44))


def test_a_unanimous_side_is_lopsided_though_the_sample_shows_no_skew():
    assert contrast(by([4, 5] * 30), by([5] * 60, 100)).lopsided


def test_p_values_against_the_margin_are_those_of_one_sided_t_tests():
    reference, tests = [5, 4, 5, 5, 3, 4, 5, 4], ([3, 4, 2, 4, 3, 3, 5], [5, 4, 4, 5, 5, 3])
    found = [difference(*(Sample.of(np.array(x)) for x in (test, reference))) for test in tests]

    def one_sided(test, bound, side):
        shifted = np.array(test) - bound
        return stats.ttest_ind(shifted, reference, equal_var=False, alternative=side).pvalue

    drop = 2 * min(one_sided(test, -0.5, "less") for test in tests)
    within = max(one_sided(t, *h) for t in tests for h in ((-0.5, "greater"), (0.5, "less")))
    assert margin_p_values(found, 0.5) == pytest.approx((drop, within))
