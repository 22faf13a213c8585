import numpy as np
import pytest
from scipy import stats

from analysis.stats import resampling
from analysis.stats.resampling import (
    Spread,
    bootstrap,
    cluster_weights,
    interval_around,
    jackknife,
    random_blocks,
)

VALUES = np.array([1.0, 2, 3, 4, 5, 6, 7, 8])


def mean_of(values):
    return lambda weights: weights @ values / weights.sum(axis=1)


def test_a_resample_draws_as_many_clusters_as_there_are_and_keeps_each_whole():
    weights = cluster_weights(list("abacb"), np.random.default_rng(0), 200)
    assert (weights[:, 0] == weights[:, 2]).all()
    assert (weights[:, 1] == weights[:, 4]).all()
    assert (weights[:, [0, 1, 3]].sum(axis=1) == 3).all()
    assert weights.max() == 3


def test_blocks_are_even_and_never_split_a_cluster():
    blocks = random_blocks(np.repeat(np.arange(10), 3), np.random.default_rng(0), 5)
    assert np.bincount(blocks).tolist() == [6] * 5
    assert (blocks.reshape(10, 3) == blocks[::3, None]).all()


def test_the_jackknife_of_a_mean_is_students_interval():
    replicates = jackknife(mean_of(VALUES), np.arange(8), np.random.default_rng(0))
    found = interval_around(VALUES.mean(), Spread.of_jackknife(replicates), 8)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(VALUES, 0).confidence_interval()
    )


def test_many_clusters_are_left_out_in_blocks_and_in_batches(monkeypatch):
    monkeypatch.setattr(resampling, "WEIGHTS_AT_ONCE", 30_000)
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000)
    left_out = jackknife(mean_of(values), np.arange(2000), rng)
    drawn = bootstrap(mean_of(values), np.arange(2000), rng)
    assert (len(left_out), len(drawn)) == (500, 1000)
    assert Spread.of_jackknife(left_out).variance == pytest.approx(1 / 2000, rel=0.2)
    assert drawn.var() == pytest.approx(1 / 2000, rel=0.2)


def test_one_cluster_that_carries_the_statistic_leaves_few_degrees_of_freedom():
    assert Spread.of_jackknife(np.array([0.0] * 99 + [1])).freedom < 2.1


def test_spreads_add_as_in_welchs_test():
    few, many = np.array([1.0, 5, 9]), VALUES
    total = Spread(few.var(ddof=1) / 3, 2) + Spread(many.var(ddof=1) / 8, 7)
    assert total.freedom == pytest.approx(stats.ttest_ind(few, many, equal_var=False).df)


def test_between_minus_one_and_one_the_interval_is_fishers():
    found = interval_around(0.8, Spread((1 - 0.8**2) ** 2 / 100, 1e9), 103, (-1, 1))
    assert (found.low, found.high) == pytest.approx(
        np.tanh(np.arctanh(0.8) + np.array([-0.196, 0.196])), abs=1e-4
    )


@pytest.mark.parametrize(
    ("variance", "clusters", "reason"),
    [(0.1, 4, "fewer than 5 prompts"), (0, 9, "the same value"), (np.nan, 9, "rests on one")],
)
def test_a_missing_interval_says_why(variance, clusters, reason):
    found = interval_around(0.5, Spread(variance, 3), clusters)
    assert (found.value, found.low) == (0.5, None)
    assert reason in found.reason
