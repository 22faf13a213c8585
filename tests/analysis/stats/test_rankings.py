import numpy as np
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.stats.multitest import multipletests

from analysis.stats.estimate import Estimate
from analysis.stats.plackett_luce import fit_worths
from analysis.stats.rankings import consensus_order, duels, friedman_p, kendall_w, tau_between

RANKS = np.random.default_rng(1).normal([0, 0.3, 1.5, 3], size=(25, 4)).argsort().argsort() + 1
TIED = stats.rankdata(
    np.random.default_rng(2).normal([0, 0.3, 1, 1.5], size=(40, 4)).round(), "min", axis=1
).astype(int)


def test_w_is_friedmans_statistic_rescaled():
    expected = stats.friedmanchisquare(*RANKS.T)
    w = kendall_w(RANKS)
    assert w.value == pytest.approx(expected.statistic / (25 * 3))
    assert friedman_p(w.value, 25, 4) == pytest.approx(expected.pvalue)
    assert 0 < w.low < w.value < w.high < 1


def test_ties_are_corrected_for_in_w_and_left_out_of_sign_tests():
    expected = stats.friedmanchisquare(*TIED.T)
    assert kendall_w(TIED).value == pytest.approx(expected.statistic / (40 * 3))
    won, lost = (TIED[:, 0] < TIED[:, 2]).sum(), (TIED[:, 0] > TIED[:, 2]).sum()
    assert won + lost < 40
    assert duels(TIED).p[0, 2] == pytest.approx(stats.binomtest(won, won + lost).pvalue)
    assert duels(TIED).share(0, 2).value == won / (won + lost)


def test_worths_with_ties_are_those_of_a_cox_model_with_a_stratum_for_each_ranking():
    picked = (TIED.max(axis=1, keepdims=True) > TIED).ravel()
    members, rankings = np.tile(np.eye(4)[:, 1:], (40, 1)), np.repeat(np.arange(40), 4)
    cox = PHReg(TIED.ravel(), members, picked, strata=rankings, ties="efron").fit()
    fit = fit_worths(TIED)
    assert fit.log_worths[1:] - fit.log_worths[0] == pytest.approx(cox.params, abs=1e-5)
    assert [fit.difference_se(i, 0) for i in (1, 2, 3)] == pytest.approx(cox.bse, abs=1e-5)


def test_a_shared_first_place_is_worth_less_than_a_sole_one():
    assert consensus_order(np.array([[1, 4, 1, 1], [3, 1, 3, 2]])) == [3, 1, 0, 2]


def test_rankings_that_tie_everything_say_nothing():
    level = np.ones((6, 3), dtype=int)
    assert kendall_w(level).reason == "everyone tied all members"
    assert (duels(level).share(0, 1).value, duels(level).p[0, 1]) == (None, 1)
    assert fit_worths(level).log_worths == pytest.approx([0, 0, 0])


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
