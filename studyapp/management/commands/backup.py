from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import UserCommand
from annotation.management.database import prepare_database
from studyapp.backups.backup import back_up


class Command(UserCommand):
    help = "Save every study, account, file and report in one archive. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="the zip to write")

    def handle(self, *, file: Path, **options: Any) -> None:
        prepare_database()
        manifest, warnings = back_up(file)
        self.warn(warnings)
        self.say(f"Saved {manifest.contents()} in {file}. It is not encrypted: keep it private.")
