"""P-values adjusted for their number."""

import gc
from collections.abc import Iterable


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm (1979): controls the chance of any false finding."""
    # statsmodels collects garbage in each call, and a report makes a call for every ranked group.
    gc.freeze()
    try:
        return _adjusted(p_values, "holm")
    finally:
        gc.unfreeze()


def benjamini_hochberg(p_values: Iterable[float]) -> list[float]:
    """Benjamini and Hochberg (1995): controls the expected share of false findings."""
    return _adjusted(p_values, "fdr_bh")


def _adjusted(p_values: Iterable[float], method: str) -> list[float]:
    from statsmodels.stats.multitest import multipletests

    p = list(map(float, p_values))
    return multipletests(p, method=method)[1].tolist() if p else []
