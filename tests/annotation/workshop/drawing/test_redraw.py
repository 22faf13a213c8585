"""The lines that draw_stimuli writes, and what survives drawing again."""

import json

import pytest
from django.core.management import CommandError
from PIL import Image

from annotation.files.tables.write import jsonl_bytes
from tests.drawn_sources import lines, run, snapshot, write_sources

TOML = """
[scenes.one]
box = { at = [10, 20] }
[scenes.two]
from = "one"
sofa = { at = [30, 20] }
[stimuli]
S1 = { scene = "one", prompt = "a box", case_id = "C2" }
S2 = { scene = "two", prompt = "a box", case_id = "C2", factors = { extra = "sofa" }, note = "x" }
[pairs]
P = { reference = "S1", test = "S2", varies = "the sofa" }
[groups]
G = { scene = "two", prompts = ["a box", "a sofa"] }
"""


@pytest.fixture
def folder(tmp_path):
    run("draw_stimuli", write_sources(tmp_path, TOML))
    return tmp_path


def redraw(folder, toml, *flags):
    return run("draw_stimuli", write_sources(folder, toml), *flags)


def save(folder, records, name="data/metadata.jsonl"):
    (folder / name).write_bytes(jsonl_bytes(records))


def test_rows_pairs_and_groups(folder):
    first, second = lines(folder)
    assert (first["role"], first["pair_roles"], second["role"]) == (
        "minimal_pair",
        ["reference"],
        "test",
    )
    assert (second["file_name"], second["segmentation"]) == (
        "images/two.png",
        "segmentation/two.png",
    )
    assert (second["unmentioned_content"], second["note"]) == ("sofa", "x")
    (pair,), (group,) = lines(folder, "pairs/pairs.jsonl"), lines(folder, "groups/groups.jsonl")
    assert (pair["axis"], pair["prompt"], pair["varies"]) == ("image", "a box", "the sofa")
    assert group["axis"] == "prompt"
    assert [member["sample_id"] for member in group["members"]] == ["S2", None]


@pytest.mark.parametrize(
    ("keys", "box", "sofa"),
    [
        ('prompt = "two boxes"', (True, False), (False, False)),
        ('prompt = "a box, with no couch"', (True, False), (True, True)),
        ('prompt = "a carton"', (True, False), (False, False)),
        (
            'prompt = "a box", mentioned = { box = false, sofa = true }',
            (False, False),
            (True, False),
        ),
        ('prompt = "an empty room", negated = { sofa = true }', (False, False), (True, True)),
    ],
)
def test_mentions_come_from_the_prompt_unless_overruled(tmp_path, keys, box, sofa):
    toml = TOML.replace("[pairs]", f'S3 = {{ scene = "two", {keys} }}\n[pairs]')
    redraw(tmp_path, f'{toml}[synonyms]\nbox = "carton"')
    assert [(o["mentioned"], o["negated"]) for o in lines(tmp_path)[2]["objects"]] == [box, sofa]


def test_drawing_again_changes_nothing_even_if_a_png_was_recompressed(folder):
    Image.open(folder / "data/images/one.png").save(
        folder / "data/images/one.png", compress_level=1
    )
    before = snapshot(folder)
    assert redraw(folder, TOML).startswith("Nothing changed")
    assert snapshot(folder) == before


def test_a_dry_run_shows_the_changes_and_writes_nothing(folder):
    changed = TOML.replace("[30, 20]", "[31, 20]").replace('note = "x"', 'note = "y"')
    before = snapshot(write_sources(folder, changed))
    said = redraw(folder, changed, "--dry-run")
    assert 'data/metadata.jsonl, S2, note: "x" → "y"' in said
    assert "data/images/two.png: changed" in said
    assert "one.png" not in said
    assert snapshot(folder) == before


