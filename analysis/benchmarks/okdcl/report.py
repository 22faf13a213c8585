"""OKD-CL's scores as JSON, as rows for a file, and as tables to read."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.benchmarks.okdcl.inputs import Labels
from analysis.benchmarks.okdcl.scores import Observation, Scores, Standing
from analysis.benchmarks.output import aligned, estimate_columns, with_interval
from analysis.stats.estimate import Estimate

Row = dict[str, Any]
WORDS = {
    "acc": "ACC",
    "frr": "FRR",
    "frr_mean": "FRR, mean of images",
    "frr_instance": "FRR, instance-level soft masks",
    "frr_component": "FRR, component-level soft masks",
}


def estimates(scores: Scores) -> dict[str, Estimate]:
    soft = {f"frr_{kind}": estimate for kind, estimate in scores.frr_soft.items()}
    return {"acc": scores.acc, "frr": scores.frr, "frr_mean": scores.frr_mean, **soft}


def score_fields(scores: Scores) -> Row:
    values = {name: estimate.value for name, estimate in estimates(scores).items()}
    return values | _counts(scores) | {"intervals": estimates(scores)}


def score_table(scores: Scores) -> str:
    rows = [
        [WORDS[name], with_interval(e, 2), "" if e.low is not None else f"({e.reason})"]
        for name, e in estimates(scores).items()
    ]
    rows.append(["FRR of a uniform map", f"{scores.frr_uniform:.2f}", ""])
    rows.append(["All-zero maps", f"{scores.zero_cams:,} of {scores.n:,}", ""])
    return aligned(rows)


def class_rows(classes: Mapping[int, Scores], labels: Labels) -> list[Row]:
    return [
        {"index": index, "synset": labels.synsets[index], "name": labels.names[index]}
        | _columns(scores)
        for index, scores in classes.items()
    ]


def sample_rows(observations: Sequence[Observation]) -> list[Row]:
    return [
        {
            "sample_id": o.sample_id,
            "true_index": o.true_class,
            "predicted_index": o.predicted_class,
            "right": o.right,
            "frr": 100 * o.on_object["hard"] / o.attention if o.attention else None,
            "cam_sum": o.attention,
        }
        for o in observations
    ]


def standing_fields(standing: Standing) -> Row:
    gaps = {"acc_gap": standing.acc_gap, "frr_gap": standing.frr_gap}
    return {"rank": standing.rank, "name": standing.name} | score_fields(standing.scores) | gaps


def standing_row(standing: Standing) -> Row:
    row = {"rank": standing.rank, "name": standing.name} | _columns(standing.scores)
    for name, gap in (("acc_gap", standing.acc_gap), ("frr_gap", standing.frr_gap)):
        row |= estimate_columns(name, gap or Estimate.undefined("it is the first"))
    return row


def leaderboard_table(standings: Sequence[Standing]) -> str:
    rows = [["#", "Method", "ACC", "FRR", "ACC minus the first's", "FRR minus the first's"]]
    for s in standings:
        cells = (s.scores.acc, s.scores.frr, s.acc_gap, s.frr_gap)
        rows.append([str(s.rank), s.name, *(with_interval(cell) if cell else "" for cell in cells)])
    return aligned(rows)


def _columns(scores: Scores) -> Row:
    row: Row = {}
    for name, estimate in estimates(scores).items():
        row |= estimate_columns(name, estimate)
    return row | _counts(scores)


def _counts(scores: Scores) -> Row:
    return {"frr_uniform": scores.frr_uniform, "n": scores.n, "zero_cams": scores.zero_cams}
