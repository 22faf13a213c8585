"""Reading a table of metric scores, wide or long, and matching it to what was scored."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from annotation.design.model import Design
from annotation.errors import InputError, Problem, counted, raise_problems
from annotation.files.tables import Table
from annotation.files.tables.cells import EITHER_WAY
from annotation.origins import MetricDescription, read_descriptions

SCORE_COLUMNS = ("sample_id", "image_id", "prompt", "metric", "score")
MAX_METRICS = 500
MAX_NAME_LENGTH = 200


class Target(NamedTuple):
    """What a metric scores: a stimulus, or a group member that has no sample id."""

    sample_id: str | None
    image_id: str | None
    prompt: str | None


class Score(NamedTuple):
    metric: str
    score: float
    sample_id: str | None
    image_id: str | None
    prompt: str | None
    description: MetricDescription | None = None  # of its metric, if `score` made it


def dataset_targets(dataset: Design) -> list[Target]:
    stimuli = [Target(s.sample_id, s.image_id, s.prompt) for s in dataset.stimuli]
    members = (member for group in dataset.groups for member in group.members)
    unrated = (Target(None, m.image_id, m.prompt) for m in members if m.sample_id is None)
    return [*stimuli, *dict.fromkeys(unrated)]


def read_scores(table: Table, targets: Iterable[Target]) -> tuple[list[Score], list[Problem]]:
    """The scores of known targets, and warnings that count unknown ids and gaps."""
    targets = list(targets)
    warnings = list(table.notes)
    matches = _match_rows(table, targets, warnings)
    first_rows: dict[tuple[str, Target], int] = {}
    scores: dict[tuple[str, Target], float] = {}
    metrics: dict[str, None] = {}
    for row, metric, score in _long_cells(table) if _is_long(table) else _wide(table, warnings):
        metrics[metric] = None
        if score is None:
            continue
        for target in matches[row]:
            first = first_rows.setdefault((metric, target), row)
            if scores.setdefault((metric, target), score) != score:
                message = f"scores it again, unlike {table.unit} {table.lines[first]}. Keep one."
                table.report(row, metric, message)
    described = read_descriptions(table)
    raise_problems(table.problems)
    _check_names(table, list(metrics))
    scored = Counter(metric for metric, target in scores if target.sample_id is not None)
    stimuli = sum(target.sample_id is not None for target in targets)
    warnings += [
        Problem(
            table.origin,
            f"{name} has no score for {stimuli - scored[name]:,} of {stimuli:,} stimuli.",
        )
        for name in metrics
        if scored[name] < stimuli
    ]
    found = [
        Score(metric, score, *target, described.get(metric))
        for (metric, target), score in scores.items()
    ]
    return found, warnings


def _is_long(table: Table) -> bool:
    """A wide table too can have a column named metric, but that holds numbers."""
    if "metric" in table and any(re.match(r"\W*[^\W\d]", text) for text in table.texts("metric")):
        table.require("score")
        return True
    return False


def _match_rows(table: Table, targets: list[Target], warnings: list[Problem]) -> list[list[Target]]:
    if not ("image_id" in table and "prompt" in table):
        table.require("sample_id", way_out="image_id and prompt together may stand in for it.")
    by_id = {target.sample_id: [target] for target in targets}
    by_content = defaultdict(list)
    for target in targets:
        by_content[target.image_id, target.prompt].append(target)
    ids, images, prompts = (
        table.texts(column) if column in table else [""] * len(table)
        for column in SCORE_COLUMNS[:3]
    )
    matches = [
        by_id.get(sample_id, []) if sample_id else by_content.get((image_id, prompt), [])
        for sample_id, image_id, prompt in zip(ids, images, prompts, strict=True)
    ]
    unknown = {
        ids[row] or f"{images[row]} + {prompts[row]}": row
        for row, found in enumerate(matches)
        if not found
    }
    examples = ", ".join(f"'{name}'" for name in list(unknown)[:3])
    if not any(matches):
        known = next((f"; one is '{t.sample_id}'" for t in targets if t.sample_id), "")
        message = f"none of its ids ({examples}) belongs to a stimulus{known}."
        raise InputError(Problem(table.origin, message if examples else "has no rows."))
    if unknown:
        message = f"{counted(len(unknown), 'unknown id')} left out, such as {examples}."
        warnings.append(Problem(table.origin, message))
    return matches


def _long_cells(table: Table) -> Iterator[tuple[int, str, float | None]]:
    for row, (name, score) in enumerate(
        zip(table.texts("metric"), table.numbers("score"), strict=True)
    ):
        if not name:
            table.report(row, "metric", "is empty. Name the metric.")
        yield row, name, score


def _wide(table: Table, warnings: list[Problem]) -> Iterator[tuple[int, str, float | None]]:
    for column in (name for name in table.columns if name not in SCORE_COLUMNS[:3]):
        reported = len(table.problems)
        scores = table.numbers(column)
        # Words throughout make a label; a word among numbers is a mistake.
        unread = all(score is None for score in scores)
        if unread and not any(map(EITHER_WAY.fullmatch, table.texts(column))):
            del table.problems[reported:]
            warnings.append(Problem(table.origin, f"'{column}' holds no numbers and is left out."))
            continue
        yield from ((row, table.headers[column], score) for row, score in enumerate(scores))


def _check_names(table: Table, names: list[str]) -> None:
    if not 1 <= len(names) <= MAX_METRICS:
        message = f"has {counted(len(names), 'metric')}. Give 1 to {MAX_METRICS} columns of scores."
        raise InputError(Problem(table.origin, message))
    if long_name := next((name for name in names if len(name) > MAX_NAME_LENGTH), None):
        message = f"the name '{long_name[:40]}…' is over {MAX_NAME_LENGTH} characters."
        raise InputError(Problem(table.origin, message))
