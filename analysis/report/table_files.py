"""A table of the report with every row and every digit, for its CSV file."""

import io
from typing import Any

from analysis.report.blocks import TableBlock
from analysis.report.results import plain
from analysis.stats.estimate import Estimate
from annotation.files.tables import write_csv


def flat_table(table: TableBlock) -> tuple[list[str], list[dict[str, Any]]]:
    """Its columns and rows, with each estimate spread over three columns."""
    columns: list[str] = []
    for name in table.columns:
        spread = any(isinstance(row.get(name), Estimate) for row in table.rows)
        columns += [name, f"{name}_low", f"{name}_high"] if spread else [name]
    rows = []
    for row in table.rows:
        cells: dict[str, Any] = {}
        for name in table.columns:
            if isinstance(cell := row.get(name), Estimate):
                cells |= {name: cell.value, f"{name}_low": cell.low, f"{name}_high": cell.high}
            else:
                cells[name] = cell
        rows.append(plain(cells))
    return columns, rows


def csv_bytes(table: TableBlock, simulated: bool) -> bytes:
    columns, rows = flat_table(table)
    if simulated:
        columns, rows = [*columns, "simulated"], [row | {"simulated": True} for row in rows]
    out = io.BytesIO()
    write_csv(out, columns, rows)
    return out.getvalue()
