from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.errors import counted
from annotation.management.base import UserCommand

MAX_ADDITIONS_SHOWN = 12


class Command(UserCommand):
    help = (
        "Draw a dataset from SVG drawings and scenes described in TOML: images, exact masks, and "
        "rows that say which objects each prompt names. Drawing again shows what changes and "
        "keeps the fields and rows that you added."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "sources", type=Path, help="a folder with .toml files, and drawings/ or scenes/ of SVG"
        )
        parser.add_argument(
            "--out",
            type=Path,
            metavar="DATASET",
            help="the dataset's folder (default: that folder, or its parent if named 'sources')",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="show the changes, write nothing"
        )

    def handle(self, *args: Any, sources: Path, out: Path | None, **options: Any) -> None:
        from annotation.workshop.drawing.redraw import plan_redrawing
        from annotation.workshop.rewrite import ABSENT

        plan = plan_redrawing(sources, out)
        if not options["dry_run"]:
            plan.write()
        self.warn(plan.warnings)
        added = [own for own in plan.changes if own.field is None and own.before is ABSENT]
        self.say_additions([str(change) for change in added], "lines")
        self.say_additions([f"{name}: added" for name in plan.new_files], "files")
        for change in plan.changes:
            if change.field or change.after is ABSENT:
                self.say(str(change))
        for names, verb in ((plan.changed_files, "changed"), (plan.removed_files, "removed")):
            for name in names:
                self.say(f"{name}: {verb}")

        stimuli, pairs, groups = map(len, plan.lines.values())
        images = counted(len(plan.scenes), "drawn image")
        holds = (
            f"{counted(stimuli, 'stimulus', 'stimuli')}, {images}, "
            f"{counted(pairs, 'pair')}, {counted(groups, 'group')}"
        )
        verb = "Would write" if options["dry_run"] else "Wrote"
        differs = plan.new_files or plan.changed_files or plan.removed_files
        self.say(f"{verb if differs else 'Nothing changed in'} {plan.folder}: {holds}.")

    def say_additions(self, lines: Sequence[str], what: str) -> None:
        """What is lost or altered is always listed in full; a flood of additions is counted."""
        if len(lines) > MAX_ADDITIONS_SHOWN:
            lines = [f"{len(lines):,} {what} added"]
        for line in lines:
            self.say(line)
