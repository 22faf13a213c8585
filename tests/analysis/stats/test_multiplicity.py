import pytest

from analysis.stats.multiplicity import benjamini_hochberg, holm


# R: p.adjust(c(0.04, 0.01, 0.5, 0.04, 0.03), "holm"), and "BH"
@pytest.mark.parametrize(
    ("adjust", "expected"),
    [(holm, [0.12, 0.05, 0.5, 0.12, 0.12]), (benjamini_hochberg, [0.05, 0.05, 0.5, 0.05, 0.05])],
)
def test_adjusted_p_values_are_those_of_r(adjust, expected):
    assert adjust(iter([0.04, 0.01, 0.5, 0.04, 0.03])) == pytest.approx(expected)
    assert adjust([1, 0, 1]) == [1, 0, 1]
    assert adjust([]) == []
