"""What the dataset's folder holds before a run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from pydantic import BaseModel

from annotation.design.model import Record
from annotation.design.vocabulary import METADATA_FILE
from annotation.errors import InputError, Problem, raise_problems
from annotation.files.fileset import FileSet, open_files, read_file
from annotation.importers.entries import Log, is_repeat, read_entries
from annotation.workshop.drawing.lines import ID_FIELDS

LAST_RUN_FILE = ".drawn.json"
OTHER_METADATA = ("metadata.*", "data/metadata.*", "data/*.parquet")

Lines = Mapping[str, Mapping[str, Record]]  # by file, then by id


class LastRun(BaseModel):
    scenes: list[str] = []
    marks: dict[str, dict[str, str]] = {}  # by file and id, joined by spaces; see merge.py


@dataclass(frozen=True)
class Existing:
    files: FileSet
    lines: Lines
    last_run: LastRun


def read_existing(folder: Path) -> Existing:
    if folder.is_file():
        raise InputError(Problem(str(folder), "is a file. Give --out a folder."))
    files = open_files(folder) if folder.is_dir() else FileSet(str(folder), {})
    other = next((n for n in files if any(fnmatch(n, shape) for shape in OTHER_METADATA)), None)
    if other and METADATA_FILE not in files:
        message = f"would be hidden by a new {METADATA_FILE}. Give --out another folder."
        raise InputError(Problem(files.place(other), message))
    return Existing(files, read_lines(files), _last_run(folder / LAST_RUN_FILE))


def read_lines(files: FileSet) -> dict[str, dict[str, Record]]:
    log = Log()
    lines: dict[str, dict[str, Record]] = {name: {} for name in ID_FIELDS}
    for name, id_field in ID_FIELDS.items():
        places: dict[str, str] = {}
        has_lines = name in files and files.read(name).strip()
        for entry in (read_entries(files, name, log) if has_lines else None) or ():
            own = entry.identifier(id_field, required=True)
            if own and not is_repeat(entry, id_field, own, places):
                lines[name][own] = entry.record
    raise_problems(log.errors)
    return lines


def _last_run(path: Path) -> LastRun:
    try:
        return LastRun.model_validate(json.loads(read_file(path))) if path.exists() else LastRun()
    except ValueError as error:
        message = "is damaged. Delete it; the dataset's present values then count as your own."
        raise InputError(Problem(str(path), message)) from error