def test_what_others_entered_survives_and_what_left_the_sources_goes(folder):
    rows = lines(folder)
    rows[1] |= {"mine": [1], "unmentioned_content": "a blue seat", "hypothetical_score": 3}
    rows[1]["factors"]["mine"] = 2
    rows[1]["objects"][0]["depth"] = 3
    photo = {"sample_id": "PHOTO", "file_name": "images/photo.jpg", "prompt": "a dog"}
    save(folder, [*rows, photo])
    (pair,) = lines(folder, "pairs/pairs.jsonl")
    save(folder, [pair | {"family_human": "open"}], "pairs/pairs.jsonl")
    segments = folder / "segmentation/two.json"
    segments.write_text(json.dumps(json.loads(segments.read_text()) | {"checked": True}))

    shorter = TOML.replace(', factors = { extra = "sofa" }, note = "x"', "")
    for x in (11, 12):
        redraw(folder, shorter.replace("[10, 20]", f"[{x}, 20]"))
        _, row, other = lines(folder)
        assert (row["mine"], row["hypothetical_score"], row["factors"]) == ([1], 3, {"mine": 2})
        assert row["unmentioned_content"] == "a blue seat"
        assert (row["objects"][0]["depth"], row["objects"][0]["bbox"][0]) == (3, x - 5)
        assert "note" not in row
        assert other == photo
        assert lines(folder, "pairs/pairs.jsonl")[0]["family_human"] == "open"
        assert json.loads(segments.read_text())["checked"]


def test_the_sources_win_over_an_edit_and_say_so(folder):
    save(folder, [row | {"prompt": "edited"} for row in lines(folder)])
    assert 'S1, prompt: "edited" → "a box"' in redraw(folder, TOML)


def test_what_is_no_longer_described_is_removed(folder):
    said = redraw(folder, TOML.partition("S2 =")[0])
    assert "S2: removed" in said
    assert "data/images/two.png: removed" in said
    assert [(row["sample_id"], row["pair_ids"]) for row in lines(folder)] == [("S1", [])]
    assert not [name for name in snapshot(folder) if "two" in name]
    assert lines(folder, "pairs/pairs.jsonl") == []


def test_an_image_stays_while_a_row_of_the_authors_shows_it(folder):
    save(folder, [*lines(folder), {"sample_id": "X", "file_name": "images/two.png", "prompt": "x"}])
    redraw(folder, TOML.partition("S2 =")[0])
    assert (folder / "data/images/two.png").exists()


def test_categories_keep_their_ids(tmp_path):
    (tmp_path / "segmentation").mkdir()
    known = [{"id": 7, "name": "sofa", "isthing": 1, "supercategory": "furniture"}]
    (tmp_path / "segmentation/categories.json").write_text(json.dumps(known))
    redraw(tmp_path, TOML)
    categories = json.loads((tmp_path / "segmentation/categories.json").read_text())
    assert categories == [*known, {"id": 8, "name": "box", "isthing": 1}]


def test_labels_and_lists_follow_the_sources_when_asked(tmp_path):
    toml = f"label = true\nlists = true\n{TOML.partition('[groups]')[0]}"
    redraw(tmp_path, toml)
    assert [row["hypothetical_score"] for row in lines(tmp_path)] == [5, 4]
    assert sorted(row["list"] for row in lines(tmp_path)) == [0, 1]
    redraw(tmp_path, toml.replace('case_id = "C2", factors', 'control_type = "count", factors'))
    assert [row["hypothetical_score"] for row in lines(tmp_path)] == [5, 2]
    assert lines(tmp_path, "pairs/pairs.jsonl")[0]["family_expected"] == "sensitivity"


def test_a_file_that_cannot_be_written_leaves_all_as_it_was(folder):
    (folder / "segmentation/three.json").mkdir()
    toml = TOML.replace("[10, 20]", "[11, 20]").replace("two", "three")
    before = snapshot(write_sources(folder, toml))
    with pytest.raises(CommandError, match="cannot be written"):
        run("draw_stimuli", folder)
    assert snapshot(folder) == before


def test_where_the_dataset_goes(tmp_path):
    sources = write_sources(tmp_path / "study/sources", TOML)
    run("draw_stimuli", sources)
    run("draw_stimuli", sources, "--out", tmp_path / "new/place")
    assert lines(tmp_path / "study") == lines(tmp_path / "new/place")


def test_a_group_finds_a_stimulus_whose_prompt_only_looks_the_same(tmp_path):
    toml = TOML.replace('["a box"', '["a\u00a0cafe\u0301 "').replace('"a box"', '"a café"')
    redraw(tmp_path, toml)
    assert lines(tmp_path, "groups/groups.jsonl")[0]["members"][0]["sample_id"] == "S2"
