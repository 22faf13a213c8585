"""The table of stimuli, from the dataset's labels and from what is constant in the ratings."""

import re

import numpy as np
import pandas as pd

from analysis.data import WAVE
from analysis.inputs.questions import ASKED
from annotation.design.model import Design, flat_labels
from annotation.design.vocabulary import NOT_LABELS
from annotation.errors import Problem, counted
from annotation.files.tables import column_name
from annotation.files.tables.cells import decimal_mark, parse_number
from annotation.files.tables.table import cell_text
from annotation.scale import Scale

FIXED = ("prompt", "image_id", "attention_check", "hypothetical_score")
# These describe an answer, even in a study so small that they happen to be constant.
PER_ANSWER = (
    *("annotator", "sample_id", "rating", "rt_ms", "excluded", "list", "position", "problem"),
    *("first_choice_ms", "changes", "hidden_ms", "answered_at", ASKED, WAVE),
)
TAKEN = frozenset({*PER_ANSWER, "cluster", "status", "exclusion_reason", "retired", "simulated"})


def split_stimuli(
    ratings: pd.DataFrame, dataset: Design | None, scale: Scale, warnings: list[Problem]
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    """The ratings without what is constant per stimulus, the stimuli, and the factors' names."""
    candidates = [name for name in ratings if name not in PER_ANSWER]
    by_stimulus = ratings.groupby("sample_id")[candidates]
    varies = by_stimulus.nunique(dropna=False) > 1
    stimuli = _dataset_labels(dataset) if dataset else pd.DataFrame(index=varies.index)
    labelled = {column_name(name) for name in stimuli}
    for name in FIXED:
        if name in varies and name not in labelled and varies[name].any():
            message = (
                f"'{name}' differs between the ratings of "
                f"{counted(varies[name].sum(), 'stimulus', 'stimuli')}, such as "
                f"'{varies[name].idxmax()}'. Check that sample_id names one stimulus each."
            )
            warnings.append(Problem("", message))
    constant = [name for name in candidates if name in FIXED or not varies[name].any()]
    for name in (name for name in constant if name not in labelled):
        # The greatest value, so that a blank cell loses and the order of rows does not matter.
        stated = ratings[["sample_id", name]].dropna().drop_duplicates().sort_values(name)
        values = stated.drop_duplicates("sample_id", keep="last").set_index("sample_id")[name]
        stimuli[_label_name(name)] = values
    stimuli, factors = _typed(stimuli, scale)

    kept = ratings.drop(columns=[n for n in candidates if n in constant or n in labelled])
    typed = ["annotator", "sample_id", ASKED, WAVE, "rating", "rt_ms", "excluded"]
    for name in kept.columns.difference(typed):
        kept[name] = _typed_column(name, kept[name])
    checks = stimuli.index[stimuli["attention_check"]]
    return kept.assign(attention_check=kept["sample_id"].isin(checks)), stimuli, factors


def _label_name(name: str) -> str:
    return f"label_{name}" if name in TAKEN else name


def _dataset_labels(dataset: Design) -> pd.DataFrame:
    rows = {
        stimulus.sample_id: {
            "prompt": stimulus.prompt,
            "image_id": next(iter(stimulus.image_ids), None),
            "attention_check": stimulus.attention_check,
            "hypothetical_score": stimulus.hypothetical_score,
            **{
                _label_name(name): cell_text(value)
                for name, value in flat_labels(stimulus.labels).items()
                if name not in NOT_LABELS
            },
        }
        for stimulus in dataset.stimuli
    }
    stimuli = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), dtype=str))
    # Left out if the dataset is silent on them, so that the ratings' own columns can speak.
    silent = [name for name in FIXED[2:] if not stimuli[name].any()]
    return stimuli.drop(columns=silent).sort_index()


def _typed(labels: pd.DataFrame, scale: Scale) -> tuple[pd.DataFrame, tuple[str, ...]]:
    fixed = labels.reindex(columns=list(FIXED))
    others = sorted(set(labels.columns) - set(FIXED))
    typed = {name: _typed_column(name, labels[name]) for name in others}
    factors = {name: values for name, values in typed.items() if values.notna().any()}
    prompts = _text_column(fixed["prompt"])
    prompt_ids = factors.get("prompt_id", prompts)
    columns = {
        "prompt": prompts,
        "image_id": _text_column(fixed["image_id"]),
        "attention_check": fixed["attention_check"].eq(True),
        "hypothetical_score": scale.from_five_points(fixed["hypothetical_score"].astype(float)),
        "cluster": prompts.fillna(prompt_ids).fillna(labels.index.to_series()),
    }
    return pd.DataFrame(columns | factors).rename_axis("sample_id"), tuple(factors)


def _text_column(cells: pd.Series) -> pd.Series:
    text = cells.astype(object).where(cells.notna(), "").astype(str)
    return text.where(text != "")


def _typed_column(name: str, cells: pd.Series) -> pd.Series:
    """Numbers if every cell is one; but ids, and codes such as 007, stay text."""
    text = _text_column(cells)
    distinct = text.dropna().unique().tolist()
    if name.endswith("_id") or any(re.match(r"0\d|\d{16}", cell) for cell in distinct):
        return text
    mark = decimal_mark(distinct)
    try:
        numbers = {cell: parse_number(cell, mark) for cell in distinct}
    except ValueError:
        return text
    # "none" beside numbers may be a level of its own, where R's "NA" is a gap.
    if any(number is None and cell != "NA" for cell, number in numbers.items()):
        return text
    values = text.map(numbers).astype(float)
    if values.nunique() < len(numbers.keys() - {"NA"}) or values.isna().all():
        return text  # versions 1.1 and 1.10 are two levels
    whole = values.notna().all() and (values % 1 == 0).all() and values.abs().max() < 2**53
    return values.astype(np.int64) if whole else values
