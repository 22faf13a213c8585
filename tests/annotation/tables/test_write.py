import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.tables import csv_bytes, parse_table, read_table, write_table

AWKWARD = [
    "=1+1",
    "'=1",
    "''-x",
    "+44",
    "@a",
    " =1",
    "\tx",
    "a\r\nb",
    "a;=1",
    "\x07",
    "_x0041_",
    "007",
]


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "xlsx", "parquet"])
def test_text_and_numbers_come_back_as_they_were(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    write_table(path, ["text", "number"], [{"text": text, "number": -0.1} for text in AWKWARD])
    table = read_table(path, ["text"])
    assert table.columns["text"] == AWKWARD
    assert set(table.numbers("number")) == {-0.1}


@given(st.text("'=+-@ \t\r\n\",;a🙂", max_size=8))
def test_no_cell_starts_a_formula_and_the_reader_undoes_that(text):
    content = csv_bytes(["id", "text"], [{"id": "a", "text": text}])
    _, (_, shown) = csv.reader(io.StringIO(content.decode(), newline=""))
    assert not shown.lstrip().startswith(tuple("=+-@"))
    assert parse_table(content, "a.csv", ["id", "text"]).columns["text"] == [text]


def test_negative_numbers_stay_numbers_and_gaps_stay_empty():
    row = {"a": -2, "b": float("nan"), "c": True}
    assert csv_bytes("abcd", [row]) == b"a,b,c,d\r\n-2,,true,\r\n"
