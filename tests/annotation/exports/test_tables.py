import json
import zipfile
from functools import partial

import openpyxl
import pytest
from django.core.management import CommandError

from annotation.batches import in_batches
from annotation.bundle import read_description
from annotation.errors import InputError
from annotation.exports.bundle import bundle_files
from annotation.files.fileset import FileSet
from annotation.files.tables import parse_table, read_table
from tests.studies import command, exported, make_study, write_folder
from tests.visitors import Visitor, careful_answer

pytestmark = pytest.mark.django_db

COMMENT = '=HYPERLINK("x"), then\r\na "second" line; 🙂'


def test_ratings_hold_everyone_marked_as_they_are(tmp_path):
    make_study(tmp_path, lists=1)
    Visitor().arrive().finish()
    Visitor().arrive().finish(lambda trial: {"value": 4, "rt_ms": 200})
    quitter = Visitor().arrive()
    quitter.answer(quitter.trials[:1])
    rows = exported("ratings")
    assert [(row["status"], row["excluded"]) for row in rows] == [
        *[("finished", "false")] * 6,
        *[("finished", "true")] * 6,
        ("unfinished", "false"),
    ]
    assert rows[6]["exclusion_reason"] == (
        "failed check C0 (rated 4); failed check C1 (rated 4); 6 of 6 ratings under 1 s; "
        "the same rating (4) throughout"
    )
    row = next(row for row in rows if row["sample_id"] == "C1")
    wanted = {"rating": "1", "list": "0", "prompt": "decoy 1", "image_id": "C1", "rt_ms": "3000"}
    assert row.items() >= (wanted | {"attention_check": "true", "maker": "secret-label"}).items()


def test_a_label_never_takes_the_place_of_an_answer(tmp_path):
    metadata = write_folder(tmp_path / "clash") / "metadata.csv"
    metadata.write_text(metadata.read_text().replace("maker", "Rating"))
    command("import_dataset", metadata.parent, "--study", "pilot", "--open")
    Visitor().arrive().put(1, {"value": 2})
    (row,) = exported("ratings")
    assert row["rating"] == "2"
    assert [name.lower() for name, cell in row.items() if cell == "secret-label"] == [
        "label_rating"
    ]


def test_a_label_that_reads_as_one_of_our_columns_leaves_the_bundle_readable(tmp_path):
    metadata = write_folder(tmp_path / "clash") / "metadata.csv"
    metadata.write_text(metadata.read_text().replace("maker", "Rating?"))
    command("import_dataset", metadata.parent, "--study", "pilot", "--open")
    Visitor().arrive().put(1, {"value": 2})
    ratings = parse_table(command("export", "ratings")[0].encode(), "ratings.csv", ["rating"])
    assert "label_rating?" in ratings.columns


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "xlsx", "parquet"])
def test_an_awkward_comment_survives_export_and_reading(tmp_path, extension):
    make_study(tmp_path)
    Visitor().arrive().call("PUT", "session/comment", {"comment": COMMENT})
    out = tmp_path / f"people.{extension}"
    command("export", "annotators", "--out", out)
    assert read_table(out, ["annotator"]).columns["comment"] == [COMMENT]
    if extension == "csv":
        assert exported("annotators")[0]["comment"] == f"'{COMMENT}"
    if extension == "xlsx":
        headings, cells = openpyxl.load_workbook(out).active.rows
        comment = cells[[heading.value for heading in headings].index("comment")]
        assert (comment.data_type, comment.quotePrefix) == ("s", True)


def test_panel_ids_are_exported_only_when_asked_for(tmp_path):
    make_study(tmp_path)
    Visitor().arrive(PROLIFIC_PID="pid-77", SESSION_ID="sub-88").finish()
    command("export", "bundle", "--out", tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        everything = b"".join(archive.read(name) for name in archive.namelist())
    assert b"pid-77" not in everything
    assert b"sub-88" not in everything
    (row,) = exported("annotators", "--panel-ids")
    assert (row["participant_id"], row["submission_id"]) == ("pid-77", "sub-88")


def test_a_wrong_destination_writes_nothing(tmp_path):
    make_study(tmp_path)
    for args in (["ratings", "--out", tmp_path / "a.doc"], ["bundle"]):
        with pytest.raises(CommandError, match=r"must end in|FILE\.zip"):
            command("export", *args)
    assert [path.name for path in tmp_path.iterdir()] == ["pilot"]


def test_metric_files_add_up_and_reach_the_bundle(tmp_path):
    study = make_study(tmp_path, lists=1, items=2, checks=0)
    scores = tmp_path / "scores.csv"
    scores.write_text("sample_id,CLIP,fid\nS00,0.5,30\nS99,0.1,1\n")
    warnings = command("import_metrics", scores, "--lower-is-better", "fid")[1]
    assert "1 unknown id left out, such as 'S99'" in warnings
    assert "CLIP has no score for 1 of 2 stimuli" in warnings
    scores.write_text("image_id,prompt,metric,score\nS01,item 0.1,CLIP,0.25\nS00,item 0.0,fid,31\n")
    command("import_metrics", scores)
    scores.write_text("sample_id,CLIP\nS00,0.9\n")
    with pytest.raises(CommandError, match="no metric 'fdi'"):
        command("import_metrics", scores, "--lower-is-better", "fdi")
    files = bundle_files(study)
    rows = parse_table(files.read("metrics.csv"), "metrics.csv").records()
    assert [(row["metric"], row["sample_id"], row["score"]) for row in rows] == [
        ("CLIP", "S00", "0.5"),
        ("CLIP", "S01", "0.25"),
        ("fid", "S00", "31.0"),
    ]
    assert [m.higher_is_better for m in read_description(files).metrics.values()] == [True, False]
    command("import_metrics", scores, "--replace")
    assert study.metrics.get(name="CLIP").scores.get().score == 0.9


def test_a_bundle_from_a_later_version_says_to_upgrade():
    files = FileSet("later.zip", {"study.json": lambda: json.dumps({"format": 3}).encode()})
    with pytest.raises(InputError, match=r"has format 3.*Upgrade"):
        read_description(files)


def test_a_warning_compares_someone_with_their_whole_list_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("annotation.exports.annotators.in_batches", partial(in_batches, size=2))
    make_study(tmp_path, lists=1, toml="[quality]\nfast_ms = 0")
    for _ in range(5):
        Visitor().arrive().finish()
    Visitor().arrive().finish(lambda trial: {"value": 6 - careful_answer(trial)["value"]})
    warnings = [row["warnings"] for row in exported("annotators")]
    assert warnings == [""] * 5 + [
        "correlation -1.00 with the others; ratings fit chance better than the crowd"
    ]
