import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analysis.stats.jackknife import bounded_interval, jackknife_mean, jackknife_slope

VALUES = np.array([4.1, 3.2, 4.8, 2.9, 3.6, 4.4])


def ends(estimate):
    return pytest.approx((estimate.low, estimate.high))


def test_single_values_give_students_interval():
    assert (
        ends(jackknife_mean(VALUES, range(6))) == stats.ttest_1samp(VALUES, 0).confidence_interval()
    )


def test_copies_within_a_cluster_add_nothing():
    copied = jackknife_mean(VALUES.repeat(5), np.arange(6).repeat(5))
    assert ends(copied) == stats.ttest_1samp(VALUES, 0).confidence_interval()


def test_weights_act_as_copies():
    times = [1, 2, 1, 3, 1, 2]
    copied = jackknife_mean(VALUES.repeat(times), np.arange(6).repeat(times))
    weighted = jackknife_mean(VALUES, range(6), weights=times)
    assert ends(weighted) == (copied.low, copied.high)


def test_a_crossed_clustering_counts_when_the_first_sees_nothing():
    prompts, people = np.divmod(np.arange(120), 6)
    found = jackknife_mean(VALUES[people], prompts, crossed=people)
    assert ends(found) == stats.ttest_1samp(VALUES, 0).confidence_interval()


def test_no_interval_without_evidence():
    assert jackknife_mean([], []).value is None
    assert jackknife_mean(VALUES, ["a"] * 6).reason == "it rests on one prompt"
    assert jackknife_mean([2, 2, 2], range(3)).reason == "the values do not vary"


@pytest.mark.parametrize("fives", [3, 10, 19])
def test_two_valued_ratings_give_jeffreys_interval(fives):
    share = fives / 20
    found = bounded_interval(1 + 4 * share, 16 * share * (1 - share) / 20, 20, (1, 5))
    assert found == pytest.approx(
        1 + 4 * np.array(proportion_confint(fives, 20, method="jeffreys"))
    )


def test_a_few_values_at_the_ceiling_leave_room_below():
    found = jackknife_mean([5, 5, 5], range(3), bounds=(1, 5))
    assert found.high == 5
    assert 1 < found.low < 4


def test_slope_is_least_squares_refitted_without_each_cluster():
    rng = np.random.default_rng(0)
    x, strata, clusters = rng.normal(size=200), np.arange(200) % 2, np.arange(200) // 4
    x += 3 * strata
    y = 0.5 * x - 4 * strata + rng.normal(size=50)[clusters]
    design = np.column_stack([x, np.eye(2)[strata]])
    slope = sm.OLS(y, design).fit().params[0]
    refits = [sm.OLS(y[clusters != c], design[clusters != c]).fit().params[0] for c in range(50)]
    se = np.sqrt(np.sum((np.array(refits) - slope) ** 2))
    found = jackknife_slope(x, y, strata, clusters)
    assert found.value == pytest.approx(slope)
    assert (found.high - slope) / se == pytest.approx(2.02, abs=0.05)
    assert jackknife_slope(strata, y, strata, clusters).value is None
