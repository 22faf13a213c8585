"""Folders as the Hub has them, and what an import warns of."""

import io

import pyarrow.parquet
import pytest
from PIL import Image

from annotation.errors import InputError
from annotation.files.fileset import FileSet
from annotation.importers.layouts.splits import choose_split
from annotation.importers.materials import gather_materials
from annotation.importers.read import read_dataset


def picture(level, file_format="PNG", **options):
    out = io.BytesIO()
    Image.new("L", (4, 4), level).save(out, file_format, **options)
    return out.getvalue()


def shard(name, level):
    out, image = io.BytesIO(), {"bytes": picture(level), "path": f"{name}.png"}
    pyarrow.parquet.write_table(pyarrow.table({"image": [image], "caption": [f"an {name}"]}), out)
    return out.getvalue()


def files(contents):
    return FileSet("set", {}).with_contents(contents)


def warned(dataset):
    return "\n".join(map(str, dataset.warnings))


SPLIT = {
    "folders": {
        "train/metadata.csv": b"file_name,text\nowl.png,an owl",
        "test/metadata.jsonl": b'{"file_name": "in/elk.png", "text": "an elk"}',
        "train/owl.png": picture(1),
        "test/in/elk.png": picture(2),
    },
    "shards": {
        "data/train-00000-of-00001.parquet": shard("owl", 1),
        "data/test-00000-of-00001.parquet": shard("elk", 2),
    },
}


@pytest.mark.parametrize("layout", SPLIT)
def test_splits_become_a_label_and_one_can_be_chosen(layout):
    dataset = read_dataset(files(SPLIT[layout]), images="decode")
    for read in (dataset, read_dataset(dataset.files, images="decode")):
        assert {s.sample_id: (s.prompt, s.labels["split"]) for s in read.stimuli} == {
            "owl": ("an owl", "train"),
            "elk": ("an elk", "test"),
        }
    assert "has the splits test, train" in warned(dataset)
    assert list(read_dataset(choose_split(files(SPLIT[layout]), "test")).by_id) == ["elk"]
    with pytest.raises(InputError, match=r"has no split 'dev'\. Its splits are test, train"):
        choose_split(files(SPLIT[layout]), "dev")


def test_an_import_warns_of_what_is_easily_missed():
    moving = picture(0, "GIF", save_all=True, append_images=[Image.new("L", (4, 4), 99)])
    contents = {
        "metadata.csv": b"file_name,prompt,human_study\na.png,x,\nb.gif,y,\na.png,x,\nc.png,z,no",
        "study.toml": 'title = "Zdjęcia"'.encode("cp1250"),
        "b.gif": moving,
        **{f"{name}.png": picture(level) for level, name in enumerate("acd")},
    }
    text = "\n".join(map(str, gather_materials(files(contents)).all_warnings))
    assert "line 4 repeats line 2" in text
    assert "no row lists 1 image, which the study leaves out: d.png." in text
    assert "line 3, file_name: b.gif has 2 frames" in text
    assert "study.toml: is not Unicode, so it was read as Windows-1252. Line 1 reads 'title" in text
