"""The Hub's splits: train/ and test/, each with a metadata table, or Parquet shards named so.

They are read as one metadata.jsonl, with the split as a label.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace

from annotation.design.vocabulary import TABLE_NAMES
from annotation.errors import FOR_COMMANDS, InputError, Problem
from annotation.files.fileset import FileSet
from annotation.files.paths import name_within
from annotation.files.tables.write import jsonl_bytes
from annotation.importers.entries import Log, entries_of, read_entries, within_limit
from annotation.importers.layouts import image_folder
from annotation.importers.layouts.metadata import Metadata, table_in

# The words by which Hugging Face's `datasets` knows a split's folder or file.
SPLIT = (
    r"(?:[^/]*[-._ 0-9])?(?:train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?|eval(?:uation)?)"
)
IN_FOLDER = re.compile(rf"(?:data/)?({SPLIT}(?:[-._ 0-9][^/]*)?)/.+", re.IGNORECASE)
SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})(?:-[0-9a-f]+)?\.parquet")
WHOLE_FILE = re.compile(rf"(?:data/)?({SPLIT})(?:[-_]\d+)?\.parquet", re.IGNORECASE)


def split_of(name: str) -> str | None:
    found = IN_FOLDER.fullmatch(name) or SHARD.fullmatch(name.removeprefix("data/"))
    found = found or WHOLE_FILE.fullmatch(name)
    return found[1] if found else None


def other_splits(names: Iterable[str], chosen: str, origin: str) -> set[str]:
    """The files that belong to a split other than `chosen`."""
    split_by_name = {name: split for name in names if (split := split_of(name))}
    splits = sorted({split for name, split in split_by_name.items() if _holds_rows(name)})
    if chosen not in splits:
        has = f"Its splits are {', '.join(splits)}." if splits else "Leave out --split."
        raise InputError(Problem(origin, f"has no split '{chosen}'. {has}"))
    return {name for name, split in split_by_name.items() if split != chosen and split in splits}


def choose_split(files: FileSet, chosen: str) -> FileSet:
    others = other_splits(files, chosen, files.origin)
    return replace(files, loaders={n: load for n, load in files.loaders.items() if n not in others})


def note_splits(splits: Iterable[str], files: FileSet, log: Log) -> None:
    if len(names := sorted(set(splits))) > 1:
        message = (
            f"has the splits {', '.join(names)}. All are read, with the label 'split'. "
            f"To import one alone, leave out the others' files. {FOR_COMMANDS} add "
            f"--split {names[0]}."
        )
        log.warn(files.origin, message)


def find_metadata(files: FileSet, log: Log) -> Metadata | None:
    folders = {
        posixpath.dirname(name): split
        for name in files
        if posixpath.basename(name).lower() in TABLE_NAMES and (split := split_of(name))
    }
    if not folders:
        return None
    records = []
    for folder, split in folders.items():
        entries = read_entries(files, table_in(files, f"{folder}/", log) or "", log)
        if entries is None:
            return Metadata(image_folder.NAME, files, TABLE_NAMES[0], None)
        for entry in entries:
            record = {**entry.fields, "split": entry.fields.get("split") or split}
            if isinstance(path := record.get("file_name"), str):
                record["file_name"] = name_within(folder, path) or path
            records.append((entry.place, record))
    note_splits(folders.values(), files, log)
    joined = files.with_contents({TABLE_NAMES[0]: jsonl_bytes(record for _, record in records)})
    entries = within_limit(entries_of(records, log), files.origin, log)
    return Metadata(image_folder.NAME, joined, TABLE_NAMES[0], entries)


def _holds_rows(name: str) -> bool:
    return name.endswith(".parquet") or posixpath.basename(name).lower() in TABLE_NAMES
