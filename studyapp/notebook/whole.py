"""The whole analysis, as the command runs it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, Unpack

import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.data import Skipped, StudyData
from analysis.findings.agreement import AgreementFinding, find_agreement
from analysis.findings.annotators import AnnotatorsFinding, find_annotators
from analysis.findings.counts import Counts, find_counts
from analysis.findings.groups import GroupFinding, find_groups
from analysis.findings.hypotheses import Hypotheses, find_hypotheses
from analysis.findings.metrics import MetricsFinding, find_metrics
from analysis.findings.models import Models, find_models
from analysis.findings.pairs import PairFinding, find_pairs
from analysis.findings.subject_model import SubjectFinding, find_subject_model
from analysis.findings.systems.boards import SystemLeaderboard, find_leaderboard
from analysis.inputs import TableSource, load_bundles
from analysis.inputs.load import Place
from analysis.pipeline import Report, build_report, write_report
from analysis.report.blocks import TableBlock, all_blocks
from analysis.report.summary import summary
from analysis.report.table_files import flat_table
from annotation.errors import InputError
from annotation.files.fileset import open_files
from studyapp.notebook.loading import Metrics, Settings, chosen_question, load, options_from, warn

T = TypeVar("T")


class Analysis:
    """A finding whose inputs are missing is a `Skipped`, whose `reason` says what would fill it."""

    def __init__(self, report: Report, question: str | None = None) -> None:
        self._report = report
        self._data = chosen_question(report.data, question)

    @property
    def by_question(self) -> dict[str, "Analysis"]:
        """Each question's and derived score's own findings. This object has the first one's."""
        return {name: Analysis(self._report, name) for name in self._report.data.questions}

    def __repr__(self) -> str:
        return summary(self._report.data, self._report.sections)

    def write(self, folder: Place, figures: bool = True) -> Path:
        """Write what the command writes, and return the report's path."""
        write_report(self._report, Path(folder).expanduser(), figures)
        return Path(folder).expanduser() / "report.html"

    @property
    def results(self) -> dict[str, Any]:
        """Every number, as results.json holds it, with this question's at the top level."""
        results = self._report.results
        if self._data is self._report.data:
            return results
        return results | results["by_question"][self._data.question] | {"groups": results["groups"]}

    @property
    def findings(self) -> list[str]:
        """The sentences that the report opens with."""
        return [sentence for section in self._report.sections for sentence in section.findings]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables, by the names of their CSV files."""
        blocks = all_blocks(self._report.sections)
        flat = {block.name: flat_table(block) for block in blocks if isinstance(block, TableBlock)}
        return {name: pd.DataFrame(rows, columns=columns) for name, (columns, rows) in flat.items()}

    @cached_property
    def counts(self) -> Counts:
        return self._find(find_counts)

    @cached_property
    def leaderboard(self) -> SystemLeaderboard | Skipped:
        return self._find(find_leaderboard)

    @cached_property
    def pairs(self) -> Mapping[str, PairFinding] | Skipped:
        found = self._find(find_pairs)
        return found if isinstance(found, Skipped) else found.pairs

    @cached_property
    def groups(self) -> Mapping[str, GroupFinding] | Skipped:
        found = self._find(find_groups)
        return found if isinstance(found, Skipped) else found.by_id

    @cached_property
    def hypotheses(self) -> Hypotheses | Skipped:
        return self._find(find_hypotheses)

    @cached_property
    def metrics(self) -> MetricsFinding | Skipped:
        return self._find(find_metrics)

    @cached_property
    def agreement(self) -> AgreementFinding | Skipped:
        return self._find(find_agreement)

    @cached_property
    def annotators(self) -> AnnotatorsFinding | Skipped:
        return self._find(find_annotators)

    @cached_property
    def subject_model(self) -> SubjectFinding | Skipped:
        return self._find(lambda data: find_subject_model(data.ratings))

    @cached_property
    def models(self) -> Models | Skipped:
        return self._find(find_models)

    def _find(self, find: Callable[[StudyData], T]) -> T:
        with threadpool_limits(1):
            return find(self._data)


def analyze(
    ratings: TableSource | None = None,
    *,
    rankings: TableSource | None = None,
    votes: TableSource | None = None,
    dataset: Place | None = None,
    metrics: Metrics = (),
    marks: TableSource | None = None,
    bundle: Place | Sequence[Place] | None = None,
    **settings: Unpack[Settings],
) -> Analysis:
    """Analyse tables (DataFrames or paths), or the zips that `export bundle` wrote."""
    question = settings.pop("question", None)
    if bundle is None:
        data = load(settings, ratings, rankings, dataset, metrics, marks, votes)
        return Analysis(build_report(data), question)
    others = (ratings, rankings, votes, dataset, marks, settings.get("config"))
    if any(other is not None for other in others) or not isinstance(metrics, tuple) or metrics:
        raise InputError("A bundle holds its own tables and dataset. Give it alone, or give those.")
    paths = [bundle] if isinstance(bundle, str | os.PathLike) else bundle
    data = load_bundles([open_files(Path(p).expanduser()) for p in paths], options_from(settings))
    warn(data.provenance.warnings)
    return Analysis(build_report(data), question)
