import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from analysis.stats.calibration import absolute_error, calibrated_mae, monotone_map


def least_error(scores, target):
    """A linear programme over one value for each distinct score, then one error for each point."""
    levels = np.unique(scores, return_inverse=True)[1]
    values, errors = np.eye(levels.max() + 1), np.eye(len(scores))
    rising = np.hstack([values[:-1] - values[1:], np.zeros((len(values) - 1, len(scores)))])
    limits = np.vstack([np.hstack([side * values[levels], -errors]) for side in (1, -1)] + [rising])
    cost = [0] * len(values) + [1] * len(scores)
    return linprog(cost, limits, [*target, *-target, *[0] * len(rising)]).fun


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 9)), min_size=1, max_size=14))
def test_no_rising_map_has_less_absolute_error(points):
    scores, target = np.array(points, dtype=float).T
    knots, values = monotone_map(scores, target)
    assert (np.diff(values) >= 0).all()
    error = np.abs(np.interp(scores, knots, values) - target).sum()
    assert error == pytest.approx(least_error(scores, target), abs=1e-7)


def test_a_curved_score_is_straightened_and_a_backward_one_is_not():
    target, clusters = np.tile([1.0, 2, 3, 4, 5], 10), np.arange(50) // 5
    assert calibrated_mae(np.exp(target), target, clusters, np.random.default_rng(0)).value == 0
    assert calibrated_mae(
        -target, target, clusters, np.random.default_rng(0)
    ).value == pytest.approx(1.2)


def test_a_prompt_is_never_mapped_by_its_own_stimuli():
    # Each prompt is off the line through its neighbours, and its own twin would give it away.
    scores, target = np.arange(5.0).repeat(2), np.array([1.0, 1, 3, 5, 5]).repeat(2)
    found = calibrated_mae(scores, target, scores, np.random.default_rng(0))
    assert found.value == pytest.approx((0 + 1 + 0 + 1 + 0) / 5)


def test_four_prompts_are_too_few_to_cross_validate():
    found = calibrated_mae(np.arange(4.0), np.arange(4.0), np.arange(4), np.random.default_rng(0))
    assert found.reason == "cross-validation needs 5 prompts, and this has 4"


def test_an_errors_interval_stops_at_zero():
    found = absolute_error(5, np.array([5.0, 5, 5, 1]), np.arange(4))
    assert (found.value, found.low) == (1, 0)
