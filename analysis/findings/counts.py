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
    answers: int  # to a benchmark's questions, each step counted
    votes: int = 0


def find_counts(data: StudyData) -> Counts:
    ratings, rankings = data.ratings, data.rankings
    answers = data.benchmark.answers if data.benchmark else ()
    people = {*ratings["annotator"].unique(), *rankings["annotator"].unique()}
    people |= set(data.votes["annotator"].dropna().unique())
    return Counts(
        ratings=len(ratings),
        annotators=len(people | {given.annotator for given in answers}),
        stimuli=ratings["sample_id"].nunique() + len({given.question.id for given in answers}),
        rankings=len(rankings.drop_duplicates(["annotator", "group_id"])),
        groups=rankings["group_id"].nunique(),
        check_ratings=len(data.screened_ratings) - len(ratings),
        excluded_annotators=len(data.exclusion_reasons),
        unfinished_annotators=data.provenance.unfinished,
        empty_ratings=data.provenance.empty_ratings,
        answers=len(answers),
        votes=len(data.votes),
    )
