import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats.plackett_luce import PENALTY, fit_worths


def test_two_members_are_a_binomial_logit():
    fit = fit_worths(np.array([[1, 2]] * 8 + [[2, 1]] * 2))
    assert fit.penalty == 0
    assert fit.difference(0, 1).value == pytest.approx(np.log(8 / 2))
    assert fit.difference_se(0, 1) == pytest.approx(np.sqrt(1 / 8 + 1 / 2))
    assert fit.of(0).high == pytest.approx((np.log(4) + 1.959964 * np.sqrt(5 / 8)) / 2)


@given(st.integers(2, 6).flatmap(lambda m: st.lists(st.permutations(range(m)), min_size=1)))
def test_agrees_with_choix(orders):
    fit = fit_worths(np.argsort(orders, axis=1) + 1)
    expected = choix.opt_rankings(len(orders[0]), orders, alpha=fit.penalty or 1e-9, tol=1e-10)
    assert fit.log_worths == pytest.approx(expected - expected.mean(), abs=1e-3)


def test_penalised_when_a_set_always_wins_though_no_single_member_does():
    assert fit_worths(np.array([[1, 2, 3, 4], [2, 1, 4, 3]])).penalty == PENALTY


def test_a_long_unanimous_order_stays_finite():
    fit = fit_worths(np.tile(np.arange(1, 301), (100, 1)))
    assert (np.diff(fit.log_worths) < 0).all()
    assert np.isfinite(fit.covariance).all()
