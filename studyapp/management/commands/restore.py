from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import UserCommand
from studyapp.backups.restore import restore


class Command(UserCommand):
    help = "Fill an empty installation from a backup, on SQLite or on PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="what `backup` wrote")

    def handle(self, *, file: Path, **options: Any) -> None:
        manifest, warnings = restore(file)
        self.warn(warnings)
        self.say(f"Restored {manifest.contents()}, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
        self.say("Start the server, or restart it so that it reads the secret key again.")
