"""What was understood of a user's table, as a plain value for the command and for pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

from annotation.errors import counted
from annotation.files.tables import Table
from annotation.files.tables.table import LeftOut

# The columns that are reported, and what each is called in a sentence.
ROLES = {
    "annotator": "annotator",
    "sample_id": "stimulus",
    "question": "question",
    "rating": "rating",
    "group_id": "group",
    "member": "member",
    "rank": "rank",
    "model_a": "first system",
    "model_b": "second system",
    "winner": "winner",
    "status": "status",
    "excluded": "exclusion",
    "attention_check": "attention check",
}


@dataclass(frozen=True)
class Understood:
    kind: str  # ratings, rankings, votes or marks
    origin: str
    shape: tuple[str, ...]  # such as "an export of Qualtrics" and "a column for each stimulus"
    columns: Mapping[str, str]  # for each of ROLES that it has, where that came from
    rows: int  # that are analysed; a wide table has one for each cell
    left_out: tuple[LeftOut, ...]

    @classmethod
    def of(cls, table: Table, kind: str, rows: int) -> "Understood":
        columns = {
            role: table.sources.get(role) or table.headers.get(role, role)
            for role in ROLES
            if role in table or role in table.sources
        }
        return cls(kind, table.origin, tuple(table.shape), columns, rows, tuple(table.left_out))

    def lines(self) -> list[str]:
        shape = f" ({'; '.join(self.shape)})" if self.shape else ""
        roles = "; ".join(f"{ROLES[role]} = {source}" for role, source in self.columns.items())
        reasons = "; ".join(f"{each.rows:,} {each.reason}" for each in self.left_out)
        return [
            f"{self.kind.capitalize()} from {PurePath(self.origin).name or self.origin}{shape}:",
            f"  {roles}",
            f"  {counted(self.rows, 'row')} used. Left out: {reasons or 'none'}.",
        ]
