"""The layouts that a dataset may come in. A new one is a file here and a line in LAYOUTS."""

from collections.abc import Callable

from annotation.design.vocabulary import TABLE_NAMES
from annotation.errors import InputError, Problem
from annotation.files.fileset import FileSet
from annotation.importers.entries import Log
from annotation.importers.layouts import image_folder, parquet, partial_prompting
from annotation.importers.layouts.metadata import Metadata

# Each gives None for files in another layout. Parquet is built from the others, so it comes last.
LAYOUTS: tuple[Callable[[FileSet, Log], Metadata | None], ...] = (
    partial_prompting.find_metadata,
    image_folder.find_metadata,
    parquet.find_metadata,
)


def find_metadata(files: FileSet, log: Log) -> Metadata:
    for layout in LAYOUTS:
        if metadata := layout(files, log):
            return metadata
    message = (
        "is not a dataset: it has neither data/metadata.jsonl nor a metadata.csv "
        "with the columns file_name and prompt."
    )
    deeper = (name for name in files if name.rpartition("/")[2].lower() in TABLE_NAMES)
    if found := next(deeper, None):
        folder = found.rpartition("/")[0].removesuffix("/data")
        message += f" There is one in {files.place(folder)}: give that folder."
    raise InputError(Problem(files.origin, message))
