from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.design.vocabulary import PARQUET_FILE
from annotation.errors import InputError, Problem, counted
from annotation.management.base import UserCommand


class Command(UserCommand):
    help = (
        "Check a dataset against every rule of the partial-prompting card: vocabularies, "
        "references between files, masks, pairs, groups and lists. Any error gives exit status 1."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="the dataset's folder or zip")
        parser.add_argument(
            "--parquet",
            nargs="?",
            const=True,
            type=Path,
            metavar="FILE",
            help=f"without errors, also write the Parquet form (default: PATH/{PARQUET_FILE})",
        )

    def handle(self, *args: Any, path: Path, parquet: Path | bool | None, **options: Any) -> None:
        from annotation.files.fileset import open_files
        from annotation.importers.layouts.parquet import shard_names
        from annotation.workshop.checks import check_dataset
        from annotation.workshop.parquet_form import write_parquet

        files = open_files(path)
        target = _parquet_path(path, parquet, shard_names(files)) if parquet else None
        report = check_dataset(files)
        renewed = str(target) if target and not report.errors else None
        warnings = [warning for warning in report.warnings if warning.place != renewed]
        for label, problems in (("Warning", warnings), ("Error", report.errors)):
            for problem in problems:
                self.say(f"{label}: {problem}")
        tally = f"{counted(len(report.errors), 'error')}, {counted(len(warnings), 'warning')}"
        if report.errors or report.reading is None:
            raise InputError(f"{tally}.{' No Parquet file was written.' if target else ''}")
        dataset = report.reading.dataset
        contents = (
            counted(len(dataset.stimuli), "stimulus", "stimuli"),
            counted(len(dataset.images), "image"),
            counted(len(dataset.segmentations), "mask"),
            counted(len(dataset.pairs), "pair"),
            counted(len(dataset.groups), "group"),
        )
        self.say(f"{path} ({dataset.layout}): {', '.join(contents)}. {tally}.")
        if target:
            write_parquet(report.reading, target)
            self.say(f"Wrote {target}.")


def _parquet_path(dataset: Path, given: Path | bool, shards: list[str]) -> Path:
    if isinstance(given, Path):
        if given.suffix != ".parquet":
            raise InputError(Problem(str(given), "must end in .parquet."))
        return given
    if not dataset.is_dir() or set(shards) - {PARQUET_FILE}:
        why = "has other Parquet files" if dataset.is_dir() else "is not a folder"
        raise InputError(Problem(str(dataset), f"{why}. Say where to write: --parquet FILE."))
    return dataset / PARQUET_FILE
