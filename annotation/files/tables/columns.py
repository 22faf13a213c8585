"""Renaming and joining a table's columns, as `--column NAME=YOURS` asks."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from annotation.errors import InputError, Problem, did_you_mean, raise_problems
from annotation.files.tables.cells import cell_json
from annotation.files.tables.grid import letters_of
from annotation.files.tables.table import Table, column_name

# A column that means something under its own name is copied; any other is renamed.
COPIED = frozenset({"sample_id", "prompt", "prompt_id", "image_id", "member"})


def column_rules(flags: Iterable[str]) -> dict[str, str]:
    """["rating=answer"] as {"rating": "answer"}."""
    columns: dict[str, str] = {}
    for rule in flags:
        name, _, source = (part.strip() for part in rule.partition("="))
        if not name or not source:
            message = "must look like rating=answer or sample_id=item+generator."
            raise InputError(Problem(f"--column {rule}", message))
        if columns.setdefault(name, source) != source:
            raise InputError(Problem(f"--column {name}", "is given twice. Keep one."))
    return columns


def find_column(table: Table, spelled: str) -> str | None:
    """The column of that name or, failing that, the only one with its letters or its title."""
    if (name := column_name(spelled)) in table:
        return name
    for names in (table.headers, table.titles):
        found = [name for name, text in names.items() if letters_of(text) == letters_of(spelled)]
        if len(found) == 1 and letters_of(spelled):
            return found[0]
    return None


class ColumnRules:
    """Applies one set of rules to several tables, and knows which rules found no use."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.rules = {column_name(name): source for name, source in columns.items()}
        self.unused = set(self.rules)
        self.seen: dict[str, None] = {}

    @property
    def named(self) -> list[str]:
        """The user's own columns, which help to find a table's header."""
        return [column_name(part) for source in self.rules.values() for part in source.split("+")]

    def apply(self, table: Table, names: Collection[str], keep_joined: bool = True) -> None:
        """Makes those of `names` that have a rule, where the table has the rule's columns."""
        self.seen |= dict.fromkeys(table.columns)
        made, spent = {}, set()
        for name in (name for name in self.rules if name in names):
            if not (parts := self._parts(table, self.rules[name])):
                continue
            self.unused.discard(name)
            table.sources[name] = " + ".join(table.headers[part] for part in parts)
            if len(parts) == 1:
                made[name] = table.columns[parts[0]]
            else:
                rows = zip(*map(table.texts, parts), strict=True)
                made[name] = ["_".join(cells) if all(cells) else "" for cells in rows]
            if len(parts) == 1 or not keep_joined:
                spent |= set(parts) - COPIED
        for name in spent:
            del table.columns[name], table.headers[name]
        table.columns |= made
        table.headers |= {name: name for name in made}

    def check_used(self, among: Iterable[str] | None = None) -> None:
        problems = []
        for name in sorted(self.unused.intersection(self.rules if among is None else among)):
            parts = [column_name(part) for part in self.rules[name].split("+")]
            absent = next((part for part in parts if part not in self.seen), parts[0])
            message = f"no table that takes '{name}' has a column '{absent}'."
            hint = did_you_mean(absent, set(self.seen) - {absent})
            columns = f" The columns are {', '.join(list(self.seen)[:30])}."
            problems.append(Problem(f"--column {name}", message + (hint or columns)))
        raise_problems(problems)

    @staticmethod
    def _parts(table: Table, source: str) -> list[str]:
        if "+" in source and column_name(source) in table:
            return [column_name(source)]
        found = [find_column(table, part) or _unpack(table, part) for part in source.split("+")]
        return [] if None in found else [part for part in found if part]


def _unpack(table: Table, path: str) -> str | None:
    """Makes a column of one key of a column of JSON, which is named as `response.Q0`."""
    outer, _, key = path.strip().rpartition(".")
    if not (column := find_column(table, outer)):
        return None
    values = [_under(cell_json(cell), key) for cell in table.columns[column]]
    if all(value is None for value in values):
        return None
    name = column_name(path)
    table.columns[name], table.headers[name] = values, path.strip()
    return name


def _under(value: Any, key: str) -> Any:
    if isinstance(value, dict) and key in value:
        return value[key]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next((found for part in parts if (found := _under(part, key)) is not None), None)
