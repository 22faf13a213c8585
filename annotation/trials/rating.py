"""One image under one prompt, rated on the study's scale, with optional marks."""

from collections.abc import Iterator
from typing import Any

from annotation.config import StudyConfig
from annotation.languages import _
from annotation.models import Trial
from annotation.refusal import invalid
from annotation.scale import plain_number
from annotation.simulation.people import Person, true_score
from annotation.trials.kind import TrialKind, Value, is_number, is_point

MAX_MARKS = 20


def clean(answer: Value, trial: Trial, config: StudyConfig) -> Value:
    scale = config.rating_scale
    if not is_number(answer.get("value")) or answer["value"] not in scale.points:
        raise invalid(_("'value' must be a point of the scale {scale}.", scale=scale))
    rating = {"value": plain_number(answer["value"])}
    if answer.get("problem") is None and not answer.get("marks"):
        return rating
    if not config.marks:
        raise invalid(_("This study does not ask for 'problem' or 'marks'."))
    return rating | _clean_marks(answer.get("problem", True), answer.get("marks", []))


def _clean_marks(problem: Any, marks: Any) -> Value:
    if not isinstance(problem, bool):
        raise invalid(_("'problem' must be true or false."))
    if not isinstance(marks, list) or len(marks) > MAX_MARKS or not all(map(is_point, marks)):
        raise invalid(
            _("'marks' must be up to {n} points, each with x and y from 0 to 1.", n=MAX_MARKS)
        )
    if marks and not problem:
        raise invalid(_("'marks' must be empty when 'problem' is false."))
    points = [{axis: round(float(mark[axis]), 6) for axis in "xy"} for mark in marks]
    return {"problem": problem, "marks": points}


def rows(answer: Value, trial: Trial) -> Iterator[dict[str, Any]]:
    stimulus = trial.stimulus
    expected = stimulus.hypothetical_score
    yield {
        "sample_id": stimulus.name,
        "rating": answer["value"],
        "problem": answer.get("problem"),
        "prompt": stimulus.prompt,
        "image_id": stimulus.images[0]["image_id"],
        "attention_check": stimulus.attention_check,
        "hypothetical_score": None if expected is None else plain_number(expected),
    }


def simulate(person: Person, trial: Trial, config: StudyConfig) -> Value:
    stimulus, scale = trial.stimulus, config.rating_scale
    truth = true_score(stimulus.name, stimulus.hypothetical_score, stimulus.attention_check)
    answer: Value = {"value": person.rate(truth, scale)}
    if config.marks:
        problem = scale.to_five_points(answer["value"]) < 4
        point = {axis: person.random.betavariate(4, 4) for axis in "xy"}
        answer |= {"problem": problem, "marks": [point] if problem else []}
    return answer


RATING = TrialKind(
    name="rating",
    question=lambda stimulus, config: config.questions.rating,
    fields=frozenset({"value", "problem", "marks"}),
    clean=clean,
    table="ratings",
    columns=(
        "sample_id",
        "rating",
        "problem",
        "prompt",
        "image_id",
        "attention_check",
        "hypothetical_score",
    ),
    rows=rows,
    simulate=simulate,
    typical_ms=4000,
)
