"""Who counts: a table's own status columns where it has them, the quality rules where not."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from annotation.config import QualityRules
from annotation.design.checks import Check
from annotation.design.model import Design
from annotation.quality import Rating, judge_annotators
from annotation.scale import Scale


def share_status(tables: Sequence[pd.DataFrame], column: str, default: float) -> None:
    """Where a table does not state `column`, what the others say of the whole annotator holds."""
    stated = pd.concat([rows[["annotator", column]].dropna() for rows in tables])
    usual = (stated[column] == default).groupby(stated["annotator"]).any()
    for rows in tables:
        unusual = rows["annotator"].isin(usual.index[~usual])
        rows[column] = rows[column].mask(
            rows[column].isna(), np.where(unusual, 1 - default, default)
        )


def judge(ratings: pd.DataFrame, dataset: Design | None, scale: Scale, rules: QualityRules) -> None:
    """Fill in `excluded` and `exclusion_reason` for the finished annotators."""
    counted = ratings[(ratings["finished"] == 1) & ~ratings["retired"]]
    ordered = counted.sort_values(["sample_id", "annotator"])
    times = ordered["rt_ms"].astype(object).where(ordered["rt_ms"].notna(), None)
    columns = (ordered["annotator"], ordered["sample_id"], ordered["rating"], times)
    answers = map(Rating, *(column.tolist() for column in columns))
    verdicts = judge_annotators(answers, _checks(ordered, dataset), scale, rules)
    reasons = {name: "; ".join(found.flags) for name, found in verdicts.items() if found.excluded}
    ratings["excluded"] = ratings["annotator"].isin(list(reasons)).astype(float)
    ratings["exclusion_reason"] = [reasons.get(name, "") for name in ratings["annotator"].tolist()]


def exclusion_reasons(tables: Sequence[pd.DataFrame]) -> dict[str, str]:
    """For each finished annotator of whose answers none is included."""
    if not any(table["excluded"].any() for table in tables):
        return {}
    rows = pd.concat([t[["annotator", "excluded", "exclusion_reason"]] for t in tables])
    included = rows.loc[rows["excluded"] == 0, "annotator"].unique()
    excluded = rows[~rows["annotator"].isin(included)]
    reasons = excluded.groupby("annotator")["exclusion_reason"].max()
    return {str(name): reason or "marked as excluded" for name, reason in reasons.items()}


def _checks(ratings: pd.DataFrame, dataset: Design | None) -> Mapping[str, Check]:
    if dataset and (listed := [s for s in dataset.stimuli if s.attention_check]):
        return {s.sample_id: Check(s.hypothetical_score, s.control_type) for s in listed}
    rows = ratings[ratings["attention_check"]].drop_duplicates("sample_id").to_dict("records")
    return {
        row["sample_id"]: Check(
            None if pd.isna(row["hypothetical_score"]) else row["hypothetical_score"],
            row.get("control_type", "").lower() or None,
        )
        for row in rows
    }
