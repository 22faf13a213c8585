"""The partial-prompting layout: data/metadata.jsonl, with the images under data/."""

from annotation.errors import InputError
from annotation.files.fileset import FileSet
from annotation.files.paths import name_within
from annotation.importers.entries import Entry, Log, read_entries
from annotation.importers.layouts import parquet
from annotation.importers.layouts.metadata import Metadata, table_in


def find_metadata(files: FileSet, log: Log) -> Metadata | None:
    name = table_in(files, "data/", log)
    if name is None:
        return None
    entries = read_entries(files, name, log)
    # A few missing images are a mistake to report. Most missing means that they are embedded.
    if entries and sum(_image_name(entry) in files for entry in entries) < len(entries) / 2:
        files = _with_embedded_images(files, log)
    return Metadata(parquet.LAYOUT, files, name, entries)


def _image_name(entry: Entry) -> str:
    return name_within("data", str(entry.fields.get("file_name"))) or ""


def _with_embedded_images(files: FileSet, log: Log) -> FileSet:
    """The tools and the analysis write metadata.jsonl for datasets that came as Parquet, too."""
    try:
        _, images = parquet.read_shards(files, Log())
    except InputError as error:
        log.warnings += error.problems
        return files
    return files.with_contents({n: c for n, c in images.items() if n not in files})
