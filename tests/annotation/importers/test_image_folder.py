import io

import pytest
from openpyxl import Workbook

from annotation.errors import InputError
from annotation.files.fileset import open_files
from annotation.importers import entries
from annotation.importers.read import read_dataset
from tests.small_dataset import files_of, png

CLEAN = "file_name,prompt,seed,hypothetical_score\ncat.png,a café,007,4.5\nim/dog.png,a dog,NA,\n"


def read(metadata, *images, name="metadata.csv", **options):
    files = files_of({name: metadata} | {image: png(image) for image in images})
    return read_dataset(files, images="decode" if images else "optional", **options)


def rows(*lines, header="file_name,prompt"):
    return "\n".join([header, *lines])


def workbook():
    book, out = Workbook(), io.BytesIO()
    book.active.append(["file_name", "prompt", "seed", "hypothetical_score"])
    book.active.append(["cat.png", "a café", "007", 4.5])
    book.active.append(["im/dog.png", "a dog", "NA", None])
    book.save(out)
    return out.getvalue()


FORMS = {
    "clean": ("metadata.csv", CLEAN),
    "tsv": ("metadata.tsv", CLEAN.replace(",", "\t")),
    "xlsx": ("Metadata.xlsx", workbook()),
    "utf-16": ("metadata.csv", CLEAN.encode("utf-16")),
    "continental": (
        "metadata.csv",
        "My images\r\n\r\nFile Name;Prompt;Seed;Hypothetical Score\r\n"
        ".\\cat.png; a café ;007;4,5\r\n;;;\r\nim\\dog.png;a dog;NA;\r\n".encode("cp1252"),
    ),
    "jsonl": (
        "metadata.jsonl",
        '\ufeff{"file_name": "./cat.png", "prompt": "a cafe\u0301", "seed": "007", '
        '"hypothetical_score": 4.5}\r\n\r\n'
        '{"file_name": "im/dog.png", "prompt": "a dog", "seed": "NA"}',
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_metadata_as_people_save_it(form):
    name, content = FORMS[form]
    dataset = read(content, "cat.png", "im/dog.png", name=name)
    assert dataset.layout == "image-folder"
    assert dataset.images == {"cat": "cat.png", "dog": "im/dog.png"}
    assert [(s.sample_id, s.prompt, s.labels, s.hypothetical_score) for s in dataset.stimuli] == [
        ("cat", "a café", {"seed": "007"}, 4.5),
        ("dog", "a dog", {"seed": "NA"}, None),
    ]


def test_rows_keep_the_headers_spelling():
    (row,) = read("File Name,PROMPT,My Note\na.png,a cat,\n").rows
    assert list(row.record.items()) == [
        ("File Name", "a.png"),
        ("PROMPT", "a cat"),
        ("My Note", ""),
    ]


@pytest.mark.parametrize(
    ("files", "sample_ids", "image_ids"),
    [
        ("a.png a.png b.png", "a-1 a-2 b", "a a b"),
        ("a.png a.png a-1.png", "a-2 a-3 a-1", "a a a-1"),
        ("out/sd/1.png out/flux/1.png out/sd/2.png", "sd_1 flux_1 2", "sd_1 flux_1 2"),
        ("a.png a.jpg", "a_png a_jpg", "a_png a_jpg"),
        ("x/1.png y/1.png x_1.png", "x/1.png y_1 x_1.png", "x/1.png y_1 x_1.png"),
    ],
)
def test_default_ids(files, sample_ids, image_ids):
    stimuli = read(rows(*(f"{name},prompt {n}" for n, name in enumerate(files.split())))).stimuli
    assert [s.sample_id for s in stimuli] == sample_ids.split()
    assert [s.image_id for s in stimuli] == image_ids.split()


def test_a_default_id_never_takes_a_stated_one():
    stimuli = read(rows("a.png,x,", "b.png,y,a", header="file_name,prompt,sample_id")).stimuli
    assert [stimulus.sample_id for stimulus in stimuli] == ["a-1", "a"]


def test_checks_lists_and_pairs_are_honoured():
    dataset = read(
        rows(
            "a.png,a cat,no,0,P1; P2,reference; reference",
            "b.png,a cat,,1,\"['P1']\",\"['test']\"",
            'a.png,a dog,TRUE,,"[""P2""]",Control',
            header="file_name,prompt,attention_check,list,pair_ids,pair_roles",
        )
    )
    assert [(s.attention_check, s.list_number) for s in dataset.stimuli] == [
        (False, 0),
        (False, 1),
        (True, None),
    ]
    assert [(p.pair_id, p.axis, [m.role for m in p.members]) for p in dataset.pairs] == [
        ("P1", "image", ["reference", "test"]),
        ("P2", "prompt", ["reference", "control"]),
    ]
    assert dataset.warnings == ()


def test_no_checks_is_a_warning():
    (warning,) = read(CLEAN).warnings
    assert warning.message.startswith("has no attention checks")


def test_rank_by_prompt_groups_two_to_nine_images():
    lines = [f"{size}-{n}.png,a row of {size}!" for size in (1, 2, 9, 10) for n in range(size)]
    dataset = read(rows(*lines), rank_by="prompt")
    assert [len(group.members) for group in dataset.groups] == [2, 9]
    assert dataset.groups[0].group_id.startswith("GR-A-ROW-OF-2-")
    assert dataset.groups[0].record["members"][1] == {
        "image_id": "2-1",
        "file_name": "2-1.png",
        "prompt": "a row of 2!",
        "sample_id": "2-1",
    }
    assert str(dataset.warnings[0]).startswith("set/metadata.csv, line 14, prompt: 10 images share")
    assert read(rows(*lines)).groups == ()


def test_a_derived_groups_id_depends_on_its_prompt_alone():
    def ids(*prompts):
        lines = [f"{n}{side}.png,{prompt}" for n, prompt in enumerate(prompts) for side in "ab"]
        return [group.group_id for group in read(rows(*lines), rank_by="prompt").groups]

    together = ids("A cat.", "a cat", "猫", "🐈")
    assert len(set(together)) == 4
    assert ids("a cat") == together[1:2]


@pytest.mark.parametrize("written", ["Images/CAT.png", "images/cat.jpg", "images/cat", "cat.png"])
def test_a_near_miss_names_the_file(written):
    with pytest.raises(InputError, match=r"line 2, file_name: .* Did you mean 'images/cat\.png'\?"):
        read(rows(f"{written},a cat"), "images/cat.png")


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ("", "metadata.csv: is empty"),
        ("file_name,prompt\n", "metadata.csv: has no rows"),
        ("file_name,promt\na.png,x", "has no column 'prompt' .* Did you mean 'promt'"),
        ("file_name,prompt,human_study\na.png,x,false", "has no row for a study"),
        (rows(f"a.png,{'x' * 10_001}"), "line 2, prompt: is over the limit of 10,000 characters"),
        (rows(f"{'a' * 201}.png,x"), "line 2, file_name: gives an id over 200 characters"),
        ('file_name,prompt,sample_id\na.png,x,"a\nb"', "line 2, sample_id: holds a line break"),
    ],
    ids=range(7),
)
def test_unusable_metadata(metadata, expected):
    with pytest.raises(InputError, match=expected):
        read(metadata)


