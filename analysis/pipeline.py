"""From checked data to the report's sections, and from those to the files in a folder."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from analysis.data import StudyData
from analysis.figures.style import house_style
from analysis.findings.models import check_model
from analysis.findings.systems.boards import has_systems
from analysis.report.blocks import FigureBlock, Section, TableBlock
from analysis.report.figure_files import figure_files
from analysis.report.filled import filled_dataset
from analysis.report.folder import write_folder
from analysis.report.latex import latex_table
from analysis.report.methods import as_latex, as_markdown, methods_paragraph
from analysis.report.page import render_page
from analysis.report.results import gather_results, json_bytes
from analysis.report.sections import (
    agreement,
    annotators,
    exclusions,
    groups,
    hypotheses,
    leaderboard,
    metrics,
    models,
    pairs,
    questions,
    regions,
    study,
)
from analysis.report.table_files import csv_bytes
from annotation.progress import with_progress

SECTIONS: Mapping[str, Callable[[StudyData], Section]] = {
    "pairs": pairs.section,
    "groups": groups.section,
    "hypotheses": hypotheses.section,
    "questions": questions.section,
    "regions": regions.section,
    "metrics": metrics.section,
    "agreement": agreement.section,
    "annotators": annotators.section,
    "exclusions": exclusions.section,
    "models": models.section,
    "study": study.section,
}


@dataclass(frozen=True)
class Report:
    data: StudyData
    sections: tuple[Section, ...]
    results: dict[str, Any]  # as results.json holds them
    timings: dict[str, float]  # CPU seconds


def run_analysis(data: StudyData, out: Path, figures: bool = True) -> Report:
    report = build_report(data)
    write_report(report, out, figures)
    return report


def build_report(data: StudyData, timings: Mapping[str, float] = {}) -> Report:
    """`timings` holds those of earlier steps."""
    check_model(data)  # a mistyped formula should not cost the wait for every other section
    sections, seconds, wanted = [], dict(timings), SECTIONS
    if data.benchmark:
        from analysis.report.benchmark_sections import benchmark_sections

        wanted = benchmark_sections(data)
    elif has_systems(data):
        wanted = {"leaderboard": leaderboard.section, **SECTIONS}
    # These matrices are small, so further threads only spin, and could change the last digits.
    with threadpool_limits(1):
        for name in with_progress(wanted, "Analysing"):
            with timed(seconds, name):
                sections.append(wanted[name](data))
            seconds |= sections[-1].timings
    return Report(data, tuple(sections), gather_results(data, sections), seconds)


def write_report(report: Report, out: Path, figures: bool = True) -> None:
    data, seconds = report.data, dict(report.timings)
    blocks = [block for section in report.sections for block in section.blocks]
    files: dict[str, bytes] = {}
    with timed(seconds, "figures"), threadpool_limits(1), house_style():
        wanted = [block for block in blocks if isinstance(block, FigureBlock) and figures]
        for figure in with_progress(wanted, "Drawing figures"):
            files |= figure_files(figure, data.simulated)
    with timed(seconds, "tables"):
        for table in (block for block in blocks if isinstance(block, TableBlock)):
            files[f"tables/{table.name}.csv"] = csv_bytes(table, data.simulated)
            files[f"tables/{table.name}.tex"] = latex_table(table, data.simulated).encode()
        files |= {f"dataset/{name}": content for name, content in filled_dataset(data).items()}
    with timed(seconds, "page"):
        methods = methods_paragraph(data, report.sections)
        files["methods.md"] = as_markdown(methods).encode()
        files["methods.tex"] = as_latex(methods).encode()
        files["report.html"] = render_page(data, report.sections, methods, files).encode()
        files["results.json"] = json_bytes(report.results)
    files["timings.json"] = json_bytes({step: round(cpu, 4) for step, cpu in seconds.items()})
    write_folder(out, files, "analyze", inputs=data.provenance.paths)


@contextmanager
def timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds[step] = time.process_time() - start
