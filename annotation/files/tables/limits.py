"""How many cells a file may open into. Padding and packing let a small one ask for billions."""

from dataclasses import dataclass

from annotation.errors import InputError, Problem

MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000
SMALL_TABLE_CELLS = 5_000_000


@dataclass(frozen=True)
class CellLimit:
    origin: str
    unpacked_bytes: int  # a cell that is really there takes at least one

    def check(self, cells: int) -> None:
        if cells > SMALL_TABLE_CELLS and cells > (limit := min(self.unpacked_bytes, MAX_CELLS)):
            message = (
                f"has over {max(limit, SMALL_TABLE_CELLS):,} cells, empty ones included, which is "
                "the limit for a file of its size. Remove unused rows and columns, or split it."
            )
            raise InputError(Problem(self.origin, message))


def check_columns(count: int, place: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(Problem(place, f"has more than the limit of {MAX_COLUMNS:,} columns."))
