import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from analysis.stats.estimate import Estimate
from analysis.stats.rankings import duels, friedman_p, kendall_w, tau_between

RANKS = np.random.default_rng(1).normal([0, 0.3, 1.5, 3], size=(25, 4)).argsort().argsort() + 1


def test_w_is_friedmans_statistic_rescaled():
    expected = stats.friedmanchisquare(*RANKS.T)
    w = kendall_w(RANKS)
    assert w.value == pytest.approx(expected.statistic / (25 * 3))
    assert friedman_p(w.value, 25, 4) == pytest.approx(expected.pvalue)
    assert 0 < w.low < w.value < w.high < 1


def test_w_at_its_ends():
    unanimous = kendall_w(np.array([[1, 2, 3]] * 10))
    assert (unanimous.value, unanimous.high) == pytest.approx((1, 1))
    assert unanimous.low < 0.7
    opposed = kendall_w(np.array([[1, 2, 3], [3, 2, 1]] * 5))
    assert (opposed.value, opposed.low) == (0, 0)
    assert opposed.high > 0.2
    assert kendall_w(RANKS[:1]).value is None


def test_duels_are_holm_adjusted_binomial_tests():
    met, upper = duels(RANKS), np.triu_indices(4, 1)
    tests = [
        stats.binomtest(int((RANKS[:, a] < RANKS[:, b]).sum()), 25)
        for a, b in zip(*upper, strict=True)
    ]
    p = [test.pvalue for test in tests]
    assert met.p[upper] == pytest.approx(p)
    assert met.p_holm.T[upper] == pytest.approx(multipletests(p, method="holm")[1])
    share = met.share(0, 1)
    assert (share.low, share.high) == pytest.approx(tests[0].proportion_ci())
    assert met.beats[0, 3]
    assert not met.beats[3, 0]


def test_tau_lets_unsettled_pairs_go_either_way():
    places, expected = np.array([0, 1, 2, 3]), np.array([1, 0, 2, 3])
    beats = np.triu(np.ones((4, 4), bool), 1)
    tau = stats.kendalltau(places, expected).statistic
    assert vars(tau_between(places, expected, beats)) == pytest.approx(
        vars(Estimate(tau, tau, tau))
    )
    beats[0, 1] = beats[2, 3] = False
    found = tau_between(places, expected, beats)
    assert (found.low, found.high) == pytest.approx((2 / 6, 1))
