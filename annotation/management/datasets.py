"""Which dataset a command is given."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from annotation.errors import InputError
from annotation.files.fileset import FileSet
from annotation.importers.benchmarks.convert import open_dataset
from annotation.importers.hub import fetch_dataset
from annotation.importers.layouts.splits import choose_split
from annotation.importers.materials import match_of
from annotation.management.base import UserCommand


def add_dataset_arguments(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("path", metavar="PATH", help=text)
    parser.add_argument("--split", metavar="NAME", help="only this split, such as test")
    parser.add_argument("--yes", action="store_true", help="do not ask about the folders' match")
    supplied = parser.add_mutually_exclusive_group()
    for mode, meaning in (
        ("keep", "use the dataset's lists even if they break a hard rule (reported)"),
        ("rebuild", "ignore the dataset's lists and build new ones"),
    ):
        supplied.add_argument(
            f"--{mode}-lists", dest="supplied", action="store_const", const=mode, help=meaning
        )


def confirm_match(command: UserCommand, files: FileSet, yes: bool) -> None:
    """Shows how folders of systems were matched. Only a person at a terminal is asked to agree."""
    if (match := match_of(files)) is None:
        return
    command.say("\n".join(match.lines()))
    if yes or not (sys.stdin and sys.stdin.isatty() and command.stdout.isatty()):
        return
    command.warn(match.warnings)
    with suppress(EOFError):
        if input("Is this match right? [Y/n] ").strip().lower() in ("", "y", "yes"):
            return
    raise InputError("Nothing was stored.")


@contextmanager
def given_dataset(options: Mapping[str, Any]) -> Iterator[tuple[FileSet, str]]:
    """Its files, and its name and revision if it is fetched from the Hub."""
    path, split = options["path"], options["split"]
    with ExitStack() as cleanup:
        folder, source = Path(path), ""
        if str(path).startswith("hf:"):
            folder = Path(cleanup.enter_context(TemporaryDirectory()))
            source = fetch_dataset(path, folder, split)
        files = open_dataset(folder)
        yield choose_split(files, split) if split else files, source
