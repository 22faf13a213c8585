import datetime
import io
import json

import pytest

from annotation.errors import InputError
from annotation.importers.read import read_dataset
from annotation.workshop.checks import check_dataset
from annotation.workshop.parquet_form import write_parquet
from tests.small_dataset import SmallDataset, files_of, jsonl, png

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

ONLY_SHARD = "data/train-00000-of-00001.parquet"


@pytest.fixture
def data():
    data = SmallDataset()
    data.rows[0]["factors"] = {"added": 0, "error": None}
    data.rows[1]["modulators"] = {"typicality": "atypical"}
    return data


def shard(rows, path=lambda row: row["file_name"].rpartition("/")[2]):
    """As the `datasets` library writes it: an image struct, with the file's base name."""
    records = [
        {"image": {"bytes": png(row["image_id"]), "path": path(row)}}
        | {name: value for name, value in row.items() if name != "file_name"}
        for row in rows
    ]
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), out)
    return out.getvalue()


def only(data, shards):
    """The dataset with nothing in data/ but these, and the one image that no row has."""
    kept = {n: c for n, c in data.contents().items() if not n.startswith("data/") or "spare" in n}
    return files_of(kept | shards)


def written(files, tmp_path):
    write_parquet(check_dataset(files).reading, tmp_path / "out.parquet")
    return (tmp_path / "out.parquet").read_bytes()


def assert_same(found, expected):
    assert found.rows == expected.rows
    assert [s.labels for s in found.stimuli] == [s.labels for s in expected.stimuli]
    assert (found.pairs, found.groups) == (expected.pairs, expected.groups)
    assert (found.layout, found.images) == (expected.layout, expected.images)
    assert all(found.image_bytes(key) == png(key) for key in expected.images)


def test_parquet_reads_like_the_jsonl(data):
    dataset = read_dataset(only(data, {ONLY_SHARD: shard(data.rows)}), images="decode")
    assert_same(dataset, read_dataset(data.files()))
    assert dataset.stimuli[1].place == f"set/{ONLY_SHARD}, row 2"
    assert_same(read_dataset(dataset.files, images="decode"), dataset)


def test_shards_are_joined_and_none_may_be_missing(data):
    shards = {
        "data/train-00000-of-00002.parquet": shard(data.rows[:4]),
        "data/train-00001-of-00002.parquet": shard(data.rows[4:]),
    }
    assert_same(read_dataset(only(data, shards)), read_dataset(data.files()))
    shards.popitem()
    with pytest.raises(InputError, match="1 of 2 shards are here"):
        read_dataset(only(data, shards))


@pytest.mark.parametrize("path", [None, "image.png", "/home/me/image.png", "../../image.png"])
def test_images_with_no_usable_name_stay_apart_and_inside(data, path):
    dataset = read_dataset(only(data, {ONLY_SHARD: shard(data.rows, lambda row: path)}))
    assert all(dataset.image_bytes(s.image_id) == png(s.image_id) for s in dataset.stimuli)
    assert all(row.record["file_name"].startswith("images/") for row in dataset.rows)


def test_a_filled_metadata_file_beside_the_parquet_finds_the_embedded_images(data):
    shards = {ONLY_SHARD: shard(data.rows)}
    data.rows[0]["mean_human_score"] = 4.5
    files = only(data, shards | {"data/metadata.jsonl": jsonl(data.rows)})
    assert_same(read_dataset(files, images="decode"), read_dataset(data.files()))


def test_the_parquet_does_not_hide_a_missing_image(data):
    data.other = {ONLY_SHARD: shard(data.rows), "data/images/far.png": None}
    with pytest.raises(InputError, match=r"there is no file data/images/far\.png"):
        read_dataset(data.files(), images="decode")


def test_dates_become_text_and_binary_labels_are_refused(data):
    dated = [row | {"made": datetime.date(2026, 3, 1)} for row in data.rows]
    dataset = read_dataset(only(data, {ONLY_SHARD: shard(dated)}))
    assert dataset.stimuli[0].labels["made"] == "2026-03-01"
    with pytest.raises(InputError, match="row 1: has binary data in 'depth'"):
        read_dataset(only(data, {ONLY_SHARD: shard([row | {"depth": b"1"} for row in data.rows])}))


def test_a_shard_cut_short(data):
    with pytest.raises(InputError, match="is not a whole Parquet file"):
        read_dataset(only(data, {ONLY_SHARD: shard(data.rows)[:-20]}))


def test_the_written_form_reads_back_the_same(data, tmp_path):
    for number, row in enumerate(data.rows):
        row |= {"mixed": [1, "one", {"a": [True]}][number % 3], "empty": {}, "seed": 2**64 + number}
    content = written(data.files(), tmp_path)
    assert_same(read_dataset(only(data, {ONLY_SHARD: content})), read_dataset(data.files()))


def test_the_written_form_is_what_hugging_face_loads(data, tmp_path):
    table = pq.read_table(io.BytesIO(written(data.files(), tmp_path)))
    features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
    assert features["image"] == {"_type": "Image"}
    assert table.column_names == ["image", *list(data.rows[0])[1:]]
    assert table["image"][0].as_py() == {"bytes": png("one"), "path": "images/one.png"}
    assert table["objects"].to_pylist() == [row["objects"] for row in data.rows]


def test_a_plain_folder_keeps_its_default_ids_in_parquet(tmp_path):
    contents = {"metadata.csv": "file_name,prompt\na.png,x\na.png,y\n", "a.png": png()}
    dataset = read_dataset(files_of({ONLY_SHARD: written(files_of(contents), tmp_path)}))
    assert [(s.sample_id, s.image_id) for s in dataset.stimuli] == [("a-1", "a"), ("a-2", "a")]
    assert dataset.rows[0].record["file_name"] == "a.png"


def test_a_stale_parquet_file_is_a_warning(data):
    def warnings():
        return [warning.place for warning in check_dataset(data.files()).warnings]

    data.other[ONLY_SHARD] = shard(data.rows)
    assert warnings() == []
    data.other["data/images/far.png"] = png("repainted")
    assert warnings() == [f"set/{ONLY_SHARD}"]
    del data.other["data/images/far.png"]
    data.rows[4]["prompt"] = "a tiny apple"
    assert warnings() == [f"set/{ONLY_SHARD}"]


def test_a_second_column_of_images_can_be_shown_as_context(data):
    source = data.files().read(f"data/{data.rows[0]['file_name']}")
    rows = [row | {"source_image": {"bytes": source, "path": None}} for row in data.rows]
    design = read_dataset(only(data, {ONLY_SHARD: shard(rows)}))
    assert design.files.read(design.stimuli[1].other_images["source_image"]) == source
