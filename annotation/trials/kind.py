"""What a kind of trial has to say about itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from annotation.config import StudyConfig
from annotation.models import Stimulus, Trial
from annotation.simulation.people import Person

Value = dict[str, Any]


@dataclass(frozen=True)
class TrialKind:
    name: str
    question: Callable[[Stimulus, StudyConfig], str]
    fields: frozenset[str]  # what its answer may hold, timings aside
    # The answer in its stored form, the same for equal answers; or an `invalid` refusal.
    clean: Callable[[Value, Trial, StudyConfig], Value]
    # Its own export: the table's name, its first columns, and the rows that one answer makes.
    table: str
    columns: tuple[str, ...]
    rows: Callable[[Value, Trial], Iterator[dict[str, Any]]]
    simulate: Callable[[Person, Trial, StudyConfig], Value]
    typical_ms: int  # what a simulated annotator takes over it
    among: str = ""  # another kind, among whose trials it comes and whose screen it borrows
    details: Callable[[Stimulus], Value] = lambda stimulus: {}  # what else its screen needs
    # Of a kind that has gold items: whether an answer is right; None if none is.
    passes: Callable[[Value, Trial], bool | None] | None = None
    options_shown: int | None = None  # all, unless given

    @property
    def shown_as(self) -> str:
        return self.among or self.name


def is_number(value: Any) -> bool:
    """JSON's true is no number, though Python's is."""
    return type(value) in (int, float)


def is_point(point: Any) -> bool:
    return (
        isinstance(point, dict)
        and point.keys() == {"x", "y"}
        and all(is_number(share) and 0 <= share <= 1 for share in point.values())
    )


def right_answer(trial: Trial) -> Value:
    assert trial.stimulus.right_answer
    return trial.stimulus.right_answer
