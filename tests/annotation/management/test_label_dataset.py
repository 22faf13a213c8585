import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotation.files.fileset import open_files
from annotation.files.tables.write import jsonl_bytes
from annotation.importers.read import read_dataset
from tests.published_shape import write_published_shape

DERIVED = ("category", "relation", "mismatch_type", "target_group", "hypothetical_score")


def label(*args):
    out = io.StringIO()
    call_command("label_dataset", *map(str, args), stdout=out)
    return out.getvalue()


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    rows = [
        {"file_name": "a.png", "prompt": "an apple", "case_id": "C2", "Mine": {"x": [1]}},
        {"file_name": "b.png", "prompt": "a chair", "case_id": "C2", "hypothetical_score": 1},
        {"file_name": "c.png", "prompt": "a cup", "case_id": "A2", "case_variant": "viewpoint"},
    ]
    (tmp_path / "metadata.jsonl").write_bytes(jsonl_bytes(rows))
    return tmp_path


def test_it_shows_changes_disputes_and_gaps_each_with_its_rule(folder):
    before = lines(folder / "metadata.jsonl")
    said = label(folder)
    assert 'relation = "addition" [case C2]: a, b' in said
    assert "hypothetical_score is 1, the rule gives 4 [notable unmentioned content]: b" in said
    assert "relation [A2 viewpoint does not say whether the angle is notable" in said
    for old, new in zip(before, lines(folder / "metadata.jsonl"), strict=True):
        assert list(new.items())[: len(old)] == list(old.items())
        assert "sample_id" not in new


@pytest.mark.parametrize("flags", [["--overwrite"], ["--overwrite-field", "hypothetical_score"]])
def test_it_overwrites_when_told(folder, flags):
    assert "hypothetical_score: 1 → 4" in label(folder, *flags)
    assert lines(folder / "metadata.jsonl")[1]["hypothetical_score"] == 4


def test_a_dry_run_writes_nothing_and_explains(folder):
    before = contents(folder)
    said = label(folder, "--dry-run", "--explain")
    assert "a\n  filled      category" in said
    assert "Would write metadata.jsonl." in said
    assert contents(folder) == before


def test_a_spreadsheet_keeps_its_format_and_spelling(tmp_path):
    table = 'File Name,Prompt,Case ID,Relation,Factors\na.png,a cat,C1,,"{""dose"": 0}"\n'
    (tmp_path / "metadata.csv").write_text(table)
    label(tmp_path)
    header, line = (tmp_path / "metadata.csv").read_text().splitlines()
    assert header.startswith("File Name,Prompt,Case ID,Relation,Factors,category,")
    assert line.startswith("a.png,a cat,C1,match,")
    assert label(tmp_path, "--overwrite").endswith("Nothing changed.\n")


def test_a_mistyped_field_is_named(folder):
    with pytest.raises(CommandError, match="Did you mean 'relation'"):
        label(folder, "--overwrite-field", "relatoin")


def test_a_whole_dataset_gets_back_what_was_stripped_and_then_stays_as_it_is(tmp_path):
    folder = write_published_shape(tmp_path / "dataset")
    metadata, pairs = folder / "data/metadata.jsonl", folder / "pairs/pairs.jsonl"
    rows, members = lines(metadata), {pair["pair_id"]: pair["members"] for pair in lines(pairs)}
    metadata.write_bytes(jsonl_bytes({k: r[k] for k in r if k not in DERIVED} for r in rows))
    pairs.unlink()

    label(folder)

    relabelled = list(zip(rows, lines(metadata), strict=True))
    settled = [(old, new) for old, new in relabelled if "relation" in new]
    assert len(settled) > 0.9 * len(rows)
    assert all(old["relation"] == new["relation"] for old, new in settled)
    assert {pair["pair_id"]: sorted(map(str, pair["members"])) for pair in lines(pairs)} == {
        pair_id: sorted(map(str, own)) for pair_id, own in members.items()
    }
    assert len(read_dataset(open_files(folder)).pairs) == len(members)
    written = contents(folder)
    assert label(folder).endswith("Nothing changed.\n")
    assert contents(folder) == written
