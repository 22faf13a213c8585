"""The flags that every command which reads a table of ratings has."""

from argparse import _ArgumentGroup

from annotation.errors import InputError, Problem


def add_table_flags(group: _ArgumentGroup) -> None:
    group.add_argument(
        "--column",
        metavar="NAME=YOURS",
        action="append",
        default=[],
        help="rename a column, or join some: sample_id=item+generator (repeatable)",
    )
    group.add_argument(
        "--repeats",
        choices=("first", "last"),
        help="which row counts when someone answered the same thing twice",
    )


def column_rules(rules: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for rule in rules:
        name, _, source = (part.strip() for part in rule.partition("="))
        if not name or not source:
            message = "must look like rating=answer or sample_id=item+generator."
            raise InputError(Problem(f"--column {rule}", message))
        if columns.setdefault(name, source) != source:
            raise InputError(Problem(f"--column {name}", "is given twice. Keep one."))
    return columns
