"""Every rule of the partial-prompting dataset card.

An error breaks what the card states. A warning is something that the card only expects, or that
a study can do without. A rule about a column that the dataset does not have is not applied.
"""

from dataclasses import dataclass

from annotation.errors import InputError, Problem
from annotation.files.fileset import FileSet
from annotation.importers.entries import file_and_line
from annotation.importers.read import Reading, read_leniently
from annotation.workshop.checks.groups import check_groups
from annotation.workshop.checks.images import check_images
from annotation.workshop.checks.lists import check_lists
from annotation.workshop.checks.masks import check_masks
from annotation.workshop.checks.pairs import check_pairs
from annotation.workshop.checks.parquet import check_parquet
from annotation.workshop.checks.rows import check_rows

RULES = (
    check_rows,
    check_images,
    check_pairs,
    check_groups,
    check_lists,
    check_masks,
    check_parquet,
)


@dataclass(frozen=True)
class CheckReport:
    errors: tuple[Problem, ...]
    warnings: tuple[Problem, ...] = ()
    reading: Reading | None = None  # None if not even the rows could be read


def check_dataset(files: FileSet) -> CheckReport:
    try:
        reading = read_leniently(files, images="decode")
    except InputError as error:
        return CheckReport(error.problems)
    for rule in RULES:
        rule(reading)
    errors = sorted(dict.fromkeys(reading.log.errors), key=file_and_line)
    # What the reader lets pass with a warning may be an error here.
    faulty = {error.place for error in errors if ", " in error.place}
    warnings = (w for w in dict.fromkeys(reading.log.warnings) if w.place not in faulty)
    return CheckReport(tuple(errors), tuple(sorted(warnings, key=file_and_line)), reading)
