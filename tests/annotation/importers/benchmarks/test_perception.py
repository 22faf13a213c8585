import json

import pytest

from annotation.errors import InputError
from annotation.importers.benchmarks import perception
from annotation.importers.benchmarks.perception import read_items
from tests.perception_files import data_url, png, question, write_questions


def read(folder, *questions):
    return list(read_items(write_questions(folder / "bench.jsonl", questions)))


@pytest.mark.parametrize(
    ("problem", "pieces"),
    [
        ("Is <|image_2|> like <|image_1|>?", ["Is ", 1, " like ", 0, "?", 2]),
        ("Count.", ["Count.", 0, 1, 2]),
        ("<|image_0|>, <|image_4|>, <|image_3|>", ["<|image_0|>, <|image_4|>, ", 2, 0, 1]),
        ("<|image_1|>\n<|image_2|><|image_1|>Same?", [0, 1, 0, "Same?", 2]),
    ],
)
def test_images_take_their_places(tmp_path, problem, pieces):
    (item,) = read(tmp_path, question(0, problem=problem, image=[data_url(png(0))] * 3))
    assert item.pieces() == pieces


def test_a_path_is_sent_as_the_file_is(tmp_path):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/misnamed.jpg").write_bytes(png(7))
    paths = ["pictures\\misnamed.jpg", str(tmp_path / "pictures/misnamed.jpg")]
    (item,) = read(tmp_path, question(0, image=paths, answer=0))
    assert (item.data_urls(), item.answer) == ([data_url(png(7))] * 2, "0")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n\r\n", "\r"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, ending):
    lines = [json.dumps(question(i, answer="café …"), ensure_ascii=False) for i in range(2)]
    (tmp_path / "bench.jsonl").write_bytes(ending.join(lines).encode(encoding))
    items = read_items(tmp_path / "bench.jsonl")
    assert [(item.index, item.answer) for item in items] == [(0, "café …"), (1, "café …")]


def test_every_flaw_is_named_with_its_line(tmp_path):
    (folder := tmp_path / "bench").mkdir()
    (tmp_path / "private.png").write_bytes(png(1))
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    with pytest.raises(InputError) as raised:
        read(
            folder,
            question(0),
            question(0),
            question(3, answer=None, image=[]),
            question(4, image=["../private.png"]),
            question(5, image=["link.png"]),
            question(6, image=[data_url(png(0))] * 9),
            ["a list"],
        )
    assert [problem.place.partition("line ")[2] for problem in raised.value.problems] == [
        *("2, index", "3, answer", "3, image", "4, image", "5, image", "6, image", "7")
    ]


def test_a_file_that_is_no_image_is_not_sent(tmp_path):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=secret")
    with pytest.raises(InputError, match="is not an image"):
        read(tmp_path, question(0, image=".env"))


def test_a_line_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(perception, "MAX_LINE_BYTES", 2**20)
    with pytest.raises(InputError, match="line 2: is over the limit of 1 MB"):
        read(tmp_path, question(0), question(1, hint="x" * 2**20))
