import numpy as np
import pytest
from scipy import stats

from analysis.stats import correlation
from analysis.stats.correlation import (
    correlations,
    spearman,
    weighted_kendall,
    weighted_pearson,
    weighted_spearman,
)
from analysis.stats.resampling import cluster_weights

ORACLES = (stats.pearsonr, stats.spearmanr, stats.kendalltau)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def points(rng):
    x = rng.integers(0, 8, 60).astype(float)
    return x, x + rng.integers(0, 6, 60), np.arange(60) // 3


def test_all_three_match_scipy_with_ties(points, rng):
    found = correlations(*points, rng)
    for estimate, oracle in zip(
        (found.pearson, found.spearman, found.kendall), ORACLES, strict=True
    ):
        assert estimate.value == pytest.approx(oracle(*points[:2]).statistic)
        assert -1 < estimate.low < estimate.value < estimate.high < 1
    assert spearman(*points, rng) == found.spearman


@pytest.mark.parametrize("limit", [2500, 10])
def test_a_weight_is_the_same_as_repeating_the_point(points, rng, monkeypatch, limit):
    monkeypatch.setattr(correlation, "MAX_POINTS_FOR_ALL_PAIRS", limit)
    x, y, clusters = points
    weights = cluster_weights(clusters, rng, 4)
    ours = weighted_pearson(x, y), weighted_spearman(x, y), weighted_kendall(x, y, clusters)
    for statistic, oracle in zip(ours, ORACLES, strict=True):
        repeated = [oracle(x.repeat(row), y.repeat(row)).statistic for row in weights.astype(int)]
        assert statistic(weights) == pytest.approx(repeated)


def test_copies_within_a_prompt_do_not_narrow_the_interval(points, rng):
    x, y, _ = points
    once = spearman(x, y, np.arange(60), rng)
    copied = spearman(x.repeat(4), y.repeat(4), np.arange(60).repeat(4), rng)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_rounding_errors_do_not_break_ties(rng):
    found = correlations([0.1 + 0.2, 0.3, 0.5, 0.7], [1, 2, 3, 4], list("abcd"), rng)
    assert found.kendall.value == pytest.approx(5 / np.sqrt(5 * 6))


def test_gaps_are_left_out_and_huge_scores_do_not_overflow(rng):
    found = correlations(
        [1e300, 2e300, np.nan, 4e300, 3e300], [1, 2, 3, 4, np.nan], list("abcde"), rng
    )
    assert (found.n, found.pearson.value) == (3, pytest.approx(1))


@pytest.mark.parametrize(
    ("x", "reason"), [([], "needs 3 stimuli"), ([1, 2], "needs 3 stimuli"), ([2, 2, 2], "the same")]
)
def test_an_undefined_correlation_says_why(x, reason, rng):
    found = spearman(x, range(len(x)), range(len(x)), rng)
    assert found.value is None
    assert reason in found.reason


def test_one_prompt_gives_a_value_and_no_interval(points, rng):
    found = correlations(*points[:2], ["same"] * 60, rng).kendall
    assert found.value > 0.5
    assert found.reason == "fewer than 5 prompts to resample"
