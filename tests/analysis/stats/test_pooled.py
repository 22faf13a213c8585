import numpy as np
import pytest
from scipy import stats

from analysis.stats.pooled import Share, pooled_gap, pooled_share


def ends(estimate):
    return estimate.low, estimate.high


@pytest.mark.parametrize(("right", "n"), [(0, 3), (7, 20), (20, 20)])
def test_one_answer_an_image_gives_wilsons_interval(right, n):
    estimate = pooled_share([Share(i < right, 1, str(i)) for i in range(n)])
    assert ends(estimate) == pytest.approx(stats.binomtest(right, n).proportion_ci(method="wilson"))


def test_copies_of_an_answer_do_not_narrow_the_interval():
    once = [Share(i % 3 > 0, 1, str(i)) for i in range(60)]
    assert ends(pooled_share(once * 9)) == pytest.approx(ends(pooled_share(once)), abs=0.005)


def test_annotators_who_differ_widen_it():
    cells = [(str(image), who) for image in range(40) for who in "abcd"]
    shares = [Share((who < "c") != (image == "0"), 1, image, who) for image, who in cells]
    assert pooled_share(shares).low < 0.2


def test_says_why_there_is_no_value_or_interval():
    assert pooled_share([Share(0, 0, "a")]).value is None
    few = pooled_share([Share(1, 2, "a"), Share(1, 4, "b")])
    assert (few.value, few.reason) == (1 / 3, "fewer than 5 images")


def test_covers_the_truth_with_skewed_shares_and_uneven_weights():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        wholes = rng.gamma(2, size=20)
        parts = wholes * rng.beta(4, 1, 20)
        estimate = pooled_share(list(map(Share, parts, wholes, map(str, range(20)))))
        covered += estimate.low <= 0.8 <= estimate.high
    assert covered / 2000 == pytest.approx(0.95, abs=0.02)


def test_a_gap_is_paired():
    rng = np.random.default_rng(0)
    first = rng.uniform(0.1, 0.8, 400)
    second = first + rng.normal(0.03, 0.02, 400)
    gap = pooled_gap(*([Share(x, 1, str(i)) for i, x in enumerate(xs)] for xs in (first, second)))
    assert ends(gap) == pytest.approx(
        stats.ttest_rel(first, second).confidence_interval(), abs=1e-5
    )
