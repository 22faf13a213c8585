"""Redrawing over a dataset without losing what a person, or another tool, has put into it.

Each run leaves a mark, a checksum, for every value that it wrote. The next run replaces the
values that still have their mark, and keeps the rest unless the sources state something else.
"""

import json
import zlib
from collections.abc import Collection, Mapping
from typing import Any

from annotation.design.model import Record
from annotation.workshop.drawing.artwork import Fields
from annotation.workshop.drawing.existing import Existing, Lines
from annotation.workshop.drawing.lines import Line

# What tells the parts of `objects`, `segments_info` and `members` apart.
PART_NAMES = ("segment_id", "label", "id", "category", "sample_id", "image_id", "prompt")


def merged_lines(name: str, described: Mapping[str, Line], existing: Existing) -> dict[str, Record]:
    """The sources' lines, then those that never came from them."""
    ours = {own: merged(line, _entered(name, own, existing)) for own, line in described.items()}
    drawn = existing.last_run.marks.get(name, {}).keys() | ours.keys()
    others = {own: record for own, record in existing.lines[name].items() if own not in drawn}
    return {**ours, **others}


def new_marks(
    described: Mapping[str, Mapping[str, Line]], lines: Lines, existing: Existing
) -> dict[str, dict[str, str]]:
    def marks(name: str, own_id: str) -> str:
        stated, entered = described[name][own_id].stated, _entered(name, own_id, existing)
        worked_out = {key: v for key, v in lines[name][own_id].items() if key not in entered}
        return " ".join(sorted(_marks_of(worked_out) | _marks_of(stated)))

    return {name: {own: marks(name, own) for own in described[name]} for name in described}


def _marks_of(record: Record) -> set[str]:
    """A table such as `factors` has a mark for each key, since a person may add one."""
    marks = set()
    for name, value in record.items():
        inner = value.items() if isinstance(value, dict) else [(None, value)]
        marks |= {_mark(name, key, own) for key, own in inner}
    return marks


def _unmarked(record: Record, marks: Collection[str]) -> Fields:
    entered = {}
    for name, value in record.items():
        if not isinstance(value, dict):
            if _mark(name, None, value) not in marks:
                entered[name] = value
        elif rest := {k: own for k, own in value.items() if _mark(name, k, own) not in marks}:
            entered[name] = rest
    return entered


def merged(line: Line, entered: Record) -> Fields:
    stated = {name: _with_additions(own, entered.get(name)) for name, own in line.stated.items()}
    return line.defaults | dict(entered) | stated


def in_order_of(before: Record, record: Record) -> Fields:
    return {name: record[name] for name in [*before, *record] if name in record}


def _entered(name: str, own_id: str, existing: Existing) -> Record:
    marks = existing.last_run.marks.get(name, {}).get(own_id, "").split()
    return _unmarked(existing.lines[name].get(own_id, {}), marks)


def _mark(name: str, key: str | None, value: Any) -> str:
    return f"{zlib.crc32(json.dumps([name, key, value], sort_keys=True).encode()):08x}"


def _with_additions(stated: Any, entered: Any) -> Any:
    if isinstance(stated, dict) and isinstance(entered, dict):
        return entered | stated
    if _are_parts(stated) and _are_parts(entered):
        known = {_part_name(part): part for part in entered}
        return [known.get(_part_name(part), {}) | part for part in stated]
    return stated


def _are_parts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, dict) for part in value)


def _part_name(part: Record) -> str:
    return repr([part.get(name) for name in PART_NAMES])
