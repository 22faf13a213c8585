"""What `analyze` prints: each section's first finding."""

import re
import textwrap
from collections.abc import Sequence

from analysis.data import StudyData
from analysis.findings.counts import find_counts
from analysis.report.blocks import Section
from analysis.report.methods import what_was_analysed

WIDTH = 100


def summary(data: StudyData, sections: Sequence[Section]) -> str:
    counts = find_counts(data)
    lines = ["SIMULATED DATA: a program gave these answers."] if data.simulated else []
    left_out = (
        f"{counts.excluded_annotators:,} excluded, {counts.unfinished_annotators:,} unfinished"
    )
    lines.append(f"Analysed {what_was_analysed(data)} ({left_out}).")
    lines += [f"  {s.title} is missing. {s.skipped}" for s in sections if s.failed and s.skipped]
    for section in (section for section in sections if section.findings and not section.skipped):
        # Users' text must not steer the terminal.
        sentence = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", f"{section.title}: {section.findings[0]}")
        lines.append(textwrap.fill(sentence, WIDTH, initial_indent="  ", subsequent_indent="    "))
    return "\n".join(lines)
