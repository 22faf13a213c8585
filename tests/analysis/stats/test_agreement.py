import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from analysis.stats.agreement import agreement
from analysis.stats.resampling import Spread, interval_around

GAP = np.nan


def agreement_of(table, clusters=None):
    """A row for each rater and a column for each item."""
    table = np.array(table, dtype=float)
    raters, items = np.nonzero(np.isfinite(table))
    clusters = np.arange(table.shape[1]) if clusters is None else clusters
    return agreement(items, raters, table[raters, items], clusters, np.random.default_rng(0))


@given(
    st.lists(
        st.lists(st.sampled_from([0, 0.5, 2, 7, GAP]), min_size=6, max_size=6),
        min_size=2,
        max_size=6,
    )
)
def test_alphas_match_the_krippendorff_package_with_missing_data(table):
    shared = np.array(table)[:, np.isfinite(table).sum(axis=0) > 1]
    assume(len(set(shared[np.isfinite(shared)])) > 1)
    for level, found in vars(agreement_of(table).alpha).items():
        assert found.value == pytest.approx(krippendorff.alpha(table, level_of_measurement=level))


def test_two_annotators_who_swap_two_labels_have_an_alpha_of_minus_a_half():
    assert [a.value for a in vars(agreement_of([[1, 2], [2, 1]]).alpha).values()] == [-0.5] * 3


def test_alpha_is_undefined_when_every_rating_is_5():
    found = agreement_of([[5] * 8] * 6)
    for estimate in (*vars(found.alpha).values(), found.fleiss_kappa):
        assert estimate.value is None
        assert "every rating is the same" in estimate.reason
    assert found.exact.share.value == 1


def test_alpha_is_undefined_when_no_stimulus_has_two_ratings():
    assert agreement_of([[1, GAP], [GAP, 2]]).alpha.ordinal.reason == "no stimulus has two ratings"


def test_raw_agreement_and_kappa_by_hand():
    found = agreement_of([[1, 2, 5], [1, 3, 5], [2, 5, 5]])
    assert found.exact.share.value == pytest.approx((1 / 3 + 0 + 1) / 3)
    assert found.near.share.value == pytest.approx((1 + 1 / 3 + 1) / 3)
    assert found.exact.by_chance == pytest.approx((2**2 + 2**2 + 1 + 4**2) / 81)
    assert found.fleiss_kappa.value == pytest.approx((4 / 9 - 25 / 81) / (1 - 25 / 81))


def test_kappa_needs_equal_numbers_of_ratings_but_not_the_same_annotators():
    assert agreement_of([[1, 2], [1, GAP], [GAP, 2]]).fleiss_kappa.value == 1
    assert "these have 2 to 3" in agreement_of([[1, 2], [1, 2], [GAP, 2]]).fleiss_kappa.reason


def test_the_interval_leaves_out_each_prompt_and_each_annotator():
    rng = np.random.default_rng(3)
    table = np.clip(np.round(rng.uniform(1, 5, 24) + rng.normal(0, 0.8, (6, 24))), 1, 5)
    table[rng.random(table.shape) < 0.3] = GAP
    clusters = np.arange(24) // 3

    def spread(tables):
        alphas = [krippendorff.alpha(part, level_of_measurement="ordinal") for part in tables]
        return Spread.of_jackknife(np.array(alphas))

    prompts = spread(table[:, clusters != out] for out in range(8))
    annotators = spread(np.delete(table, out, axis=0) for out in range(6))
    found = agreement_of(table, clusters)
    for alphas, total in ((found.alpha, prompts + annotators), (found.alpha_same_raters, prompts)):
        expected = interval_around(alphas.ordinal.value, total, 8, (-1, 1))
        assert (alphas.ordinal.low, alphas.ordinal.high) == pytest.approx(
            (expected.low, expected.high)
        )
