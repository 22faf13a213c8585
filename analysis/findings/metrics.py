"""How well automatic metrics stand in for people."""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.data import Skipped, StudyData
from analysis.findings.agreement import find_split_half
from analysis.findings.groups import human_rankings
from analysis.findings.metric_audit import Audit, audit_metrics
from analysis.findings.metric_leaderboard import Leaderboard, rank_metrics, target_scores
from analysis.findings.metric_rankings import RankingAgreement, agree_with_orders
from analysis.stats.estimate import Estimate
from annotation.origins import Origin


@dataclass(frozen=True)
class NoiseCeiling:
    """About the highest correlation with these human means that any metric can expect."""

    pearson: Estimate
    spearman: Estimate
    n: int


@dataclass(frozen=True)
class MetricsFinding:
    human: Leaderboard  # without ratings, every number in it is undefined
    hypothetical: Leaderboard | None
    noise_ceiling: NoiseCeiling
    audit: Audit
    rankings: Mapping[str, RankingAgreement]  # with ranking_human, by metric
    hypothetical_rankings: Mapping[str, RankingAgreement]
    stimuli: int  # attention checks aside
    gaps: Mapping[str, int]  # how many of those each metric has no score for
    lower_is_better: frozenset[str]  # flipped before everything else
    origins: Mapping[str, Origin]  # of the metrics that `score` computed

    @property
    def main(self) -> Leaderboard:
        """Against people, if there are ratings."""
        return self.human if self.human.n else self.hypothetical or self.human


def find_metrics(data: StudyData) -> MetricsFinding | Skipped:
    if data.metric_scores.empty:
        return Skipped(
            "There are no metric scores. Upload some in the console, run score or import_metrics, "
            "or give --metrics."
        )
    names = sorted(data.metric_scores["metric"].unique())
    flipped = data.lower_is_better.intersection(names)
    scores = (
        data.metric_scores.dropna(subset="sample_id")
        .pivot(index="sample_id", columns="metric", values="score")
        .reindex(index=data.stimuli.index, columns=names)
        .astype(float)
    ) * [-1 if name in flipped else 1 for name in names]

    human = rank_metrics(data, scores, "human")
    hypotheses = target_scores(data, "hypothetical")
    pearson, spearman = (find_split_half(data, ranks=ranks) for ranks in (False, True))
    return MetricsFinding(
        human,
        rank_metrics(data, scores, "hypothetical") if hypotheses.notna().any() else None,
        NoiseCeiling(pearson.ceiling, spearman.ceiling, pearson.n),
        audit_metrics(data, scores, target_scores(data, "human" if human.n else "hypothetical")),
        agree_with_orders(data, human_rankings(data)),
        agree_with_orders(data, {g.group_id: g.ranking_hypothetical for g in data.groups}),
        len(hypotheses),
        scores.reindex(hypotheses.index).isna().sum().to_dict(),
        flipped,
        {n: d.origin for n in names if (d := data.metric_descriptions.get(n)) and d.origin},
    )
