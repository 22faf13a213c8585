"""How much was analysed."""

from dataclasses import dataclass

from analysis.data import StudyData


@dataclass(frozen=True)
class Counts:
    """As analysed: after exclusions, and without attention checks."""

    ratings: int
    annotators: int
    stimuli: int
    rankings: int
    groups: int
    check_ratings: int
    excluded_annotators: int
    unfinished_annotators: int
    empty_ratings: int


def find_counts(data: StudyData) -> Counts:
    ratings, rankings = data.ratings, data.rankings
    return Counts(
        ratings=len(ratings),
        annotators=len({*ratings["annotator"].unique(), *rankings["annotator"].unique()}),
        stimuli=ratings["sample_id"].nunique(),
        rankings=int((rankings["rank"] == 1).sum()),
        groups=rankings["group_id"].nunique(),
        check_ratings=len(data.screened_ratings) - len(ratings),
        excluded_annotators=len(data.exclusion_reasons),
        unfinished_annotators=data.provenance.unfinished,
        empty_ratings=data.provenance.empty_ratings,
    )
