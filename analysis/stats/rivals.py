"""The released name of `paired_bootstrap`."""

from analysis.stats.paired_bootstrap import Comparison, compare_scores

__all__ = ["Comparison", "compare_scores"]
