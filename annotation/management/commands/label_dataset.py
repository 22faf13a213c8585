from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.errors import InputError, did_you_mean
from annotation.management.base import UserCommand


class Command(UserCommand):
    help = (
        "Derive each row's relation, target, modulators and expected score, each group's expected "
        "ranking, and pairs.jsonl, from case, variant, control type, role and factors. "
        "What the fields do not settle is listed and left empty."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="the dataset's folder")
        parser.add_argument(
            "--overwrite", action="store_true", help="replace your values where a rule differs"
        )
        parser.add_argument(
            "--overwrite-field",
            action="append",
            default=[],
            metavar="FIELD",
            help="the same for one field only, such as hypothetical_score; repeatable",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="show the changes, write nothing"
        )
        parser.add_argument(
            "--explain", action="store_true", help="list every value with the rule that gave it"
        )

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from annotation.files.fileset import open_files
        from annotation.workshop.labelling import FIELDS
        from annotation.workshop.labelling.folder import relabel
        from annotation.workshop.labelling.summary import explanation_lines, summary_lines
        from annotation.workshop.rewrite import replace_files

        for field in options["overwrite_field"]:
            if field not in FIELDS:
                hint = did_you_mean(field, FIELDS) or f" These are: {', '.join(FIELDS)}."
                raise InputError(f"--overwrite-field: '{field}' is not derived.{hint}")
        overwrite = FIELDS if options["overwrite"] else options["overwrite_field"]
        result = relabel(open_files(path), overwrite)
        if result.contents and not options["dry_run"]:
            replace_files(path, result.contents)
        for line in (explanation_lines if options["explain"] else summary_lines)(result.decisions):
            self.say(line)
        verb = "Would write" if options["dry_run"] else "Wrote"
        self.say(f"{verb} {', '.join(result.contents)}." if result.contents else "Nothing changed.")
