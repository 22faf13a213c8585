"""Taking in several files of metric scores at once: all of them, or none."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from annotation.errors import InputError, Problem, raise_problems
from annotation.files.tables import parse_table
from annotation.importers.scores import SCORE_COLUMNS, Score, Target, dataset_targets, read_scores
from annotation.models import Study
from annotation.storage import stored_dataset

# Annotators wait while these are stored.
MAX_SCORES = 500_000


class MetricFiles(NamedTuple):
    scores: list[Score]
    warnings: list[Problem]


def read_metric_files(study: Study, files: Iterable[tuple[str, bytes]]) -> MetricFiles:
    dataset = stored_dataset(study)
    targets = dataset_targets(dataset)
    seen: dict[tuple[str, Target], tuple[Score, str]] = {}
    problems: list[Problem] = []
    warnings: list[Problem] = []
    for name, content in files:
        try:
            table = parse_table(content, name, SCORE_COLUMNS)
            scores, noted = read_scores(table, targets, dataset.images)
        except InputError as error:
            problems += error.problems
            continue
        warnings += noted
        problems += _add(seen, scores, name)
    raise_problems(problems)
    if not seen:
        raise InputError("These files hold no score for any of the study’s stimuli.")
    if len(seen) > MAX_SCORES:
        raise InputError(f"These files hold over {MAX_SCORES:,} scores. Upload them in parts.")
    return MetricFiles([score for score, _ in seen.values()], warnings)


def _add(
    seen: dict[tuple[str, Target], tuple[Score, str]], scores: Sequence[Score], name: str
) -> list[Problem]:
    """One problem for each metric that an earlier file scores differently."""
    clashes: dict[str, Problem] = {}
    for score in scores:
        target = Target(score.sample_id, score.image_id, score.prompt)
        first, other = seen.setdefault((score.metric, target), (score, name))
        if first.score != score.score and score.metric not in clashes:
            message = (
                f"scores '{score.sample_id or score.image_id}' differently from {other}. "
                "Give each metric a name of its own, or leave one file out."
            )
            clashes[score.metric] = Problem(f"{name}, {score.metric}", message)
    return list(clashes.values())
