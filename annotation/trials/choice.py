"""One of a few texts, shown in an order of each annotator's own."""

from collections.abc import Iterator
from random import Random
from typing import Any

from annotation.config import StudyConfig
from annotation.languages import _
from annotation.models import Trial
from annotation.refusal import invalid
from annotation.simulation.people import Person
from annotation.trials.kind import TrialKind, Value


def clean(answer: Value, trial: Trial, config: StudyConfig) -> Value:
    choice, count = answer.get("choice"), len(trial.shown)
    if type(choice) is not int or not 0 <= choice < count:
        raise invalid(_("'choice' must be an index from 0 to {last}.", last=count - 1))
    return {"choice": choice}


def passes(answer: Value, trial: Trial) -> bool | None:
    right = trial.stimulus.right_answer
    return right and trial.shown[answer["choice"]] == right["option"]


def rows(answer: Value, trial: Trial) -> Iterator[dict[str, Any]]:
    stimulus, option = trial.stimulus, trial.shown[answer["choice"]]
    yield {
        "item": stimulus.item,
        "option": option,
        "chosen": stimulus.options[option]["text"],
        "correct": passes(answer, trial),
        "shown_position": answer["choice"] + 1,
        "attention_check": stimulus.attention_check,
    }


def simulate(person: Person, trial: Trial, config: StudyConfig) -> Value:
    stimulus, count = trial.stimulus, len(trial.shown)
    if not person.knows(stimulus.name, stimulus.attention_check):
        return {"choice": person.random.randrange(count)}
    right = stimulus.right_answer or {"option": Random(stimulus.name).randrange(count)}
    return {"choice": trial.shown.index(right["option"])}


CHOICE = TrialKind(
    name="choice",
    question=lambda stimulus, config: config.questions.choice,
    fields=frozenset({"choice"}),
    clean=clean,
    table="choices",
    columns=("item", "option", "chosen", "correct", "shown_position", "attention_check"),
    rows=rows,
    simulate=simulate,
    typical_ms=9000,
    passes=passes,
)
