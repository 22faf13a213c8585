"""What the exported tables share."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from annotation.models import Annotator, Assignment

Row = dict[str, Any]

STATUS = ("status", "excluded", "exclusion_reason", "simulated")


class Export(NamedTuple):
    columns: tuple[str, ...]
    rows: Iterator[Row]


def keys_sorted(value: Any) -> Any:
    """PostgreSQL reorders JSON's keys and SQLite does not; an export is the same from both."""
    if isinstance(value, dict):
        return {key: keys_sorted(value[key]) for key in sorted(value)}
    return [keys_sorted(each) for each in value] if isinstance(value, list) else value


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None


def status_of(annotator: Annotator, assignment: Assignment | None = None) -> Row:
    """Of one of their lists, or else of the first."""
    progress = assignment or annotator
    return {
        "annotator": annotator.pseudonym,
        "list": progress.study_list.number,
        "status": progress.status,
        "excluded": annotator.excluded,
        "exclusion_reason": annotator.exclusion_reason,
        "simulated": bool(annotator.simulated_kind),
    }
