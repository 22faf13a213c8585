import io
import sys
import tarfile

import pytest
from PIL import Image

from annotation.errors import InputError
from tests.partonomy_files import dataset_of, png, record, strip

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

OBJECT = {
    "object_question": "What is it?",
    "object_answer_choices": ["A cat.", "A dog."],
    "object_answer_types": ["incorrect", "correct"],
}


def packed(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return zstd.compress(out.getvalue())


def test_two_steps_come_in_their_types_order():
    kinds = ("whole_to_part", "part_to_whole")
    nulls = dict.fromkeys(OBJECT)
    records = [*(record(question_type=kind, **OBJECT) for kind in kinds), record(**nulls), record()]
    asked = [[step.answer for step in q.steps] for q in dataset_of(*records).questions]
    assert asked == [["A dog.", "It has a."], ["It has a.", "A dog."], ["It has a."], ["It has a."]]


def test_part_names_are_trimmed_and_lower_cased_and_their_masks_united():
    masks = {"Wing": [strip(0), {"segmentation": strip(2)}], "wing ": strip(9)}
    (question,) = dataset_of(record(answer_parts=[[" WING"], ["b"]], segmentations=masks)).questions
    assert question.true_parts == ("wing",)
    assert question.mask("wing").nonzero()[1].tolist() == [0, 2, 9]


def test_an_image_is_turned_upright():
    exif, out = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(out, "JPEG", exif=exif)
    dataset = dataset_of(record(), files={"images/a.png": out.getvalue()})
    assert dataset.image(dataset.questions[0]).size == (4, 8)


@pytest.mark.parametrize("top", ["images/", "./images/", ""])
@pytest.mark.parametrize("start", ["images/", "", "/home/them/images/"])
def test_images_come_from_the_archive(top, start):
    images = {"cat/1.png": png(1), "dog/1.png": png(2)}
    archive = packed({top + name: content for name, content in images.items()})
    records = [record(image=start + name) for name in images]
    dataset = dataset_of(*records, files={"images.tar.zst": archive})
    assert list(map(dataset.image_bytes, dataset.questions)) == list(images.values())


@pytest.mark.parametrize(
    ("archive", "said"),
    [
        (packed({"../a.png": png()}), "leads outside"),
        (packed({"a.png": "b.png", "b.png": png()}), "none of its images"),
        (packed({"a.png": png()})[:-3], "cut short"),
        (b"not an archive", "is not a .tar.zst"),
        (packed({"a.png": bytes(2**21)}), "over 200 times its size"),
    ],
    ids=["escaping", "link", "cut", "other", "bomb"],
)
def test_a_bad_archive_is_refused(archive, said, monkeypatch):
    monkeypatch.setattr("annotation.files.fileset.SMALL_ZIP_BYTES", 2**20)
    with pytest.raises(InputError, match=said):
        dataset_of(record(), files={"images.tar.zst": archive})


def test_one_file_does_not_stand_in_for_two_images():
    records = [record(image=f"images/{name}.png") for name in ("cat/1", "dog/1", "2")]
    with pytest.raises(InputError, match=r"question 2, image_path: 'images/dog/1\.png' is missing"):
        dataset_of(*records, files={"images/1.png": png(), "images/2.png": png()})


def test_every_flaw_is_reported_with_its_place():
    flaws = [
        ("question_type", "whole"),
        ("question", None),
        ("answer_choices", ["Only one."]),
        ("answer_types", ["correct", "correct"]),
        ("answer_parts", [["a"]]),
        ("segmentations", {"b": strip(0)}),
        ("segmentations", {"a": {"size": [2, 2], "counts": [5]}}),
    ]
    with pytest.raises(InputError) as raised:
        dataset_of(*(record(**{name: value}) for name, value in flaws))
    places = [problem.place.split(", ")[1:3] for problem in raised.value.problems]
    assert places == [[f"question {n}", name] for n, (name, _) in enumerate(flaws, 1)]
