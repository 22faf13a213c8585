"""The partial-prompting layout."""

import json
import shutil

import pytest

from annotation.design.model import GroupMember, PairMember
from annotation.errors import InputError
from annotation.files.fileset import open_files
from annotation.importers.pairs import pairs_from_rows
from annotation.importers.read import read_dataset
from tests.small_dataset import SmallDataset, files_of, jsonl, png


@pytest.fixture
def data():
    return SmallDataset()


def refusal(files, **options):
    with pytest.raises(InputError) as caught:
        read_dataset(files, **options)
    return caught.value.problems


def test_a_row_becomes_a_stimulus_and_its_other_fields_labels(data):
    dataset = read_dataset(data.files(), images="decode")
    check, photo = dataset.by_id["S07"], dataset.by_id["S05"]
    assert (dataset.layout, dataset.warnings) == ("partial-prompting", ())
    assert (check.prompt, check.image_id, check.list_number) == ("a chair", "pear", 1)
    assert (check.attention_check, check.control_type, check.hypothetical_score) == (
        True,
        "absent",
        1,
    )
    assert check.place == "set/data/metadata.jsonl, line 7"
    assert (photo.labels["modulators"], photo.labels["target"]) == ({"salience": "low"}, None)
    assert dataset.image_bytes("far") == png("far")
    assert dataset.segmentations["far"] == "segmentation/far.png"


def test_pairs_and_both_kinds_of_group(data):
    dataset = read_dataset(data.files())
    pair, (images, prompts) = dataset.pairs[1], dataset.groups
    assert (pair.pair_id, pair.axis, pair.family_expected) == ("X-COUNT", "prompt", "sensitivity")
    assert pair.members == (PairMember("S03", "reference"), PairMember("S04", "test"))
    assert images.members[3] == GroupMember("spare", "spare", "an apple", None)
    assert dataset.image_bytes("spare") == png("spare")
    assert prompts.members[2] == GroupMember("a banana", "two", "a banana", None)
    assert prompts.ranking_hypothetical == ("two apples", "an apple", "a banana")


def test_records_keep_every_field_with_its_spelling_and_order(data):
    data.rows[1] = {"Zeta Score": 1.50, **data.rows[1], "note": {"b": None, "a": [1]}}
    data.rows[2] = {key.upper(): value for key, value in reversed(data.rows[2].items())}
    data.pairs[0]["reviewed"] = data.groups[0]["reviewed"] = True
    dataset = read_dataset(data.files())
    assert jsonl(row.record for row in dataset.rows) == jsonl(data.rows)
    assert jsonl(pair.record for pair in dataset.pairs) == jsonl(data.pairs)
    assert jsonl(group.record for group in dataset.groups) == jsonl(data.groups)
    assert dataset.by_id["S02"].labels["zeta_score"] == 1.5
    assert dataset.by_id["S03"].prompt == "two apples"


def test_files_hold_only_the_dataset_and_read_the_same_again(data):
    own = set(data.contents())
    data.other = dict.fromkeys(["README.md", "tools/stats.py", "data/images/old.png"], "x")
    dataset = read_dataset(data.files())
    assert set(dataset.files) == own | {"README.md"}
    assert read_dataset(dataset.files, images="decode") == dataset


@pytest.mark.parametrize("inner", [".", "set"])
def test_a_zip_reads_like_its_folder(data, tmp_path, inner):
    folder = data.write(tmp_path / "set")
    root = folder if inner == "." else tmp_path
    archive = shutil.make_archive(tmp_path / "packed", "zip", root, inner)
    zipped = read_dataset(open_files(tmp_path / archive), images="decode")
    assert [row.record for row in zipped.rows] == data.rows
    assert (len(zipped.groups), len(zipped.segmentations)) == (2, 7)


def test_the_data_folder_alone_works_and_says_what_is_lost(data, tmp_path):
    dataset = read_dataset(open_files(data.write(tmp_path) / "data"), images="decode")
    assert (len(dataset.pairs), dataset.groups) == (2, ())
    assert "Give the folder above it" in dataset.warnings[0].message


def test_a_folder_too_high_names_the_right_one(data):
    (problem,) = refusal(files_of({f"v2/{name}": c for name, c in data.contents().items()}))
    assert problem.message.endswith("There is one in set/v2: give that folder.")


