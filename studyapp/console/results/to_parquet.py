"""Turns JSON lines on standard input into Parquet. The first line only names the columns."""

import json
import sys

from annotation.files.tables.write import WRITERS

if __name__ == "__main__":
    rows = map(json.loads, sys.stdin.buffer)
    WRITERS[".parquet"](sys.stdout.buffer, list(next(rows)), rows)
