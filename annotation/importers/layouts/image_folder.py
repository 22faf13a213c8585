"""A plain folder: a metadata table at the top, with `file_name` and `prompt`."""

from pathlib import PurePath

from annotation.files.fileset import FileSet
from annotation.importers.entries import Log, read_entries
from annotation.importers.layouts.metadata import Metadata, table_in

NAME = "image-folder"


def find_metadata(files: FileSet, log: Log) -> Metadata | None:
    name = table_in(files, "", log)
    if name is None:
        return None
    entries = read_entries(files, name, log)
    if entries and PurePath(files.origin).name == "data" and "pair_ids" in entries[0].fields:
        message = (
            "looks like the data/ folder of a larger dataset. Give the folder above it "
            "to have its pairs/, groups/ and segmentation/ read too."
        )
        log.warn(files.origin, message)
    return Metadata(NAME, files, name, entries)