def test_without_pairs_jsonl_pairs_come_from_the_rows(data):
    data.other["pairs/pairs.jsonl"] = None
    data.rows[4] |= {"pair_ids": ["P-C2"], "pair_axes": ["image"], "pair_roles": ["control"]}
    dataset = read_dataset(data.files())
    assert [(m.sample_id, m.role) for m in dataset.pairs[0].members] == [
        ("S01", "reference"),
        ("S02", "test"),
        ("S05", "control"),
    ]
    assert dataset.pairs[1].record == data.pairs[1] | {"family_expected": None, "varies": None}
    assert pairs_from_rows(dataset.stimuli) == dataset.pairs


def test_images_are_optional_unless_they_must_decode(data):
    data.other = {"data/images/far.png": None, "data/images/one.png": b"junk"}
    assert set(read_dataset(data.files()).images) == {"one", "both", "two", "pear", "odd", "spare"}
    damaged, missing = refusal(data.files(), images="decode")
    assert str(damaged).startswith(
        "set/data/metadata.jsonl, line 1, file_name: data/images/one.png is dam"
    )
    assert str(missing).startswith("set/data/metadata.jsonl, line 5, file_name: there is no file")


def test_the_image_of_an_unrated_member_must_exist_too(data):
    data.other["data/images/spare.png"] = None
    (problem,) = refusal(data.files(), images="decode")
    assert problem.place == "set/groups/groups.jsonl, line 1, members[3], file_name"


def test_nan_reads_as_null(data):
    nan = float("nan")
    data.rows[0] |= {"list": nan, "hypothetical_score": nan, "factors": {"psnr": [float("inf")]}}
    data.rows[1] |= {"list": 1.0, "description": nan}
    data.groups[0]["members"][3]["sample_id"] = nan
    dataset = read_dataset(data.files())
    first, second = dataset.stimuli[:2]
    assert (first.list_number, first.hypothetical_score, second.list_number) == (None, None, 1)
    assert (first.labels["factors"], second.labels["description"]) == ({"psnr": [None]}, None)
    json.dumps([part.record for part in (*dataset.rows, *dataset.groups)], allow_nan=False)


def test_a_later_revision_marks_checks_by_category(data):
    for row in data.rows:
        del row["attention_check"], row["control_type"]
    data.rows[5] |= {"category": "attention_check", "level": "count"}
    checks = [s for s in read_dataset(data.files()).stimuli if s.attention_check]
    assert [(check.sample_id, check.control_type) for check in checks] == [("S06", "count")]


def test_a_row_outside_the_human_study_is_never_shown_and_never_lost(data):
    data.rows[1] |= {"human_study": False, "prompt": None}
    data.other["data/images/both.png"] = None
    dataset = read_dataset(data.files(), images="decode")
    assert "S02" not in dataset.by_id
    assert [row.record for row in dataset.rows] == data.rows
    assert dataset.pairs[0].members == (PairMember("S01", "reference"),)
    assert dataset.groups[0].ranking_hypothetical == ("one", "two", "spare")
    assert (dataset.pairs[0].record, dataset.groups[0].record) == (data.pairs[0], data.groups[0])
    assert [w.message for w in dataset.warnings] == ["1 row left out (human_study is false)."]


def test_a_group_left_with_one_member_is_kept_with_a_warning(data):
    data.rows[2]["human_study"] = data.rows[3]["human_study"] = False
    dataset = read_dataset(data.files())
    assert (len(dataset.groups[1].members), dataset.groups[1].ranking_hypothetical) == (1, None)
    assert "nobody ranks these" in dataset.warnings[0].message


@pytest.mark.parametrize(
    "ranking",
    [
        ["S04", "spare", "S01", "S02"],
        [f"images/{name}.png" for name in ("two", "spare", "one", "both")],
    ],
)
def test_a_ranking_may_name_its_members_by_sample_id_or_file(data, ranking):
    data.groups[0]["ranking_hypothetical"] = ranking
    assert read_dataset(data.files()).groups[0].ranking_hypothetical == (
        "two",
        "spare",
        "one",
        "both",
    )


