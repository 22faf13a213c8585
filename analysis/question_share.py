"""The score of TIFA and DSG, whether a model or a person gave the answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from annotation.design.model import TableQuestion


def share_right(questions: Sequence[TableQuestion], right: Mapping[str, bool]) -> float:
    """The share of questions that are answered rightly, and whose direct parents are too.

    A parent counts as it was answered, so a wrong answer does not cascade (Cho et al., 2024).
    """
    earned = (all(right[key] for key in (q.question_id, *q.parents)) for q in questions)
    return sum(earned) / len(questions)


def with_sound_dependencies(questions: Sequence[TableQuestion]) -> Sequence[TableQuestion]:
    """As DSG's authors do, all are dropped if one of them names no question."""
    if {p for q in questions for p in q.parents} <= {q.question_id for q in questions}:
        return questions
    return without_dependencies(questions)


def without_dependencies(questions: Sequence[TableQuestion]) -> list[TableQuestion]:
    return [replace(question, parents=()) for question in questions]
