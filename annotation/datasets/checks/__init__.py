"""Every rule of the partial-prompting dataset card.

An error breaks what the card states. A warning is something that the card only expects, or that
a study can do without. A rule about a column that the dataset does not have is not applied.
"""

from dataclasses import dataclass

from annotation.datasets.checks.groups import check_groups
from annotation.datasets.checks.images import check_images
from annotation.datasets.checks.lists import check_lists
from annotation.datasets.checks.masks import check_masks
from annotation.datasets.checks.pairs import check_pairs
from annotation.datasets.checks.parquet import check_parquet
from annotation.datasets.checks.rows import check_rows
from annotation.datasets.entries import file_and_line
from annotation.datasets.read import Reading, read_leniently
from annotation.errors import InputError, Problem
from annotation.files import FileSet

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
