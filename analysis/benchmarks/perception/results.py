"""The per-item file: a line for each question, which is also what a run resumes from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from analysis.journal import Entry, read_journal
from annotation.errors import InputError, Problem

Failure = Literal["call_failed", "empty_reply", "judge_failed", "missing_marker", "not_judged"]


class Result(BaseModel):
    """The first six fields are the original harness's, whose files have no others."""

    model_config = ConfigDict(extra="allow")

    index: int | str
    error_category: str | None = None
    source_bmk: str | None = None
    prediction: str | None
    judge_result: int = 0
    judge_reason: str | None = None
    failure: Failure | None = None
    finish_reason: str | None = None
    reference: str | None = None
    question_hash: str | None = None  # of the text and the images
    asked_with: dict[str, Any] | None = None
    judged_with: dict[str, Any] | None = None
    judging: int = 0  # counts the times that the file was re-judged

    @property
    def replied(self) -> bool:
        return self.failure != "call_failed"

    @property
    def judged(self) -> bool:
        """The judge answered, if not always with a verdict."""
        return bool(self.prediction) and self.failure in (None, "missing_marker")


def results_path(folder: Path, model: str) -> Path:
    name = re.sub(r"[/\\\x00-\x1f]", "_", model)
    return folder / f"PerceptionBench_{name}.jsonl"


def read_results(path: Path) -> dict[str, Result]:
    return latest_results(read_journal(path), path)


def latest_results(entries: Mapping[int, Entry], path: Path) -> dict[str, Result]:
    """By index, as text. A killed run leaves several lines for a question, and the last counts."""
    results = {}
    for line, entry in entries.items():
        try:
            result = Result.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            message = f"{first['msg']}. Mend or delete that line."
            raise InputError(Problem(f"{path}, line {line}, {first['loc'][0]}", message)) from None
        if result.prediction is None:
            result.failure, result.judge_result = "call_failed", 0
        results[str(result.index)] = result
    return results
