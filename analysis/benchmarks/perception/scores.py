"""Accuracy overall and by category, as a file, a figure and a few lines."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.benchmarks.perception.results import Result
from analysis.figures.rows import MAX_ROWS, Band, Row, draw_rows
from analysis.figures.style import house_style, write_figure
from analysis.stats.estimate import Estimate
from analysis.stats.proportion import proportion
from annotation import VERSION
from annotation.files.fileset import atomic_write

CATEGORIES = {
    "visual_relation_error": "Relations",
    "visual_counting_error": "Counting",
    "visual_attribute_error": "Attributes",
    "depth_3d_perception_error": "Depth and 3D",
    "visual_localization_error": "Localisation",
    "visual_comparison_error": "Comparison",
    "fine_grained_recognition_error": "Fine-grained recognition",
    "context_integration_error": "Context",
    "ocr_error": "OCR",
    "hallucination": "Hallucination",
}
FAILURES = {
    "call_failed": "the call failed",
    "empty_reply": "the reply was empty",
    "judge_failed": "the judge's call failed",
    "missing_marker": "the judge gave no verdict",
}


@dataclass(frozen=True)
class Tally:
    n: int
    accuracy: Estimate
    failures: dict[str, int]


@dataclass(frozen=True)
class Scores:
    overall: Tally
    per_category: dict[str, Tally]  # the benchmark's own first, in its order


def tally_results(results: Sequence[Result]) -> Scores:
    groups: dict[str, list[Result]] = {name: [] for name in CATEGORIES}
    for result in results:
        groups.setdefault(result.error_category or "", []).append(result)
    return Scores(_tally(results), {name: _tally(own) for name, own in groups.items() if own})


def _tally(results: Sequence[Result]) -> Tally:
    """A failure is wrong, and stays in the denominator."""
    failures = Counter[str | None](result.failure for result in results)
    right = sum(result.judge_result == 1 for result in results if not result.failure)
    counts = {kind: failures[kind] for kind in FAILURES}
    return Tally(len(results), proportion(right, len(results)), counts)


def write_scores(path: Path, scores: Scores, run: dict[str, Any]) -> None:
    overall, categories = scores.overall, scores.per_category
    fields = {
        "overall": overall.accuracy.value,
        "per_category": {name: tally.accuracy.value for name, tally in categories.items()},
        **_details(overall),
        "categories": {name: _details(tally) for name, tally in categories.items()},
        "run": {**run, "studyapp": VERSION},
    }
    with atomic_write(path) as out:
        out.write(json.dumps(fields, indent=2).encode() + b"\n")


def _details(tally: Tally) -> dict[str, Any]:
    return {"n": tally.n, "accuracy": tally.accuracy.as_json(), "failures": tally.failures}


def write_chart(beside: Path, scores: Scores, model: str, judge: str) -> None:
    def row(label: str, tally: Tally) -> Row:
        failed = sum(tally.failures.values())
        note = f" (n = {tally.n:,}; {failed:,} failed)" if failed else f" (n = {tally.n:,})"
        return Row(label, tally.accuracy, note)

    rows = [row(CATEGORIES.get(name, name), tally) for name, tally in scores.per_category.items()]
    bands = [
        Band(f"{model}, graded by {judge}", [row("All questions", scores.overall)]),
        Band("By category", rows[: MAX_ROWS - 3]),
    ]
    with house_style():
        figure, _ = draw_rows(bands, (0, 1), "Accuracy, with its 95% interval")
        write_figure(figure, beside.with_suffix(""))


def score_lines(scores: Scores) -> Iterator[str]:
    tallies = {"overall": scores.overall, **scores.per_category}
    width = max(map(len, tallies))
    for name, tally in tallies.items():
        share = tally.accuracy
        interval = f"[{share.low:.1%}, {share.high:.1%}]"
        yield f"{name:<{width}}  {share.value:>6.1%}  {interval:<16}  of {tally.n:,}"
    for kind, count in scores.overall.failures.items():
        if count:
            yield f"{count:,} scored 0 because {FAILURES[kind]}."
