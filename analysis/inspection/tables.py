"""A dataset's description as tables, for a terminal and as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.inspection.statistics import Description, Tally
from analysis.inspection.wording import one_line

Cell = str | int | float


@dataclass(frozen=True)
class Listing:
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def listings(description: Description) -> Iterator[Listing]:
    yield Listing("overview", "Overview", ("measure", "value"), list(description.overview.items()))
    for tally in description.tallies:
        yield _listing(tally)
        if tally.name == "scores":
            title = "Constant baselines, which a useful metric must beat"
            columns = "constant", "mean_absolute_error"
            yield Listing("baselines", title, columns, list(description.baselines.items()))


def _listing(tally: Tally) -> Listing:
    has_total = len(tally.columns) > 1
    rows: list[list[Cell]] = [
        [level, *counts, *[sum(counts)] * has_total] for level, counts in tally.counts.items()
    ]
    if has_total:
        sums = [sum(column) for column in zip(*tally.counts.values(), strict=True)]
        rows.append(["total", *sums, sum(sums)])
    heading = f"{tally.heading} level" if tally.heading in tally.columns else tally.heading
    return Listing(tally.name, tally.title, [heading, *tally.columns, *["total"] * has_total], rows)


def terminal_lines(listing: Listing) -> Iterator[str]:
    grid = [[_text(cell) for cell in row] for row in (listing.columns, *listing.rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    yield one_line(listing.title, 80)
    for first, *others in grid:
        numbers = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        yield "  ".join(["", first.ljust(widths[0]), *numbers])
    yield ""


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return one_line(cell, 40)
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"
