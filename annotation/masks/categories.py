"""COCO's JSON documents, and the category list among them."""

from typing import Any

from annotation.datasets.model import Record
from annotation.datasets.vocabulary import CATEGORIES_FILE
from annotation.errors import InputError, Problem
from annotation.files import FileSet
from annotation.tables.table import FALSE, cell_text
from annotation.tables.text import decode_text, json_values

Category = dict[str, Any]


def parse_json(content: bytes, origin: str) -> Any:
    """JSON Lines read as the list of their lines."""
    values = [value for _, value in json_values(decode_text(content, origin)[0], origin)]
    if not values:
        raise InputError(Problem(origin, "is empty."))
    return values[0] if len(values) == 1 else values


def parse_categories(document: Any, origin: str) -> list[Category]:
    """From COCO's list, a document that holds one, or a model's `id2label`."""
    if isinstance(document, dict):
        document = document.get("categories", document.get("id2label", document))
    if isinstance(document, dict):
        document = [{"id": key, "name": name} for key, name in document.items()]
    if not isinstance(document, list) or not all(map(_is_category, document)):
        example = '[{"id": 1, "name": "person", "isthing": 1}, …]'
        raise InputError(Problem(origin, f"must list categories, as in {example}."))
    return [{**category, "id": whole_number(category["id"])} for category in document]


def read_categories(files: FileSet) -> list[Category]:
    """A dataset's own; none if it has no segmentation."""
    if CATEGORIES_FILE not in files:
        return []
    place = files.place(CATEGORIES_FILE)
    return parse_categories(parse_json(files.read(CATEGORIES_FILE), place), place)


def is_thing(record: Record) -> bool:
    """As against a background region. What does not say is taken for a thing."""
    return cell_text(record.get("isthing")).lower() not in FALSE


def whole_number(value: Any) -> int | None:
    text = cell_text(value)
    return int(text) if text.isdecimal() and len(text) < 19 else None


def _is_category(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and whole_number(entry.get("id")) is not None
        and isinstance(entry.get("name"), str)
    )
