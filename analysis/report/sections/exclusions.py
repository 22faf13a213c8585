"""Whether the verdicts depend on who was excluded."""

from collections.abc import Mapping
from typing import Any

from analysis.data import Skipped, StudyData
from analysis.findings.exclusions import ExclusionsFinding, Ranking, find_exclusions
from analysis.report.blocks import Paragraph, Section, TableBlock
from analysis.report.phrases import listed
from annotation.errors import counted

KEY, TITLE = "exclusions", "Exclusions"


def section(data: StudyData) -> Section:
    found = find_exclusions(data)
    if isinstance(found, Skipped):
        return Section(KEY, TITLE, skipped=found.reason)
    changes: dict[str, Mapping[str, tuple[Any, Any]]] = {
        "pair": found.families,
        "group": found.rankings,
    }
    rows = [
        {"kind": kind, "id": name, "as_analysed": _worded(before), "with_excluded": _worded(after)}
        for kind, changed in changes.items()
        for name, (before, after) in changed.items()
    ]
    columns = {
        "kind": "",
        "id": "Pair or group",
        "as_analysed": "As analysed",
        "with_excluded": "With the excluded",
    }
    sentence = _sentence(found)
    caption = "Verdicts that change when the excluded are put back."
    return Section(
        KEY,
        TITLE,
        findings=[sentence],
        blocks=[
            Paragraph(
                f"{sentence} Every other result leaves them out. Careless answers widen "
                "intervals, which tends to turn verdicts open."
            ),
            TableBlock("exclusion_changes", caption, columns, rows, folded=len(rows) > 20),
        ],
        methods=[sentence],
        results={
            "exclusions": {
                f"changed_{kind}s": {
                    name: {"as_analysed": before, "with_excluded": after}
                    for name, (before, after) in changed.items()
                }
                for kind, changed in changes.items()
            }
        },
    )


def _sentence(found: ExclusionsFinding) -> str:
    totals = {
        "pair verdict": (len(found.families), found.pairs),
        "group order": (len(found.rankings), found.groups),
    }
    parts = (f"{n or 'none'} of {counted(of, what)}" for what, (n, of) in totals.items() if of)
    back = counted(found.annotators, "excluded annotator")
    flipped = sum(set(both) == {"sensitivity", "invariance"} for both in found.families.values())
    switched = f"; {counted(flipped, 'pair') if flipped else 'no pair'} switched between "
    switched += "sensitivity and invariance"
    return f"Putting back the {back} changed {listed(parts)}{switched * bool(found.families)}."


def _worded(verdict: str | Ranking | None) -> str:
    return " > ".join(verdict) if isinstance(verdict, tuple) else verdict or "no verdict"
