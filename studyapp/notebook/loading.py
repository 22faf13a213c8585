"""The API's keywords, which are the flags of `analyze`, and its way of passing on warnings."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import pandas as pd

from analysis.data import StudyData
from analysis.inputs import Options, TableSource, load_files
from analysis.inputs.load import Place
from analysis.inputs.options import Repeats
from analysis.inputs.wide import Wide
from annotation.errors import InputError, Problem, did_you_mean

Metrics: TypeAlias = TableSource | Sequence[TableSource]


class InputWarning(UserWarning):
    """Something in the input was left out or had to be assumed."""


class Settings(TypedDict, total=False):
    config: Place
    question: str  # of several, or a derived score; the first unless given
    scale: str | Sequence[float]
    model: str
    references: Mapping[str, str]
    margin: float
    min_ratings: int
    min_rankings: int
    seed: int
    columns: Mapping[str, str]
    repeats: Repeats
    wide: Wide
    continuous: bool
    separate_annotators: bool
    lower_is_better: str | Sequence[str]


def options_from(settings: Settings) -> Options:
    known = Settings.__optional_keys__
    for name in settings.keys() - known:
        raise TypeError(f"unexpected keyword argument '{name}'.{did_you_mean(name, known)}")
    given: dict[str, Any] = {
        k: v for k, v in settings.items() if k not in ("config", "question") and v is not None
    }
    if not isinstance(given.get("scale", ""), str):
        given["scale"] = ",".join(map(str, given["scale"]))
    if isinstance(given.get("lower_is_better"), str):
        given["lower_is_better"] = [given["lower_is_better"]]
    return Options(**given)


def load(
    settings: Settings,
    ratings: TableSource | None = None,
    rankings: TableSource | None = None,
    dataset: Place | None = None,
    metrics: Metrics = (),
    marks: TableSource | None = None,
    votes: TableSource | None = None,
) -> StudyData:
    tables = [metrics] if isinstance(metrics, str | os.PathLike | pd.DataFrame) else metrics
    config, options = settings.get("config"), options_from(settings)
    data = load_files(
        ratings, rankings, dataset, tables, marks=marks, votes=votes, config=config, options=options
    )
    warn(data.provenance.warnings, depth=4)
    return chosen_question(data, settings.get("question"))


def chosen_question(data: StudyData, name: str | None) -> StudyData:
    if name is not None and name not in data.questions:
        hint = did_you_mean(name, data.questions) or f" They are {', '.join(data.questions)}."
        raise InputError(f"No question is named '{name}'.{hint}")
    return data.for_question(name or data.question)


def warn(problems: Iterable[Problem], depth: int = 3) -> None:
    for problem in problems:
        warnings.warn(str(problem), InputWarning, stacklevel=depth)
