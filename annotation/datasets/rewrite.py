"""Writing a dataset's files back: showing what changes, losing nothing, all files or none."""

import io
import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from secrets import token_hex
from typing import Any

from annotation.datasets.entries import Log, field_name
from annotation.datasets.model import Dataset, Record
from annotation.datasets.paths import name_within
from annotation.errors import InputError, Problem
from annotation.files import written_whole
from annotation.tables.write import WRITERS

SHOWN_CHARACTERS = 70


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT


@dataclass(frozen=True)
class Change:
    """Of one field; or, with no field, of a whole line that is added or removed."""

    name: str
    key: str
    field: str | None
    before: Any = ABSENT
    after: Any = ABSENT

    def __str__(self) -> str:
        if self.field is None:
            return f"{self.name}, {self.key}: {'added' if self.before is ABSENT else 'removed'}"
        values = f"{_shown(self.before)} → {_shown(self.after)}"
        return f"{self.name}, {self.key}, {self.field}: {values}"


def _shown(value: Any) -> str:
    text = "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[: SHOWN_CHARACTERS - 1]}…"


def jsonl_bytes(records: Iterable[Record]) -> bytes:
    lines = (json.dumps(dict(record), ensure_ascii=False, allow_nan=False) for record in records)
    return "".join(f"{line}\n" for line in lines).encode()


def changes_between(
    name: str, before: Iterable[Record], after: Iterable[Record], key: str
) -> list[Change]:
    """Lines are matched by their field `key`, or by position where they have none."""
    old, new = _by_key(before, key), _by_key(after, key)
    changes = [Change(name, own, None, before=old[own]) for own in old if own not in new]
    for own, record in new.items():
        if own not in old:
            changes.append(Change(name, own, None, after=record))
            continue
        for field in dict.fromkeys([*old[own], *record]):
            values = old[own].get(field, ABSENT), record.get(field, ABSENT)
            if values[0] != values[1]:
                changes.append(Change(name, own, field, *values))
    return changes


def _by_key(records: Iterable[Record], key: str) -> dict[str, Record]:
    return {str(r.get(key) or f"row {number}"): r for number, r in enumerate(records, 1)}


def spelling(record: Record, name: str) -> str:
    """The key under which a record holds a field, say `List` for `list`."""
    return name if name in record else next((k for k in record if field_name(k) == name), name)


def metadata_file(dataset: Dataset, records: Sequence[Record]) -> dict[str, bytes]:
    """The dataset's metadata file with these rows, in the format that it has, by its name.

    A dataset that came as Parquet gets a data/metadata.jsonl, which is read from then on.
    """
    # Imported here because the Parquet layout needs `jsonl_bytes`.
    from annotation.datasets.layouts import find_metadata

    name = find_metadata(dataset.files, Log()).name
    suffix = Path(name).suffix.lower()
    if suffix == ".jsonl":
        return {name: jsonl_bytes(records)}
    if suffix == ".json":
        return {name: json.dumps(records, ensure_ascii=False, indent=1).encode()}
    out = io.BytesIO()
    WRITERS[suffix](out, list(dict.fromkeys(key for record in records for key in record)), records)
    return {name: out.getvalue()}


def replace_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """All are written aside first, and the old ones come back if one cannot take its place."""
    if folder.is_file():
        raise InputError(Problem(str(folder), "is not a folder. Unpack it to change the dataset."))
    paths = {name: _inside(folder, name) for name in contents}
    mark = token_hex(6)
    drafts = {
        name: path.with_name(f".{mark}-{n}.new") for n, (name, path) in enumerate(paths.items())
    }
    olds = {name: draft.with_suffix(".old") for name, draft in drafts.items()}
    placed = []
    try:
        for name, path in paths.items():
            _write_draft(drafts[name], contents[name], path)
            if path.exists():
                shutil.copy2(path, olds[name])
                shutil.copymode(path, drafts[name])
        for name, path in paths.items():
            drafts[name].replace(path)
            placed.append(name)
    except BaseException as error:
        for done in placed:
            olds[done].replace(paths[done]) if olds[done].exists() else paths[done].unlink()
        if isinstance(error, OSError):
            raise InputError(Problem(str(path), f"cannot be written: {error.strerror}.")) from error
        raise
    finally:
        for leftover in (*drafts.values(), *olds.values()):
            if leftover.exists():
                leftover.unlink()


def _write_draft(draft: Path, content: bytes, path: Path) -> None:
    try:
        with written_whole(draft) as out:
            out.write(content)
    except InputError as error:
        raise InputError(Problem(str(path), error.problems[0].message)) from error


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    if name_within("", name) is None or not path.parent.resolve().is_relative_to(folder.resolve()):
        raise InputError(Problem(str(path), "leads outside the dataset, so it is not written."))
    return path
