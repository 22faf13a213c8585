"""The released path of `metric_leaderboard`. The leaderboard of systems is in `systems`."""

from analysis.findings.metric_leaderboard import Leaderboard, MetricFit

__all__ = ["Leaderboard", "MetricFit"]
