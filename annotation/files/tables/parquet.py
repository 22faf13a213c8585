"""Writing plain cells as Parquet, a part at a time."""

import json
from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import IO, Any

from annotation.batches import in_batches
from annotation.files.tables.packed import load_pyarrow

ROWS_A_GROUP = 10_000
# The first type that holds all of a column's cells exactly. Any other mixture becomes text.
HOLDS = {
    "null": set(),
    "bool": {"bool"},
    "int64": {"int", "long"},
    "float64": {"int", "float"},
}


def write_parquet(out: IO[bytes], columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    """By way of a temporary file, since a column's type is known only after its last cell."""
    pyarrow = load_pyarrow("")
    kinds: list[set[str]] = [set() for _ in columns]
    with TemporaryFile("w+") as kept:
        for batch in in_batches(rows, ROWS_A_GROUP):
            by_column = list(zip(*batch, strict=True))
            for seen, cells in zip(kinds, by_column, strict=True):
                seen.update(_kind(cell) for cell in cells if cell is not None)
            print(json.dumps(by_column), file=kept)
        kept.seek(0)
        types = [next((t for t, held in HOLDS.items() if seen <= held), "string") for seen in kinds]
        schema = pyarrow.schema(zip(columns, types, strict=True))
        with pyarrow.parquet.ParquetWriter(out, schema) as writer:
            for line in kept:
                arrays = [
                    [None if cell is None else str(cell) for cell in cells]
                    if name == "string"
                    else cells
                    for name, cells in zip(types, json.loads(line), strict=True)
                ]
                writer.write_table(pyarrow.table(arrays, schema=schema))


def _kind(cell: Any) -> str:
    if isinstance(cell, bool):
        return "bool"
    if isinstance(cell, int):
        return "int" if abs(cell) <= 2**53 else "long" if abs(cell) < 2**63 else "text"
    return "float" if isinstance(cell, float) else "text"
