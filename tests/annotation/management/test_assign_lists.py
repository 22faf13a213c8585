import csv
import io
import shutil

import pytest
from django.core.management import CommandError, call_command

from annotation.assignment.lists import plan_lists
from annotation.config import ListRules
from annotation.files.fileset import open_files
from annotation.importers.read import read_dataset
from tests.plain_datasets import assert_hard_rules
from tests.published_shape import read_lines, write_published_shape
from tests.small_dataset import write_files


def assign(*args):
    out = io.StringIO()
    call_command("assign_lists", *map(str, args), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def as_imported(folder):
    dataset = read_dataset(open_files(folder))
    lists = [planned.sample_ids for planned in plan_lists(dataset, ListRules()).lists]
    assert_hard_rules(dataset, lists)
    return [[dataset.by_id[sample_id] for sample_id in own] for own in lists]


@pytest.fixture
def folder(tmp_path):
    return write_published_shape(tmp_path / "set", supplied_lists=False)


def test_only_the_list_field_changes(folder):
    before = read_lines(folder / "data/metadata.jsonl")
    said = assign(folder)
    after = read_lines(folder / "data/metadata.jsonl")
    assert [list((row | {"list": None}).items()) for row in after] == [
        list(r.items()) for r in before
    ]
    assert {row["list"] for row in after} == set(range(10))
    assert sorted(map(len, as_imported(folder))) == [17] + [18] * 9
    assert f"data/metadata.jsonl, {after[0]['sample_id']}, list: null → {after[0]['list']}" in said
    assert said.endswith("Changed 179 rows in data/metadata.jsonl.\n")
    assert assign(folder).endswith("Nothing changed.\n")
    assert "Changed" in assign(folder, "--seed", 1)


def test_checks_that_serve_several_lists_become_a_pool(folder):
    assert "`list` is null for 6 checks" in assign(folder, "--lists", 13)
    assert [sum(s.attention_check for s in own) for own in as_imported(folder)] == [2] * 13


def test_a_dry_run_shows_every_change_and_writes_none(folder):
    before = (folder / "data/metadata.jsonl").read_bytes()
    assert assign(folder, "--dry-run").count("list: null → ") == 179
    assert (folder / "data/metadata.jsonl").read_bytes() == before


def test_a_plain_folder_with_its_balance_table(tmp_path):
    lines = ["File Name,Prompt,List,relation,Note", "a.png,x,9,match,007", "a.png,y,9,mismatch,"]
    lines += ['b.png,z,,match,"=1,2"', "c.png,w,,mismatch,NA"]
    said = assign(write_files(tmp_path, {"metadata.csv": "\n".join(lines)}))
    assert (
        "list  items  checks  match  mismatch  repeated prompts\n"
        "   0      2       0      1         1                 0\n"
        "   1      2       0      1         1                 0\n"
    ) in said
    header, *rows = csv.reader((tmp_path / "metadata.csv").read_text().splitlines())
    assert header == lines[0].split(",")
    assert sorted(row[2] for row in rows) == ["0", "0", "1", "1"]
    notes = [stimulus.labels["note"] for stimulus in read_dataset(open_files(tmp_path)).stimuli]
    assert notes == ["007", None, "=1,2", "NA"]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["--lists", 3], "4 lists would do"),
        (["--seed", -1], "--seed: .*greater than or equal to 0"),
    ],
)
def test_a_refusal_changes_nothing(folder, args, expected):
    before = (folder / "data/metadata.jsonl").read_bytes()
    with pytest.raises(CommandError, match=expected):
        assign(folder, *args)
    assert (folder / "data/metadata.jsonl").read_bytes() == before


def test_a_zip_must_be_unpacked(folder):
    with pytest.raises(CommandError, match="Unpack it"):
        assign(shutil.make_archive(folder, "zip", folder))
