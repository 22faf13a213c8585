from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from annotation.errors import InputError
from annotation.management.base import UserCommand


class Command(UserCommand):
    help = (
        "Show a stimulus, pair or group with its prompt and masks: mentioned objects green, "
        "unmentioned ones orange and dashed, negated ones purple and hatched."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "words",
            nargs="*",
            metavar="ID",
            help="a sample_id, pair_id, group_id or image_id; the dataset's path may come first",
        )
        parser.add_argument(
            "--dataset",
            type=Path,
            metavar="PATH",
            help="default: the current folder if it is a dataset, else the bundled demo",
        )
        parser.add_argument("--list", action="store_true", help="list the ids instead")
        parser.add_argument(
            "--out", type=Path, metavar="FILE", help="save as .png, .pdf or .svg instead of showing"
        )

    def handle(self, *args: Any, words: list[str], out: Path | None, **options: Any) -> None:
        from analysis.inspection.views import find_view, list_lines
        from annotation.files.fileset import open_files
        from annotation.importers.read import read_dataset

        path, id_count = options["dataset"], 0 if options["list"] else 1
        if path is None and len(words) == id_count + 1:
            path, words = Path(words[0]), words[1:]
        if len(words) != id_count:
            raise InputError("Give one ID, as in `visualize [PATH] ID`, or --list to see them.")
        dataset = read_dataset(open_files(path or self.default_dataset()))
        if options["list"]:
            self.say("\n".join(list_lines(dataset)))
            return
        view = find_view(dataset, words[0])

        from analysis.inspection.output import save_view, show_view, unused_path

        if out is None:
            if show_view(view):
                return
            self.note("No window can be opened here, so the picture is saved instead.")
            out = unused_path(view.title)
        save_view(view, out)
        self.say(f"Wrote {out}.")

    def default_dataset(self) -> Path:
        from annotation.importers.layouts.metadata import TABLE_NAMES
        from annotation.importers.layouts.parquet import SHARD

        # Only the top is looked at: the current folder may be a whole home directory.
        names = [path.name.lower() for pattern in ("*", "data/*") for path in Path().glob(pattern)]
        if any(name in TABLE_NAMES or SHARD.fullmatch(name) for name in names):
            return Path()
        self.note("This folder is not a dataset, so the bundled demo is used. See --dataset.")
        return settings.BUNDLED / "fixtures" / "demo"
