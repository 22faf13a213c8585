import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from annotation.design.vocabulary import SVG_SOURCE
from annotation.files.fileset import open_files
from annotation.files.masks.panoptic import decode_ids, encode_ids
from annotation.files.tables.write import jsonl_bytes
from annotation.importers.read import read_dataset

IDS = np.array([[7, 7, 7, 7], [7, 300, 300, 9], [0, 300, 0, 9]])
CATEGORIES = [
    {"id": 63, "name": "couch", "isthing": 1},
    {"id": 17, "name": "cat", "isthing": 1},
    {"id": 199, "name": "wall-other-merged", "isthing": 0},
]
SEGMENTS = [
    {"id": 300, "category_id": 63, "area": 999},
    {"id": 9, "category_id": 17},
    {"id": 7, "category_id": 199},
]


def run(*args):
    out = io.StringIO()
    call_command("import_panoptic", *map(str, args), stdout=out, stderr=out)
    return out.getvalue()


def rows_of(folder):
    return [json.loads(line) for line in (folder / "metadata.jsonl").read_text().splitlines()]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_output(path, segments=SEGMENTS, ids=IDS, name="room.png"):
    annotation = {"image_id": 1, "file_name": name, "segments_info": segments}
    path.write_text(json.dumps({"annotations": [annotation], "categories": CATEGORIES}))
    path.with_suffix("").mkdir(exist_ok=True)
    (path.with_suffix("") / name).write_bytes(encode_ids(ids))
    return path


@pytest.fixture
def dataset(tmp_path):
    folder = tmp_path / "dataset"
    folder.mkdir()
    Image.new("RGB", (4, 3)).save(folder / "room.jpg")
    prompts = ("a couch with no cat", "a moggy")
    rows = [{"file_name": "room.jpg", "prompt": prompt, "mine": 1} for prompt in prompts]
    (folder / "metadata.jsonl").write_bytes(jsonl_bytes(rows))
    return folder


@pytest.fixture
def output(tmp_path):
    return write_output(tmp_path / "panoptic.json")


def test_all_fifty_areas_and_boxes_of_cocos_examples(public_data, tmp_path):
    coco = json.loads((public_data / "coco-panoptic/panoptic_examples.json").read_text())
    rows = [{"file_name": image["file_name"], "prompt": "people"} for image in coco["images"]]
    (tmp_path / "metadata.jsonl").write_bytes(jsonl_bytes(rows))
    expected = {}
    for annotation in coco["annotations"]:
        for segment in annotation["segments_info"]:  # hidden, so that they must be measured
            key = f"segmentation/{annotation['file_name']}", segment["id"]
            expected[key] = segment.pop("area"), segment.pop("bbox")
    (tmp_path / "coco.json").write_text(json.dumps(coco))

    run(
        tmp_path, tmp_path / "coco.json", "--masks", public_data / "coco-panoptic/panoptic_examples"
    )

    objects = [(row["segmentation"], own) for row in rows_of(tmp_path) for own in row["objects"]]
    assert len(objects) == 50
    assert {(n, own["segment_id"]): (own["area"], own["bbox"]) for n, own in objects} == expected
    assert {own["label"] for _, own in objects if own["mentioned"]} == {"person"}
    assert {"sky", "grass", "tree"} <= {own["label"] for _, own in objects}


def test_masks_categories_and_rows_are_written_once(dataset, output):
    said = run(dataset, output, "--source", "Mask2Former")
    assert "couch → sofa: 1 segment" in said
    assert "room-1: mentioned sofa; negated cat; unmentioned wall" in said
    first = rows_of(dataset)[0]
    assert (first["mine"], first["segmentation"]) == (1, "segmentation/room.png")
    assert first["objects"][0] == {
        "segment_id": 300,
        "label": "sofa",
        "mentioned": True,
        "negated": False,
        "bbox": [1, 1, 2, 2],
        "area": 3,
        "attributes": None,
    }
    assert json.loads((dataset / "segmentation/categories.json").read_text()) == [
        {"id": 1, "name": "sofa", "isthing": 1},
        {"id": 2, "name": "cat", "isthing": 1},
        {"id": 3, "name": "wall", "isthing": 0},
    ]
    assert json.loads((dataset / "segmentation/room.json").read_text())["source"] == "Mask2Former"
    assert read_dataset(open_files(dataset)).segmentations == {"room": "segmentation/room.png"}
    written = contents(dataset)
    assert run(dataset, output).endswith("Nothing changed.\n")
    assert contents(dataset) == written


