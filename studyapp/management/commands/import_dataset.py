from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.domain.importing import Imported, check_slug, import_study
from annotation.domain.life_cycle import open_study
from annotation.importers.materials import Materials, gather_materials
from annotation.management.base import UserCommand
from annotation.management.database import prepare_database
from annotation.management.datasets import add_dataset_arguments, given_dataset
from annotation.models import Study
from studyapp.console.jobs.queue import require_no_rebuild
from studyapp.launch import launch_in_lines, launch_warnings
from studyapp.overview import contents_in_words


class Command(UserCommand):
    help = "Check a dataset and store it as a study, with its lists. Its layout is detected."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_dataset_arguments(parser, "a folder, a zip, a benchmark's file or hf:OWNER/NAME[@REV]")
        parser.add_argument("--study", required=True, metavar="SLUG", help="its name in links")
        parser.add_argument(
            "--config", type=Path, metavar="FILE", help="default: the dataset's study.toml, if any"
        )
        parser.add_argument(
            "--annotators-per-list", type=int, metavar="N", help="default: 60, or 5 for a benchmark"
        )
        parser.add_argument("--open", action="store_true", help="freeze the plan and admit people")

    def handle(self, *, study: str, **options: Any) -> None:
        check_slug(study)
        target = options["annotators_per_list"]
        changes = {} if target is None else {"annotators_per_list": target}
        with given_dataset(options) as (files, source):
            materials = gather_materials(
                files, options["config"], changes, options["supplied"] or "use"
            )
            prepare_database()
            imported = import_study(study, materials, source)
        self._report(imported, materials)
        if imported.study.state != Study.State.DRAFT:
            return
        if options["open"]:
            require_no_rebuild(imported.study)
            open_study(imported.study)
            self.warn(launch_warnings(imported.study))
            self.say("\n".join(launch_in_lines(imported.study)))
        else:
            self.say(f"Try it with `study preview {study}`, and start with `study open {study}`.")

    def _report(self, imported: Imported, materials: Materials) -> None:
        study = imported.study
        if imported.outcome == "unchanged":
            self.say(f"Study '{study}' was already imported from this; nothing changed.")
            return
        self.warn([*materials.all_warnings, *imported.warnings])
        verb = "Imported" if imported.outcome == "created" else "Replaced the draft of"
        source = f" from {study.dataset_source}" if study.dataset_source else ""
        self.say(f"{verb} study '{study}'{source}: {contents_in_words(study)}.")
