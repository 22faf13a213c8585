"""The sections of a benchmark study's report."""

from collections.abc import Callable
from functools import cache

from analysis.benchmarks.people.benchmarks import SCORED
from analysis.data import StudyData
from analysis.report.blocks import Section
from analysis.report.sections import (
    benchmark,
    benchmark_annotators,
    benchmark_evidence,
    benchmark_failures,
    judge,
    study,
)


def benchmark_sections(data: StudyData) -> dict[str, Callable[[StudyData], Section]]:
    assert data.benchmark
    name = data.benchmark.name
    tallies = cache(lambda: SCORED[name].tallies(data.benchmark))
    own: dict[str, Callable[[StudyData], Section]] = {"judge": judge.section}
    if name in SCORED:
        own = {
            "benchmark": lambda data: benchmark.section(data, tallies()),
            **({"evidence": benchmark_evidence.section} if name == "okdcl" else {}),
            "failures": lambda data: benchmark_failures.section(data, tallies()),
        }
    return own | {"exclusions": benchmark_annotators.section, "study": study.section}
