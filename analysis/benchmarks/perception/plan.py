"""What a run is to do, and whether the per-item file can take it without spoiling a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis.benchmarks.perception import judge as judging
from analysis.benchmarks.perception.results import Result
from analysis.endpoint import Endpoint, Sampling
from annotation.errors import InputError, Problem

PROMPT_VERSION = 1  # of the way that a question becomes a message


@dataclass(frozen=True)
class Plan:
    dataset: Path
    path: Path  # of the per-item file
    model_name: str
    model: Endpoint | None  # None re-judges the stored replies
    sampling: Sampling
    judge: Endpoint
    concurrency: int

    @cached_property
    def asked_with(self) -> dict[str, Any]:
        return {"model": self.model_name, "prompt_version": PROMPT_VERSION, **self.sampling.given()}

    @cached_property
    def judged_with(self) -> dict[str, Any]:
        return judging.judged_with(self.judge)


def check_questions(plan: Plan, questions: dict[str, Result], results: dict[str, Result]) -> None:
    replied = {key: results[key] for key in questions if key in results and results[key].replied}
    if plan.model is None and not replied:
        raise InputError(Problem(str(plan.path), "holds no reply to these questions to re-judge."))
    for key, result in replied.items():
        if result.question_hash not in (None, questions[key].question_hash):
            message = (
                f"answers another question under index {key} than {plan.dataset} asks. "
                "Give the earlier dataset, or another --out."
            )
            raise InputError(Problem(str(plan.path), message))


def check_settings(plan: Plan, results: Iterable[Result]) -> None:
    """One score must not mix two sets of settings."""
    replied = [result for result in results if result.replied]
    for result in replied:
        if result.asked_with is None:
            message = "does not say how it was made. Add --rejudge to grade it, or give --out."
        elif changes := _changes(result.asked_with, plan.asked_with):
            message = f"was begun with {changes}. Give the same settings, or another --out."
        elif result.judged and (changes := _changes(result.judged_with or {}, plan.judged_with)):
            message = f"was judged with {changes}. Name that judge, or add --rejudge."
        else:
            continue
        raise InputError(Problem(str(plan.path), message))


def _changes(then: dict[str, Any], now: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} {then.get(name, 'unset')} (now {now.get(name, 'unset')})"
        for name in then | now
        if then.get(name) != now.get(name)
    )