def test_stale_rankings_and_pairs_are_warned_of(data):
    data.groups[0]["ranking_hypothetical"] = ["one", "both", "two", "spare", "gone"]
    data.pairs.pop()
    dataset = read_dataset(data.files())
    assert dataset.groups[0].ranking_hypothetical is None
    assert [w.place.partition(", ")[2] for w in dataset.warnings] == [
        "line 3, pair_ids",
        "line 4, pair_ids",
        "line 1, ranking_hypothetical",
    ]


def test_the_cards_finer_rules_do_not_stop_a_study(data):
    data.rows[0] |= {"case_id": "Z9", "relation": "unsure", "visual_style": "photo", "objects": 3}
    assert read_dataset(data.files()).by_id["S01"].labels["case_id"] == "Z9"


def test_all_problems_come_at_once_with_file_line_and_field(data):
    data.rows[0] |= {"hypothetical_score": 0, "list": 1.5}
    data.rows[4] |= {"prompt": " ", "attention_check": "maybe"}
    data.rows[6] |= {"image_id": "far" * 67}
    data.rows[7] |= {"sample_id": "S06"}
    data.rows[8] |= {"image_id": "one", "prompt": "x" * 10_000}
    data.pairs[0]["members"] += [{"sample_id": "S99", "role": "test"}, {"sample_id": "S01"}]
    data.pairs[1] |= {"pair_id": "P-C2", "family_expected": "sensitive"}
    data.groups[0]["members"][0]["image_id"] = "far"
    data.groups[1]["members"][2] |= {"image_id": "one", "file_name": None}
    assert [problem.place.removeprefix("set/") for problem in refusal(data.files())] == [
        "data/metadata.jsonl, line 1, hypothetical_score",
        "data/metadata.jsonl, line 1, list",
        "data/metadata.jsonl, line 5, prompt",
        "data/metadata.jsonl, line 5, attention_check",
        "data/metadata.jsonl, line 7, image_id",
        "data/metadata.jsonl, line 8, sample_id",
        "data/metadata.jsonl, line 9, image_id",
        "groups/groups.jsonl, line 1, members[0], image_id",
        "groups/groups.jsonl, line 2, members",
        "pairs/pairs.jsonl, line 1, members[2], sample_id",
        "pairs/pairs.jsonl, line 1, members[3], role",
        "pairs/pairs.jsonl, line 1, members[3], sample_id",
        "pairs/pairs.jsonl, line 2, family_expected",
        "pairs/pairs.jsonl, line 2, pair_id",
    ]


def test_broken_json_is_reported_in_every_file(data):
    data.other = {"data/metadata.jsonl": jsonl(data.rows)[:-9], "groups/groups.jsonl": "{'a': 1}"}
    places = [problem.place.partition(", column")[0] for problem in refusal(data.files())]
    assert places == ["set/data/metadata.jsonl, line 9", "set/groups/groups.jsonl, line 1"]


@pytest.mark.parametrize(
    ("copies", "expected"),
    [(0, "has 0 members; a ranking takes 2 to 9."), (2, "has the image 'one' twice. Remove one.")],
)
def test_a_group_that_cannot_be_ranked_is_refused(data, copies, expected):
    data.groups[0]["members"] *= copies
    assert [problem.message for problem in refusal(data.files())] == [expected]


@pytest.mark.parametrize(
    "path",
    ["../../a.png", "images/../../../a.png", "/a.png", "C:\\a.png", "https://a.example/a.png"],
)
def test_no_path_leaves_the_dataset(data, path):
    data.rows[4] |= {"file_name": path}
    data.rows[5] |= {"segmentation": path}
    data.groups[0]["members"][3]["file_name"] = path
    problems = refusal(data.files())
    assert ["leads outside the dataset" in problem.message for problem in problems] == [True] * 3


def test_a_link_to_a_file_outside_is_not_followed(data, tmp_path):
    folder = data.write(tmp_path / "set")
    (folder / "data/images/far.png").rename(tmp_path / "private.png")
    (folder / "data/images/far.png").symlink_to(tmp_path / "private.png")
    (problem,) = refusal(open_files(folder), images="decode")
    assert "links that lead outside the dataset are not read" in problem.message
