"""A row's `objects` against the segments of its image."""

import json
from collections.abc import Mapping
from typing import Any

from annotation.importers.entries import Entry
from annotation.workshop.checks.values import is_null, shown, typed
from annotation.workshop.segmentation.categories import is_thing

SEGMENT_FIELDS = {"label": "category", "bbox": "bbox", "area": "area"}  # by the object's field


def check_objects(row: Entry, segments: Mapping[int, Entry], source: str) -> None:
    if row.is_text_only or is_null(row, "objects") or (objects := row.parts("objects")) is None:
        return
    unlisted = dict(segments)
    for part in objects:
        segment_id = typed(part, "segment_id", int)
        if segment_id in unlisted:
            _check_object(part, unlisted.pop(segment_id), source)
        elif segment_id in segments:
            part.error("segment_id", f"{segment_id} is listed twice.")
        elif segment_id is not None or is_null(part, "segment_id"):
            part.error("segment_id", f"{shown(segment_id)} is not a segment in {source}.")
    for segment_id, segment in unlisted.items():
        report = row.error if is_thing({**segment.fields}) else row.warn
        label = shown(segment.fields.get("category"))
        report("objects", f"lacks segment {segment_id} ({label}) of {source}.")


def _check_object(part: Entry, segment: Entry, source: str) -> None:
    for name, other in SEGMENT_FIELDS.items():
        here, there = part.fields.get(name), segment.fields.get(other)
        if there is not None and here != there:
            part.error(name, f"is {shown(here)}, but {shown(there)} in {source}.")
    for name in ("mentioned", "negated"):
        typed(part, name, bool)
        if is_null(part, name):
            part.error(name, "is missing: true or false.")
    attributes = _parsed(part.fields.get("attributes"))
    if not isinstance(attributes, dict):
        part.error("attributes", 'must be null, or JSON text such as "{\\"depicted\\": true}".')
    elif attributes != _parsed(segment.fields.get("attributes")):
        part.warn("attributes", f"differ from the segment's in {source}.")


def _parsed(attributes: Any) -> Any:
    try:
        value = json.loads(attributes) if isinstance(attributes, str) else attributes
    except (ValueError, RecursionError):
        return attributes
    return {} if value is None else value