def test_the_row_limit(monkeypatch):
    monkeypatch.setattr(entries, "MAX_LINES", 1)
    with pytest.raises(InputError, match="more than the limit of 1 rows"):
        read(CLEAN)


def test_of_two_metadata_files_the_unread_one_is_named():
    files = files_of({"metadata.xlsx": workbook(), "metadata.csv": rows("a.png,x")})
    dataset = read_dataset(files)
    assert list(dataset.by_id) == ["a"]
    assert str(dataset.warnings[0]).startswith("set/metadata.xlsx: is not read")


def test_thirteen_thousand_images():
    image, names = png(), [f"images/{n}.png" for n in range(13_000)]
    metadata = rows(*(f"{name},prompt {n // 5}" for n, name in enumerate(names)))
    files = files_of({"metadata.csv": metadata} | dict.fromkeys(names, image))
    dataset = read_dataset(files, rank_by="prompt", images="decode")
    assert (len(dataset.stimuli), len(dataset.images), len(dataset.groups)) == (
        13_000,
        13_000,
        2600,
    )


def test_the_avt_images(public_data):
    dataset = read_dataset(open_files(public_data / "avt"), rank_by="prompt", images="decode")
    assert (len(dataset.stimuli), [len(g.members) for g in dataset.groups]) == (12, [5, 5])
    assert dataset.by_id["dall-e_p13"].labels == {"generator": "dall-e"}
    assert "ratings.csv" not in dataset.files
