"""Importing the benchmarks as studies."""

import json
import shutil
from collections import Counter

import pytest
from django.core.management import CommandError
from PIL import Image

from annotation.config import parse_config
from annotation.config.write import config_toml
from annotation.errors import InputError
from annotation.importers.benchmarks.convert import as_questions, open_dataset
from annotation.importers.benchmarks.read import read_questions
from annotation.importers.materials import gather_materials
from annotation.models import Study
from tests.benchmark_studies import OKDCL, PARTONOMY, import_benchmark, write_perception
from tests.perception_files import data_url, png, question
from tests.studies import command, write_folder


def materials(path, **changes):
    return gather_materials(open_dataset(path), changes=changes)


def test_lists_are_balanced_by_category_and_show_no_image_twice(tmp_path):
    # Pairs of questions share an image, and the categories come in blocks of 30, 20 and 10.
    questions = [
        question(i, error_category="abbccc"[i // 10], image=[data_url(png(i // 2))])
        for i in range(60)
    ]
    made = materials(write_perception(tmp_path, questions=questions), lists={"size": 12})
    assert len(made.plan.lists) == 5
    for planned in made.plan.lists:
        own = [made.dataset.questions[item] for item in planned.sample_ids]
        assert Counter(q.category for q in own if not q.check) == {"a": 2, "b": 4, "c": 6}
        assert len({q.images for q in own}) == 14


def test_a_sample_is_even_over_the_categories_and_own_gold_replaces_ours():
    made = materials(PARTONOMY, lists={"sample": 10, "gold": ["q00001", "q00002"]})
    asked = made.dataset.questions.values()
    assert set(Counter(q.category for q in asked if not q.check).values()) == {2}
    assert [q.id for q in asked if q.check] == ["q00001", "q00002"]
    with pytest.raises(InputError, match=r"'q0001' is no question's id\. Did you mean"):
        materials(PARTONOMY, lists={"gold": ["q0001"]})


def test_partonomy_s_gold_items_offer_only_parts_that_the_object_lacks():
    records = json.loads((PARTONOMY / "test-qa_pairs.json").read_text())
    questions = materials(PARTONOMY / "test-qa_pairs.json").dataset.questions.values()
    labels = {q.images: q.labels["image_label"] for q in questions if not q.check}
    gold = [q for q in questions if q.check]
    assert len(gold) == 8
    for each in gold:
        has = {
            p
            for r in records
            if r["image_label"] == labels[each.images]
            for p in r["answer_parts"][0]
        }
        named = [
            {word.strip(",.") for word in option.split()} & has for option in each.steps[0].options
        ]
        assert [bool(parts) for parts in named] == [True, False, False, False, False]


def test_okdcl_offers_five_names_and_knows_their_outputs():
    mapping = json.loads((OKDCL / "class_mapping.json").read_text())["class_to_id"]
    rows = (line.split(",") for line in (OKDCL / "class_names.csv").read_text().splitlines()[1:])
    names = {mapping[synset]: name for synset, name, _ in rows}
    each = materials(OKDCL).dataset.questions["n02504458_1"]
    assert each.outputs[each.steps[0].right] == mapping["n02504458"]
    assert each.steps[0].options == tuple(names[output] for output in each.outputs)
    assert len(set(each.outputs)) == 5


def test_okdcl_needs_names_and_says_what_it_leaves_out(tmp_path):
    folder = shutil.copytree(OKDCL, tmp_path / "okdcl")
    (folder / "labels.csv").unlink()
    assert "Left out, for want of a class or a hard mask: 20 images." in map(
        str, materials(folder).warnings
    )
    (folder / "class_names.csv").unlink()
    with pytest.raises(InputError, match=r"class_names\.csv: must name every class"):
        materials(folder)


def test_a_file_a_folder_and_a_zip_give_the_same_questions(tmp_path):
    folder = tmp_path / "bench"
    folder.mkdir()
    Image.new("RGB", (5, 5), "red").save(folder / "red.png")
    path = write_perception(folder, questions=[question(0), question(1, image=["red.png"])])
    archive = shutil.make_archive(tmp_path / "bench", "zip", folder)
    digests = [materials(tmp_path / each).dataset_digests for each in (path, folder, archive)]
    assert digests[0] == digests[1] == digests[2]


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"image": [data_url(b"not an image")]}, "Question 1, an image: is damaged"),
        ({"image": ["data:image/png;base64,A"]}, "line 2, image: holds base64 that is cut short"),
        ({"problem": "x" * 20_001}, r"line 2, steps\.0\.question: .* 20000 characters"),
        ({"index": "gold-1"}, "'gold-1' is the id of an earlier question"),
    ],
)
def test_a_flawed_question_is_named(tmp_path, flaw, message):
    path = write_perception(tmp_path, questions=[question(0), question(1) | flaw])
    with pytest.raises(InputError, match=message):
        materials(path)


def test_the_stored_layout_refuses_a_question_that_could_not_be_scored():
    files = as_questions(open_dataset(OKDCL))
    first = json.loads(files.read("questions.jsonl").splitlines()[0])
    lines = [first | {"outputs": [1]}, first | {"id": "b", "images": ["../secret.png"]}]
    content = "\n".join(map(json.dumps, lines)).encode()
    with pytest.raises(InputError, match=r"(?s)line 1: lacks something.*line 2: there is no file"):
        read_questions(type(files)("set", {**files.loaders, "questions.jsonl": lambda: content}))


@pytest.mark.parametrize("language", ["en", "fr"])
def test_no_default_wording_is_about_rating(tmp_path, language):
    rated = materials(write_folder(tmp_path / "rated"), language=language).config
    config = materials(write_perception(tmp_path), language=language, title="Ours").config
    assert (config.title, config.practice, config.annotators_per_list) == ("Ours", (), 5)
    for name in ("consent", "instructions", "debrief"):
        assert getattr(config, name) != getattr(rated, name)
        assert "description" not in getattr(config, name)
    assert {"en": "language model", "fr": "modèle de langage"}[language] in config.consent
    assert parse_config(config_toml(config).encode(), "study.toml") == config


def test_settings_for_ratings_and_for_benchmarks_do_not_mix(tmp_path):
    with pytest.raises(InputError, match=r"sets 'lists\.instructed', which is for ratings"):
        materials(write_perception(tmp_path), lists={"instructed": 1})
    with pytest.raises(InputError, match="are for benchmarks"):
        materials(write_folder(tmp_path / "rated"), lists={"sample": 2})


@pytest.mark.django_db
def test_importing_again_changes_nothing_and_a_draft_can_be_resampled(tmp_path):
    path = write_perception(tmp_path)
    study = import_benchmark(path, "see", "[lists]\nsample = 3", tmp_path, opened=False)
    assert import_benchmark(path, "see", "[lists]\nsample = 3", tmp_path, False).key == study.key
    (tmp_path / "more.toml").write_text("[lists]\nsample = 5")
    command("study", "configure", "see", "--config", tmp_path / "more.toml")
    assert "5 questions and 8 attention checks in 1 list" in command("study", "show", "see")[0]
    assert Study.objects.get().config.benchmark == "perception"
    with pytest.raises(CommandError, match="is for studies with ratings"):
        command("power", "--study", "see")
