"""Checking the columns that [analysis] names against a dataset, before the plan is frozen."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from annotation.config.consistency import Fault
from annotation.config.formula import parse_formula
from annotation.config.schema import AnalysisPlan
from annotation.errors import InputError, did_you_mean
from annotation.files.tables.cells import cell_text
from annotation.files.tables.table import column_name

# What the analysis knows of every rating, whatever the dataset's labels.
OWN_COLUMNS = (
    *("annotator", "sample_id", "prompt", "image_id", "hypothetical_score", "list", "position"),
    *("wave", "problem", "rt_ms", "first_choice_ms", "changes", "hidden_ms", "answered_at"),
)
NOT_ANALYSED = frozenset({"file_name", "segmentation", "human_study", "step"})
MAX_NAMED = 40


def label_names(labels: Iterable[Mapping[str, Any]]) -> list[str]:
    """Those that have a value for some item, from each item's flat labels."""
    names = {name for own in labels for name, value in own.items() if cell_text(value)}
    return sorted(names - NOT_ANALYSED)


def column_faults(plan: AnalysisPlan, labels: list[str]) -> Iterator[Fault]:
    if plan.system and plan.system not in labels:
        yield ("analysis", "system"), _lacking(plan.system, labels)
    try:
        named = parse_formula(plan.model).columns if plan.model else ()
    except InputError as error:
        yield ("analysis", "model"), str(error)
        return
    columns = [*labels, *OWN_COLUMNS]
    # A label that is spelt like one of ours is exported as label_NAME.
    known = {column_name(prefix + name) for name in columns for prefix in ("", "label_")}
    for name in (name for name in named if column_name(name) not in known):
        yield ("analysis", "model"), _lacking(name, columns)


def _lacking(name: str, columns: list[str]) -> str:
    choices = f" It has {', '.join(columns[:MAX_NAMED])}." if columns else " It has no labels."
    return f"The dataset has no column '{name}'.{did_you_mean(name, columns) or choices}"
