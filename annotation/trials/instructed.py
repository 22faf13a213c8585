"""A check that says which rating to choose. It looks like a rating, and never counts as one."""

from collections.abc import Iterator
from typing import Any

from annotation.config import StudyConfig
from annotation.languages import _
from annotation.models import Stimulus, Study, Trial
from annotation.simulation.people import Person
from annotation.trials.kind import TrialKind, Value
from annotation.trials.rating import RATING


def instructed_checks(study: Study) -> list[Stimulus]:
    """They ask for low and high points by turns, so that no one rating passes two running."""
    points = study.config.rating_scale.points
    low, high = (points[1], points[-2]) if len(points) > 3 else (points[0], points[-1])
    return [
        Stimulus(
            study=study,
            kind=INSTRUCTED.name,
            name=f"instructed-{number}",
            attention_check=True,
            right_answer={"value": low if number % 2 else high},
        )
        for number in range(1, study.config.lists.instructed + 1)
    ]


def asked_for(stimulus: Stimulus) -> float:
    assert stimulus.right_answer
    return stimulus.right_answer["value"]


def question(stimulus: Stimulus, config: StudyConfig) -> str:
    value = asked_for(stimulus)
    return _(
        "This is an attention check. Please choose {value} ({label}) for this one.",
        value=f"{value:g}".replace("-", "−"),
        label=config.scale.labels[config.rating_scale.points.index(value)],
    ).said_in(config.language)


def rows(answer: Value, trial: Trial) -> Iterator[dict[str, Any]]:
    asked, chosen = asked_for(trial.stimulus), answer["value"]
    yield {
        "check": trial.stimulus.name,
        "asked": asked,
        "chosen": chosen,
        "passed": chosen == asked,
    }


def simulate(person: Person, trial: Trial, config: StudyConfig) -> Value:
    return {"value": person.obey(asked_for(trial.stimulus), config.rating_scale)}


INSTRUCTED = TrialKind(
    name="instructed",
    question=question,
    # A client may answer it as it does any rating. There is no image for marks to be on.
    fields=RATING.fields,
    clean=lambda answer, trial, config: {"value": RATING.clean(answer, trial, config)["value"]},
    table="instructed",
    columns=("check", "asked", "chosen", "passed"),
    rows=rows,
    simulate=simulate,
    typical_ms=RATING.typical_ms,
    among=RATING.name,
)
