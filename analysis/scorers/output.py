"""A metric's results as scores to store, as a table, and as words about its gaps."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analysis.scorers.scorer import Scored
from analysis.scorers.work import Missing
from annotation.design.model import Design
from annotation.files.tables import write_table
from annotation.importers.scores import SCORE_COLUMNS, Score
from annotation.origins import ORIGIN_COLUMNS, VOTE_COLUMNS

MAX_REASONS = 5


def scores_of(name: str, scored: Scored) -> list[Score]:
    return [
        Score(name, value, *target, scored.description)
        for target, value in scored.values.items()
        if not isinstance(value, Missing)
    ]


def gaps(scored: Scored) -> list[str]:
    reasons = defaultdict(list)
    for target, value in scored.values.items():
        if isinstance(value, Missing):
            reasons[value.reason].append(target.sample_id or target.image_id)
    commonest = sorted(reasons.items(), key=lambda reason: -len(reason[1]))[:MAX_REASONS]
    return [f"No score for {len(ids):,}, such as '{ids[0]}': {why}." for why, ids in commonest]


def write_scores(path: Path, name: str, scored: Scored, dataset: Design) -> None:
    """Long, with a row for every target; a judge's rankings and votes follow."""
    shared = {"metric": name, "scored_by": scored.description.as_cell()}
    rows = [
        target._asdict() | {"score": None if isinstance(value, Missing) else value}
        for target, value in scored.values.items()
    ]
    rows += _ranking_rows(scored, dataset)
    extra: tuple[str, ...] = ORIGIN_COLUMNS if scored.description.rankings else ORIGIN_COLUMNS[:1]
    for first, own in scored.description.votes.items():
        rows += ({"sample_id": first, "shown_second": b, "vote": vote} for b, vote in own.items())
    extra += VOTE_COLUMNS if scored.description.votes else ()
    write_table(path, [*SCORE_COLUMNS, *extra], (row | shared for row in rows))


def _ranking_rows(scored: Scored, dataset: Design) -> Iterator[dict[str, Any]]:
    for group in dataset.groups:
        members = {member.name: member for member in group.members}
        for rank, name in enumerate(scored.description.rankings.get(group.group_id, ()), 1):
            yield vars(members[name]) | {"group_id": group.group_id, "member": name, "rank": rank}
