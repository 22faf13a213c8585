import numpy as np
import pytest
from scipy import stats

from analysis.stats.weighted_means import Rated, weighted_sum

FIRST, SECOND = np.array([5, 4, 5, 3, 4, 5, 2.0]), np.array([3, 1, 4, 2, 2, 5, 1.0])
PEOPLE = np.arange(7)


def test_different_annotators_give_welchs_interval():
    found = weighted_sum([Rated(PEOPLE, FIRST), Rated(PEOPLE[:5] + 7, SECOND[:5])], [1, -1], span=0)
    expected = stats.ttest_ind(FIRST, SECOND[:5], equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_the_same_annotators_give_the_paired_interval():
    found = weighted_sum([Rated(PEOPLE, FIRST), Rated(PEOPLE, SECOND)], [1, -1], span=0)
    expected = stats.ttest_rel(FIRST, SECOND).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_unanimous_ratings_still_leave_doubt():
    fives = [Rated(np.arange(10) + start, np.full(10, 5.0)) for start in (0, 10)]
    found = weighted_sum(fives, [1, -1], span=4)
    assert (found.value, found.high) == pytest.approx((0, stats.t.ppf(0.975, 18) * 2 / 10))
