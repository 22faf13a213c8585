"""What a metric is given, and what it gives back."""

import re
from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from analysis.scorers.work import Missing, Work
from annotation.errors import Problem
from annotation.importers.scores import Target
from annotation.origins import MetricDescription

Flags = Mapping[str, Any]


@dataclass(frozen=True)
class Scored:
    values: Mapping[Target, float | Missing]
    description: MetricDescription
    warnings: list[Problem | str] = field(default_factory=list)


class Scorer(Protocol):
    """Its docstring is its help. Heavy libraries are imported only once it is made."""

    name: str  # of the metric, unless the user gives another

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None: ...

    def __init__(self, flags: Flags) -> None: ...

    def score(self, work: Work) -> Scored: ...


def named_after(metric: str, model: str) -> str:
    """As in vqascore_SmolVLM-256M-Instruct, so that two models' scores lie side by side."""
    last = re.split(r"[/\\]", model.rstrip("/\\"))[-1]
    return f"{metric}_{last}"[:100]
