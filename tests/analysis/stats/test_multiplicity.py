import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from analysis.stats.multiplicity import benjamini_hochberg, holm


@pytest.mark.parametrize(("adjust", "method"), [(holm, "holm"), (benjamini_hochberg, "fdr_bh")])
def test_adjusted_p_values_are_those_of_statsmodels(adjust, method):
    with_ties = (np.random.default_rng(0).random(60) ** 4).round(3)
    for p in (with_ties, [0.03], [1, 0, 1]):
        assert adjust(p) == pytest.approx(multipletests(p, method=method)[1])
    assert adjust([]) == []
