"""A user's own CSV written back, so that their spreadsheet and scripts read it as before."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from annotation.design.model import Record
from annotation.files.tables.formulas import unguard
from annotation.files.tables.read import SEPARATORS
from annotation.files.tables.text import decode_text


def csv_like(original: bytes, records: Sequence[Record]) -> bytes:
    """With the original's separator and line ends, in UTF-8.

    Unlike an export, it puts no apostrophe before `-0.3` or `=a` unless the original had one.
    """
    text, _ = decode_text(original, "")
    headers = (line for line in text.splitlines() if "file" in line.lower())
    header = max(headers, key=lambda line: "prompt" in line.lower(), default="")
    separator = max(SEPARATORS, key=header.count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    guarded = {unguard(cell): cell for row in rows for cell in row if cell.startswith("'")}

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return guarded.get(value, value)
        return "" if value is None else json.dumps(value, ensure_ascii=False)

    columns = list(dict.fromkeys(key for record in records for key in record))
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\r\n" if "\r" in text else "\n")
    writer.writerow(map(cell, columns))
    writer.writerows([cell(record.get(column)) for column in columns] for record in records)
    # Excel needs the mark to take a file for UTF-8; one that was plain UTF-8 came from elsewhere.
    return out.getvalue().encode("utf-8" if original == text.encode() else "utf-8-sig")
