"""Characters that cannot be seen, and values that are easily missed."""

import pytest

from annotation.config import parse_config
from annotation.errors import InputError
from annotation.files.tables import parse_table, read_table, write_table
from annotation.importers.read import read_dataset
from tests.small_dataset import SmallDataset


@pytest.mark.parametrize(
    ("name", "row", "words"),
    [
        ("t.csv", {"a": "x\0y"}, "line 2 holds a NUL"),
        ("t.xlsx", {"a": "x\0y"}, "row 2, a: holds a NUL"),
        ("t.parquet", {"a": "x\0y"}, "row 1, a: holds a NUL"),
        ("t.xlsx", {"a\0": 1}, r"the column 'a\\x00' holds a NUL"),
    ],
)
def test_a_nul_is_refused_with_its_place(tmp_path, name, row, words):
    write_table(tmp_path / name, list(row), [row])
    with pytest.raises(InputError, match=words):
        read_table(tmp_path / name)


def test_a_no_break_space_is_pointed_out():
    with pytest.raises(InputError, match=r"line 1.*no-break"):
        parse_config('title =\xa0"Pilot"'.encode(), "study.toml")
    dataset = SmallDataset()
    dataset.groups[0]["prompt"] = "an\xa0apple"
    with pytest.raises(InputError, match=r"found 'an apple', 'an\\xa0apple'"):
        read_dataset(dataset.files())


def test_an_infinite_score_is_not_dropped_in_silence():
    dataset = SmallDataset()
    dataset.rows[0]["hypothetical_score"] = float("inf")
    warning = "set/data/metadata.jsonl, line 1, hypothetical_score: is infinite"
    assert any(str(each).startswith(warning) for each in read_dataset(dataset.files()).warnings)


def test_json_by_column_keeps_a_row_that_its_first_column_lacks():
    table = parse_table(b'{"a": {"0": 1}, "b": {"0": 2, "1": 3}}', "t.json", ("a", "b"))
    assert table.columns == {"a": [1, None], "b": [2, 3]}