def test_a_dry_run_writes_nothing(dataset, output):
    before = contents(dataset)
    assert "Would write 4 files" in run(dataset, output, "--dry-run")
    assert contents(dataset) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [("map.csv", "From;To\nCouch;settee\nwall;\n"), ("map.json", '{"sofa":"settee","wall":null}')],
)
def test_a_label_map_renames_and_leaves_out(dataset, output, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    run(dataset, output, "--label-map", tmp_path / name)
    assert [own["label"] for own in rows_of(dataset)[0]["objects"]] == ["settee", "cat"]
    ids = decode_ids((dataset / "segmentation/room.png").read_bytes(), "")
    assert ids.tolist() == np.where(IDS == 7, 0, IDS).tolist()


def test_synonyms_name_more(dataset, output, tmp_path):
    (tmp_path / "words.json").write_text('{"cat": ["moggy"]}')
    assert "room-2: mentioned cat;" in run(dataset, output, "--synonyms", tmp_path / "words.json")


def test_a_json_for_each_image_with_a_models_id2label(dataset, tmp_path):
    folder = tmp_path / "each"
    folder.mkdir()
    segments = [{"id": own["id"], "label_id": own["category_id"]} for own in SEGMENTS]
    (folder / "room.json").write_text(json.dumps({"segments_info": segments}))
    Image.fromarray(IDS.astype(np.uint16)).save(folder / "room.png")
    with pytest.raises(CommandError, match=r"does not name its categories.*--categories"):
        run(dataset, folder)
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"id2label": {own["id"]: own["name"] for own in CATEGORIES}}))
    run(dataset, folder, "--categories", config)
    written = json.loads((dataset / "segmentation/room.json").read_text())["segments_info"]
    assert [(own["category"], own["isthing"]) for own in written] == [
        ("sofa", 1),
        ("cat", 1),
        ("wall", 0),
    ]


def test_an_overruling_outlives_new_segment_ids_until_it_is_overwritten(dataset, output):
    run(dataset, output)
    rows = rows_of(dataset)
    rows[1]["objects"][1]["mentioned"] = True
    rows[1]["objects"][0] |= {"attributes": '{"state": "worn"}', "checked": True}
    (dataset / "metadata.jsonl").write_bytes(jsonl_bytes(rows))
    renumbered = [own | {"id": 10} if own["id"] == 9 else own for own in SEGMENTS]
    write_output(output, renumbered, np.where(IDS == 9, 10, IDS))

    assert "kept for cat" in run(dataset, output)
    sofa, cat, _ = rows_of(dataset)[1]["objects"]
    assert (cat["segment_id"], cat["mentioned"]) == (10, True)
    assert (sofa["attributes"], sofa["checked"]) == ('{"state": "worn"}', True)
    run(dataset, output, "--overwrite")
    assert rows_of(dataset)[1]["objects"][1]["mentioned"] is False


def test_a_drawings_exact_masks_stay_unless_overwritten(dataset, output):
    row = {"file_name": "room.jpg", "prompt": "a cat", "image_source": SVG_SOURCE}
    (dataset / "metadata.jsonl").write_bytes(jsonl_bytes([row]))
    mask = dataset / "segmentation/room.png"
    mask.parent.mkdir()
    mask.write_bytes(exact := encode_ids(np.ones_like(IDS)))
    assert "its exact masks are kept" in run(dataset, output)
    assert mask.read_bytes() == exact
    run(dataset, output, "--overwrite")
    assert decode_ids(mask.read_bytes(), "").tolist() == IDS.tolist()


def test_existing_categories_keep_their_ids(dataset, output):
    (dataset / "segmentation").mkdir()
    own = {"id": 40, "name": "cat", "isthing": 1, "colour": "grey"}
    (dataset / "segmentation/categories.json").write_text(json.dumps([own]))
    run(dataset, output)
    categories = json.loads((dataset / "segmentation/categories.json").read_text())
    assert categories[0] == own
    assert [category["id"] for category in categories] == [40, 41, 42]


def test_an_image_id_never_names_another_file(dataset, output):
    row = {"file_name": "room.jpg", "prompt": "a cat", "image_id": "../room"}
    (dataset / "metadata.jsonl").write_bytes(jsonl_bytes([row]))
    run(dataset, output)
    assert rows_of(dataset)[0]["segmentation"] == "segmentation/_..%2Froom.png"
    assert not (dataset / "room.png").exists()


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"ids": IDS.T}, "is 3 × 4, but its image is 4 × 3"),
        ({"segments": SEGMENTS[1:]}, "1 id that segments_info lacks, such as 300"),
        ({"segments": [*SEGMENTS, SEGMENTS[0]]}, r"segments_info\[3\], id: must be"),
        ({"segments": [{"id": 7, "category_id": 5}]}, "does not name category 5"),
        ({"segments": "none"}, "needs `segments_info`"),
        ({"name": "hall.png"}, "no annotation names an image.*'room.png'"),
    ],
)
def test_flawed_output_changes_nothing(dataset, tmp_path, flaw, message):
    before = contents(dataset)
    with pytest.raises(CommandError, match=message):
        run(dataset, write_output(tmp_path / "flawed.json", **flaw))
    assert contents(dataset) == before


def test_instance_output_and_missing_masks_are_explained(dataset, output, tmp_path):
    with pytest.raises(CommandError, match="--masks DIR"):
        run(dataset, output, "--masks", dataset)
    output.write_text('{"annotations": [{"image_id": 1, "segmentation": [[0, 0]]}]}')
    with pytest.raises(CommandError, match="is not COCO panoptic output"):
        run(dataset, output)
