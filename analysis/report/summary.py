"""What `analyze` prints: each section's first finding."""

import re
import textwrap
from collections.abc import Sequence

from analysis.data import StudyData
from analysis.findings.counts import find_counts
from analysis.report.blocks import Section
from analysis.report.methods import what_was_analysed

WIDTH = 100


def headlines(data: StudyData, sections: Sequence[Section]) -> list[str]:
    """What was analysed, which sections failed, and each section's first finding."""
    counts = find_counts(data)
    left_out = (
        f"{counts.excluded_annotators:,} excluded, {counts.unfinished_annotators:,} unfinished"
    )
    found = (f"{s.title}: {s.findings[0]}" for s in sections if s.findings and not s.skipped)
    missing = (f"{s.title} is missing. {s.skipped}" for s in sections if s.failed and s.skipped)
    return [f"Analysed {what_was_analysed(data)} ({left_out}).", *missing, *found]


def summary(data: StudyData, sections: Sequence[Section]) -> str:
    lines = ["SIMULATED DATA: a program gave these answers."] if data.simulated else []
    analysed, *findings = headlines(data, sections)
    lines.append(analysed)
    for finding in findings:
        # Users' text must not steer the terminal.
        sentence = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", finding)
        lines.append(textwrap.fill(sentence, WIDTH, initial_indent="  ", subsequent_indent="    "))
    return "\n".join(lines)
