import numpy as np
import pytest
from scipy import stats

from analysis.stats.paired_bootstrap import compare_scores

RNG = np.random.default_rng(0)
TARGET, CLUSTERS = RNG.normal(size=160), np.arange(160) // 2
NOISE = RNG.normal(size=(10, 160))


def compare(**scores):
    return compare_scores(scores, TARGET, CLUSTERS, np.random.default_rng(0))


def test_a_clear_winner_survives_holms_correction_over_45_comparisons():
    found = compare(
        best=TARGET + 0.3 * NOISE[0], **{f"m{i}": TARGET + 2 * NOISE[i] for i in range(1, 10)}
    )
    assert len(found) == 45
    assert [c.first for c in found if c.differs] == ["best"] * 9
    smallest = sorted(found, key=lambda c: c.p)
    assert [c.p_holm / c.p for c in smallest[:2]] == pytest.approx([45, 44])


def test_pairing_finds_a_gap_that_is_small_beside_each_correlations_error():
    (found,) = compare(a=TARGET + 1.0 * NOISE[0], b=TARGET + 1.15 * NOISE[0])
    assert found.difference.value < 0.06
    assert found.differs


def test_the_error_matches_scipys_bootstrap_of_whole_prompts():
    a, b = TARGET + NOISE[0], TARGET + NOISE[1]

    def difference(prompts):
        chosen = np.concatenate([2 * prompts, 2 * prompts + 1])
        rho = np.corrcoef(stats.rankdata([a[chosen], b[chosen], TARGET[chosen]], axis=1))[2]
        return rho[0] - rho[1]

    oracle = stats.bootstrap([np.arange(80)], difference, n_resamples=600, method="basic", rng=1)
    (found,) = compare(a=a, b=b)
    error = (found.difference.high - found.difference.value) / stats.t.ppf(0.975, 79)
    assert error == pytest.approx(oracle.standard_error, rel=0.12)


def test_only_the_stimuli_that_both_scored_count():
    whole, partial = TARGET + NOISE[0], np.where(CLUSTERS < 30, TARGET + NOISE[1], np.nan)
    (found,) = compare(whole=whole, partial=partial)
    rho = [stats.spearmanr(scores[:60], TARGET[:60]).statistic for scores in (whole, partial)]
    assert (found.n, found.difference.value) == (60, pytest.approx(rho[0] - rho[1]))


def test_scores_that_cannot_be_tested_get_no_p_value():
    early, late = (np.where(half, TARGET, np.nan) for half in (CLUSTERS < 40, CLUSTERS >= 40))
    found = compare(early=early, late=late) + compare(a=NOISE[0], twice=2 * NOISE[0])
    assert [(c.p, c.differs) for c in found] == [(None, False)] * 2
    assert [c.difference.value for c in found] == [None, 0]
