"""Two to nine images under one prompt, or prompts on one image, put in order."""

from collections.abc import Iterator
from typing import Any

from annotation.config import StudyConfig
from annotation.languages import _
from annotation.models import Stimulus, Trial
from annotation.refusal import invalid
from annotation.simulation.people import Person, true_score
from annotation.trials.kind import TrialKind, Value


def _axis(stimulus: Stimulus) -> str:
    return "prompt" if stimulus.images else "image"


def question(stimulus: Stimulus, config: StudyConfig) -> str:
    questions = config.questions
    return questions.prompt_ranking if _axis(stimulus) == "prompt" else questions.image_ranking


def clean(answer: Value, trial: Trial, config: StudyConfig) -> Value:
    order, count = answer.get("order"), len(trial.shown)
    whole_numbers = isinstance(order, list) and all(type(index) is int for index in order)
    if not whole_numbers or sorted(answer["order"]) != list(range(count)):
        raise invalid(
            _("'order' must hold each index from 0 to {last} once, best first.", last=count - 1)
        )
    return {"order": order}


def rows(answer: Value, trial: Trial) -> Iterator[dict[str, Any]]:
    stimulus = trial.stimulus
    for rank, on_screen in enumerate(answer["order"], 1):
        yield {
            "group_id": stimulus.name,
            "member": stimulus.options[trial.shown[on_screen]]["name"],
            "rank": rank,
            "shown_position": on_screen + 1,
            "axis": _axis(stimulus),
        }


def simulate(person: Person, trial: Trial, config: StudyConfig) -> Value:
    members = [trial.stimulus.options[index] for index in trial.shown]
    if expected := trial.stimulus.labels.get("ranking_hypothetical"):
        worths = [-float(expected.index(member["name"])) for member in members]
    else:
        worths = [
            true_score(member["sample_id"] or member["name"], member["hypothetical_score"])
            for member in members
        ]
    return {"order": person.rank(worths)}


RANKING = TrialKind(
    name="ranking",
    question=question,
    fields=frozenset({"order"}),
    clean=clean,
    table="rankings",
    columns=("group_id", "member", "rank", "shown_position", "axis"),
    rows=rows,
    simulate=simulate,
    typical_ms=12_000,
)
