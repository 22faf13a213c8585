"""The flags that every command which reads a table of ratings has."""

from argparse import _ArgumentGroup


def add_table_flags(group: _ArgumentGroup) -> None:
    group.add_argument(
        "--column",
        metavar="NAME=YOURS",
        action="append",
        default=[],
        help="rename a column, or join some: sample_id=item+generator (repeatable)",
    )
    group.add_argument(
        "--wide",
        choices=("annotators", "stimuli"),
        help="the ratings have a column for each of these",
    )
    group.add_argument(
        "--repeats",
        choices=("first", "last"),
        help="which row counts when someone answered the same thing twice",
    )
