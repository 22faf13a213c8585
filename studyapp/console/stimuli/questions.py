"""A benchmark's questions with what people answered, ready to be shown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotation.config import QualityRules, StudyConfig
from annotation.design.benchmark import PLACEHOLDER
from annotation.models import Annotator, Answer, Stimulus, Study
from annotation.questions import UNNAMED, questions_of
from annotation.questions.region import part_of
from studyapp.console.stimuli.tallies import counted_answers

TEXTS_SHOWN = 20


class Line(NamedTuple):
    """An option, a typed answer or a part, and how many people gave or marked it."""

    text: str
    people: int
    right: bool | None


@dataclass(frozen=True)
class StepCard:
    stimulus: Stimulus
    question: str
    answers: Sequence[Answer]

    @property
    def reference(self) -> str:
        right = self.stimulus.right_answer or {}
        return (
            self.stimulus.options[right["option"]]["text"]
            if "option" in right
            else right.get("text", "")
        )

    @property
    def outcomes(self) -> list[bool]:
        """Of the answers that are known to be right or wrong."""
        return [right for answer in self.answers if (right := is_right(answer)) is not None]

    @property
    def right(self) -> int:
        return sum(self.outcomes)

    @property
    def lines(self) -> list[Line]:
        stimulus = self.stimulus
        if stimulus.kind == "text":
            texts = Counter((answer.value["text"], is_right(answer)) for answer in self.answers)
            return [Line(text, n, right) for (text, right), n in texts.most_common(TEXTS_SHOWN)]
        if stimulus.kind == "region":
            parts = Counter(part_of(answer.trial) for answer in self.answers)
            return [Line(part, parts[part], None) for part in parts_of(stimulus)]
        chosen = Counter(answer.trial.shown[answer.value["choice"]] for answer in self.answers)
        right = (stimulus.right_answer or {}).get("option")
        return [
            Line(o["text"], chosen[i], i == right or None) for i, o in enumerate(stimulus.options)
        ]


def step_cards(
    study: Study, stimuli: Iterable[Stimulus], without: Annotator | None = None
) -> list[StepCard]:
    by_key = {stimulus.pk: stimulus for stimulus in stimuli}
    answers = defaultdict(list)
    given = counted_answers(by_key, without).filter(skipped=False)
    for answer in given.select_related("trial", "grade"):
        answer.trial.stimulus = by_key[answer.trial.stimulus_id]
        answers[answer.trial.stimulus_id].append(answer)
    return [StepCard(each, question_of(study, each), answers[pk]) for pk, each in by_key.items()]


def question_of(study: Study, stimulus: Stimulus) -> str:
    text = stimulus.question or questions_of(stimulus, study.config)[0].text
    return PLACEHOLDER.sub(r"[image \1]", text)


def parts_of(stimulus: Stimulus) -> list[str]:
    """In the order of its options, which a database need not keep among the masks."""
    return [option["name"] for option in stimulus.options] or list(
        (stimulus.right_answer or {})["masks"]
    )


def is_right(answer: Answer) -> bool | None:
    """Outside a check, typed answers wait for the judge and a region is no right or wrong."""
    stimulus = answer.trial.stimulus
    if stimulus.attention_check or stimulus.kind == "choice":
        question = UNNAMED[stimulus.kind].of(StudyConfig())
        return question.passes(answer.value, answer.trial, QualityRules())
    return answer.grade.correct if hasattr(answer, "grade") else None
