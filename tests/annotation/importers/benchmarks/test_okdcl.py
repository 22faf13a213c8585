import io
import json

import numpy as np
import pytest
from PIL import Image

from annotation.errors import InputError
from annotation.files.fileset import open_files
from annotation.importers.benchmarks.okdcl import Masks, read_labels, read_mapping, read_okdcl
from annotation.importers.benchmarks.okdcl_knowledge import Component, Knowledge, read_knowledge
from tests.conftest import ROOT
from tests.partonomy_files import file_set, png

MAPPING = json.dumps({"class_to_id": {"n01": 0.0, "n02": "39", "unused": 38}}).encode()


def test_reads_every_part_of_the_example():
    dataset = read_okdcl(open_files(ROOT / "fixtures/okdcl"))
    assert len(dataset.labels) == len(dataset.images.names) == 30
    assert (dataset.labels["n04398044_1"], dataset.split("n04398044_1")) == ("n04398044", "train")
    assert dataset.class_names["n04398044"] == "teapot"
    assert dataset.knowledge.keys() == dataset.class_to_id.keys()
    assert dataset.knowledge["n04398044"].components["lid"].shape == "domed"
    for kind in ("hard", "instance", "component"):
        assert dataset.masks[kind].names.keys() == dataset.labels.keys()


def test_the_download_needs_none_of_our_own_files():
    files = {"class_mapping.json": MAPPING, "train/n02/x.JPEG": png(), "test/t.JPEG": png()}
    dataset = read_okdcl(file_set(files))
    assert (dataset.labels, dataset.class_to_id) == ({"x": "n02"}, {"n01": 0, "n02": 39})
    with pytest.raises(InputError, match="train/39: '39' is not a class"):
        read_okdcl(file_set(files | {"train/39/y.JPEG": png()}))


@pytest.mark.parametrize(
    ("pixels", "mode", "levels"),
    [
        (np.array([[False, True]]), None, [0, 255]),
        (np.uint8([[0, 1]]), None, [0, 1]),
        (np.uint8([[0, 200]]), "P", [0, 200]),
        (np.uint16([[0, 1, 65535]]), None, [0, 1, 255]),
        (np.uint8([[[0, 0, 0], [0, 0, 1]]]), None, [0, 1]),
        (np.uint8([[[255, 255, 255, 0], [255, 0, 0, 255]]]), None, [0, 255]),
    ],
)
def test_a_mask_reads_however_it_was_saved(pixels, mode, levels):
    out = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(out, "PNG")
    assert Masks(file_set({"n01/x.PNG": out.getvalue()})).levels("x").tolist() == [levels]


def test_a_damaged_or_ambiguous_mask_is_refused():
    with pytest.raises(InputError, match=r"x\.png: is damaged"):
        Masks(file_set({"x.png": png()[:40]})).levels("x")
    with pytest.raises(InputError, match="has the same id as a/x"):
        Masks(file_set({"a/x.png": png(), "b/x.png": png()}))


@pytest.mark.parametrize(
    ("mapping", "said"),
    [
        ([], "needs"),
        ({"a": 100}, "0 to 99"),
        ({"a": 1.5}, "0 to 99"),
        ({"a": 1, "b": 1}, "as a has"),
    ],
)
def test_a_bad_mapping_is_refused(mapping, said):
    with pytest.raises(InputError, match=said):
        read_mapping(json.dumps({"class_to_id": mapping}).encode(), "m.json")


def test_bad_labels_name_their_lines():
    content = b"Sample ID;Synset\n007;n01\n007;n01\nb;unused\n"
    with pytest.raises(InputError) as raised:
        read_labels(content, "l.csv", read_mapping(MAPPING, "m.json"))
    places = [problem.place for problem in raised.value.problems]
    assert places == ["l.csv, line 3, sample_id", "l.csv, line 4, synset"]


def test_relations_may_stand_beside_a_class_or_among_its_parts():
    lid = {"Lid": {"Color": "red", "Shape": "flat", "Quantity": 1, "Special Attribute": "None"}}
    relations = {"Relationship": ["Lid is/on Body"]}
    known = Knowledge({"Lid": Component("red", "flat", "1", "")}, ("Lid is/on Body",))
    for document in ([{"Jar": lid, **relations}], {"Jar": lid | relations}):
        assert read_knowledge(json.dumps(document).encode(), "k.json") == {"Jar": known}
    with pytest.raises(InputError, match="record 2: must look like"):
        read_knowledge(json.dumps([{"Jar": lid}, {"Pot": 3}]).encode(), "k.json")
