"""The questions of the partial-prompting dataset card, each answered within its series."""

from analysis.findings.research_questions.answers import (
    QUESTIONS,
    Answer,
    Effect,
    Line,
    find_questions,
)

__all__ = ["QUESTIONS", "Answer", "Effect", "Line", "find_questions"]
