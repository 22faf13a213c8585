"""What every layout gives: the rows, and the files that they point to."""

from dataclasses import dataclass

from annotation.design.vocabulary import TABLE_NAMES
from annotation.files.fileset import FileSet
from annotation.importers.entries import Entry, Log


@dataclass(frozen=True)
class Metadata:
    layout: str
    files: FileSet  # with images that were embedded in Parquet as files of their own
    name: str  # of the rows' file; each `file_name` starts from its folder
    entries: list[Entry] | None  # None when that file cannot be read
    made_from: tuple[str, ...] = ()  # files that are kept, since the rows were made from them

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]


def table_in(files: FileSet, folder: str, log: Log) -> str | None:
    """The name of the metadata table in a folder, which is empty or ends in a slash."""
    spellings = {name.lower(): name for name in files}
    found = [spellings[folder + name] for name in TABLE_NAMES if folder + name in spellings]
    for other in found[1:]:
        log.warn(files.place(other), f"is not read, because {found[0]} is. Keep one of the two.")
    return found[0] if found else None
