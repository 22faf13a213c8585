import numpy as np
import pytest
from scipy import stats

from analysis.stats.split_half import split_half


def halves(table, raters=None, **options):
    """A row for each item."""
    items, columns = np.indices(np.shape(table))
    raters = columns if raters is None else raters
    entries = items.ravel(), raters.ravel(), np.ravel(table).astype(float)
    return split_half(*entries, np.arange(len(table)), np.random.default_rng(0), **options)


def test_two_annotators_give_spearman_and_browns_formula():
    table = np.array([[1, 2], [2, 1], [3, 4], [4, 3], [5, 5], [2, 5]])
    for ranks, oracle in ((False, stats.pearsonr), (True, stats.spearmanr)):
        r = oracle(*table.T).statistic
        assert halves(table, ranks=ranks).reliability.value == pytest.approx(2 * r / (1 + r))


@pytest.mark.parametrize("raters", [3, 12])
def test_the_ceiling_is_what_the_noise_free_means_reach(raters):
    rng = np.random.default_rng(raters)
    truth = rng.normal(size=4000)
    table = truth[:, None] + rng.normal(0, 1.5, (4000, raters))
    found = halves(table)
    assert found.reliability.value == pytest.approx(1 / (1 + 1.5**2 / raters), abs=0.02)
    reached = stats.pearsonr(truth, table.mean(axis=1)).statistic
    assert found.ceiling.value == pytest.approx(reached, abs=0.015)


def test_the_biases_of_a_lists_annotators_count_as_noise():
    rng = np.random.default_rng(0)
    raters = np.arange(2000)[:, None] // 5 * 4 + np.arange(4)
    table = rng.normal(size=(2000, 1)) + rng.normal(0, 2, 1600)[raters]
    assert halves(table, raters).reliability.value == pytest.approx(1 / (1 + 4 / 4), abs=0.08)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ([[1], [2], [3]], "needs 3 stimuli"),
        ([[4, 4]] * 5, "do not vary"),
        ([[1, 5], [3, 3], [5, 1]], "do not agree at all"),
    ],
)
def test_an_undefined_reliability_says_why(table, reason):
    assert halves(table).ceiling.value is None
    assert reason in halves(table).ceiling.reason
