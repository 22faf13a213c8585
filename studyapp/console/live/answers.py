"""One annotator's answers, each beside what the others gave."""

import json
from dataclasses import dataclass, replace

from annotation.config import StudyConfig
from annotation.models import Annotator, Answer, Study, Trial
from annotation.questions.rating import check_of
from studyapp.console.stimuli.questions import StepCard, is_right, step_cards
from studyapp.console.stimuli.tallies import (
    Distribution,
    Order,
    Placed,
    distributions,
    mean_orders,
)


@dataclass(frozen=True)
class Beside:
    trial: Trial
    answer: Answer | None
    passed: bool | None = None  # of a check that was answered
    others: Distribution | None = None
    order: Order | None = None
    ranked: tuple[Placed, ...] = ()  # best first, each with the others' mean rank
    plain: str = ""  # the answer to a kind of trial that has no display of its own
    step: StepCard | None = None  # of a benchmark's question, with the others' answers

    @property
    def seconds(self) -> float | None:
        return self.answer.rt_ms / 1000 if self.answer and self.answer.rt_ms is not None else None


def answers_beside_others(study: Study, person: Annotator) -> list[Beside]:
    trials = list(person.trials.select_related("stimulus", "answer").order_by("position"))
    stimuli = [trial.stimulus for trial in trials]
    if study.config.benchmark:
        cards = step_cards(study, stimuli, without=person)
        return [_of_a_question(trial, card) for trial, card in zip(trials, cards, strict=True)]
    rated = distributions(study, stimuli, without=person)
    ranked = mean_orders(stimuli, without=person)
    return [
        _judged(
            Beside(
                trial,
                getattr(trial, "answer", None),
                others=rated.get(trial.stimulus_id),
                order=ranked.get(trial.stimulus_id),
            ),
            study.config,
        )
        for trial in trials
    ]


def _of_a_question(trial: Trial, card: StepCard) -> Beside:
    answer = getattr(trial, "answer", None)
    if answer is None or answer.skipped:
        return Beside(trial, answer, step=card)
    plain = answer.value.get("text", "")
    if trial.shown:  # the option that was chosen, or the part that was to be marked
        plain = trial.stimulus.options[trial.shown[answer.value.get("choice", 0)]]["text"]
    return Beside(trial, answer, is_right(answer), plain=plain, step=card)


def _judged(row: Beside, config: StudyConfig) -> Beside:
    if row.answer is None or row.answer.skipped:
        return row
    stimulus, given = row.trial.stimulus, row.answer.value
    if row.order:
        by_index = {member.index: member for member in row.order.members}
        return replace(row, ranked=tuple(by_index[row.trial.shown[i]] for i in given["order"]))
    if row.others is None:
        passed = None if stimulus.right_answer is None else given == stimulus.right_answer
        plain = json.dumps(given.get("value", given), ensure_ascii=False)
        return replace(row, passed=passed, plain=plain)
    if not stimulus.attention_check:
        return row
    failed = check_of(stimulus).fails(given["value"], config.rating_scale, config.quality)
    return replace(row, passed=not failed)
