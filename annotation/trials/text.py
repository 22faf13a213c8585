"""A question about up to eight images, answered by typing."""

from collections.abc import Iterator
from typing import Any

from annotation.config import StudyConfig
from annotation.files.tables.text import UNSTORABLE
from annotation.gold import text_passes
from annotation.importers.benchmarks.perception import pieces_of
from annotation.languages import _
from annotation.models import Stimulus, Trial
from annotation.refusal import invalid
from annotation.simulation.people import Person
from annotation.trials.kind import TrialKind, Value, right_answer

MAX_TEXT = 2000


def details(stimulus: Stimulus) -> Value:
    return {"pieces": pieces_of(stimulus.question, len(stimulus.images)), "limit": MAX_TEXT}


def clean(answer: Value, trial: Trial, config: StudyConfig) -> Value:
    text = answer.get("text")
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_TEXT:
        raise invalid(_("'text' must hold 1 to {limit} characters.", limit=MAX_TEXT))
    return {"text": UNSTORABLE.sub("\ufffd", text.strip())}


def passes(answer: Value, trial: Trial) -> bool:
    return text_passes(answer["text"], right_answer(trial)["text"])


def rows(answer: Value, trial: Trial) -> Iterator[dict[str, Any]]:
    stimulus, grade = trial.stimulus, getattr(trial.answer, "grade", None)
    yield {
        "item": stimulus.item,
        "text": answer["text"],
        "reference": right_answer(trial)["text"],
        "correct": passes(answer, trial) if stimulus.attention_check else grade and grade.correct,
        "judge_reason": grade and grade.reason,
        "judge_failure": grade and grade.failure,
        "judged_with": grade and grade.judged_with,
        "attention_check": stimulus.attention_check,
    }


def simulate(person: Person, trial: Trial, config: StudyConfig) -> Value:
    knows = person.knows(trial.stimulus.name, trial.stimulus.attention_check)
    return {"text": right_answer(trial)["text"][:MAX_TEXT] if knows else "a simulated wrong answer"}


TEXT = TrialKind(
    name="text",
    question=lambda stimulus, config: stimulus.question,
    fields=frozenset({"text"}),
    clean=clean,
    table="texts",
    columns=(
        *("item", "text", "reference", "correct"),
        *("judge_reason", "judge_failure", "judged_with", "attention_check"),
    ),
    rows=rows,
    simulate=simulate,
    typical_ms=25_000,
    details=details,
    passes=passes,
)
