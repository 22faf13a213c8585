from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.errors import InputError, counted
from annotation.management.base import UserCommand

CHANGES_SHOWN = 20


class Command(UserCommand):
    help = (
        "Share a dataset's rows out into balanced lists and rewrite its `list` field. No list "
        "shows an image twice or two members of a pair. The same seed gives the same lists."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="the dataset's folder")
        parser.add_argument(
            "--lists",
            type=int,
            metavar="N",
            help="how many (default: one per 16 items, or more if the rules need it)",
        )
        parser.add_argument(
            "--checks",
            type=int,
            default=2,
            metavar="N",
            help="attention checks a list (default: 2)",
        )
        parser.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
        parser.add_argument(
            "--dry-run", action="store_true", help="show every change, write nothing"
        )

    def handle(self, *args: Any, path: Path, dry_run: bool, **options: Any) -> None:
        from pydantic import ValidationError

        from annotation.assignment.lists.balance import balance_table
        from annotation.config import ListRules
        from annotation.files.fileset import open_files
        from annotation.importers.layouts.parquet import shard_names
        from annotation.importers.read import read_dataset
        from annotation.workshop.assign_lists import assign_lists
        from annotation.workshop.rewrite import replace_files

        try:
            rules = ListRules(seed=options["seed"], checks=options["checks"], rankings=0)
        except ValidationError as error:
            raise InputError(*(f"--{e['loc'][0]}: {e['msg']}." for e in error.errors())) from error
        files = open_files(path)
        dataset = read_dataset(files)
        result = assign_lists(dataset, rules, options["lists"])
        if result.contents and not dry_run:
            replace_files(path, result.contents)

        self.warn([*dataset.warnings, *result.plan.warnings])
        shown = result.changes if dry_run else result.changes[:CHANGES_SHOWN]
        for change in shown:
            self.say(str(change))
        if len(shown) < len(result.changes):
            self.say(f"… and {len(result.changes) - len(shown):,} more")
        self.say(f"\n{balance_table(dataset, result.plan.lists)}\n\n")
        if result.pooled:
            self.say(
                f"`list` is null for {counted(len(result.pooled), 'check')} needed by several "
                "lists or by none. Importing fills each list up from these."
            )
        if result.contents:
            verb = "Would change" if dry_run else "Changed"
            self.say(
                f"{verb} {counted(len(result.changes), 'row')} in {', '.join(result.contents)}."
            )
        else:
            self.say("Nothing changed.")
        if result.contents and not dry_run and shard_names(files):
            self.say("The Parquet form has the old lists: `check_dataset --parquet` renews it.")
