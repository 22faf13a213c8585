"""Context images, tables of questions and named checks, from the files to the stored rows."""

import io

import pytest
from PIL import Image

from annotation import storage
from annotation.config.read import changed_config
from annotation.domain.configuring import configure_study
from annotation.domain.copying import copy_study
from annotation.domain.importing import import_study
from annotation.domain.plan import planned_lists
from annotation.errors import InputError
from annotation.importers.materials import gather_materials
from tests.written_datasets import dataset

pytestmark = pytest.mark.django_db

RATED = '[[questions]]\nname = "sc"\ntext = "Does it fit?"\n'
CHOSEN = '[[questions]]\nname = "pet"\ntype = "choice"\ntext = "Which?"\noptions = ["Cat", "Dog"]\n'
TABLED = '[[questions]]\nname = "dsg"\ntype = "choice"\ntable = "q.csv"\n'
RANKED = '[[questions]]\ntype = "ranking"\ntext = "Order them."\n'
EDITS = (
    "file_name,prompt,source_image\nout/1.png,add a hat,in/1.png\nout/2.png,add a bow,in/2.png\n"
)
PLAIN = "file_name,prompt\n1.png,a cat\n2.png,a dog\n"


def stored(*args, **more):
    return import_study("pilot", gather_materials(dataset(*args, **more))).study


def refusal(*args, **more):
    with pytest.raises(InputError) as raised:
        gather_materials(dataset(*args, **more))
    return str(raised.value)


def pixels(copy):
    content = storage.read_stored(storage.copy_path(copy), copy)
    return Image.open(io.BytesIO(content)).convert("RGB").tobytes()


def test_a_source_image_is_shown_unnamed_and_keeps_the_default_ids():
    study = stored(EDITS, "lossless = true")
    assert study.config.context == ("source_image",)
    first = study.stimuli.get(name="1")
    assert [each["name"] for each in first.context] == ["source_image"]
    assert pixels(first.context[0]["copy"]) == (b"in/1.png" * 24)
    assert pixels(first.images[0]["copy"]) == (b"out/1.png" * 22)[:192]


def test_an_empty_context_shows_none_and_a_draft_can_name_one_later():
    study = stored(EDITS, "context = []")
    assert [each.context for each in study.stimuli.all()] == [[], []]
    assert any("do not see the images of the column" in each["message"] for each in study.warnings)
    configure_study(study, changed_config(study.config, {"context": ["source_image"]}, ""))
    assert [len(each.context) for each in study.stimuli.all()] == [1, 1]


def test_a_missing_or_unknown_context_image_is_refused_with_its_line():
    said = refusal(EDITS, without=["in/2.png"])
    assert said.startswith("set/metadata.csv, line 3, source_image: there is no image in/2.png")
    assert "Did you mean 'source_image'?" in refusal(EDITS, 'context = ["sourceimg"]')


def test_a_practice_trial_has_only_the_studys_context():
    toml = '[[practice]]\nimage = "p.png"\nprompt = "x"\ncontext = { mask = "m.png" }'
    assert "line 4, practice[1].context" in refusal(EDITS, toml, p_png="", m_png="")


def test_a_table_gives_questions_by_stimulus_and_else_by_prompt_and_is_kept():
    table = (
        "sample_id,prompt,question,choices,answer,dependency\n"
        ",a cat,Is there a cat?,,Yes.,0\n,a cat,What colour?,red | blue,Blue,1\n"
        ",a dog,Is there a dog?,,,\n2.0,,How many?,1 | 2,two,\n"
    )
    study = stored(PLAIN, TABLED, q_csv=table)
    expected = [
        [
            {"id": "1", "text": "Is there a cat?", "options": ["yes", "no"], "answer": "yes"},
            {"id": "2", "text": "What colour?", "options": ["red", "blue"], "answer": "blue"},
        ],
        [{"id": "1", "text": "How many?", "options": ["1", "2"], "answer": "2"}],
    ]
    for each in (study, copy_study(study, "twin")[0]):
        assert [stimulus.own_questions["dsg"] for stimulus in each.stimuli.all()] == expected


def test_an_open_question_and_an_item_with_nothing_to_ask_are_refused():
    table = "prompt,question,answer\na cat,What is it?,a cat\n"
    assert refusal(PLAIN, TABLED, q_csv=table).startswith("q.csv, line 2: is an open question")
    said = refusal(PLAIN, TABLED, q_csv="prompt,question\na cat,Is it a cat?\n")
    assert said.startswith("set/metadata.csv, line 3: has nothing to ask")


def test_prompts_are_needed_only_if_a_question_shows_them():
    study = stored("file_name\n1.png\n2.png\n", RATED + "show_prompt = false")
    assert [each.prompt for each in study.stimuli.all()] == ["", ""]
    assert not any("A prompt comes" in each["message"] for each in study.warnings)
    assert "has no column 'prompt'" in refusal("file_name\n1.png\n", RATED)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ("pets,", "check_question: 'pets' is no question about this row. Did you mean 'pet'?"),
        ("pet,", "check_question: 'pet' cannot tell whether this check is passed."),
        ("pet,Cow", "check_answer: 'Cow' is no option of the question that it tests."),
    ],
)
def test_a_check_must_name_a_question_that_can_judge_it(cells, said):
    rows = "file_name,prompt,attention_check,check_question,check_answer\n1.png,a cat,,,\n"
    assert f"line 3, {said}" in refusal(f"{rows}2.png,a dog,true,{cells}\n", RATED + CHOSEN)


def test_a_check_that_no_question_can_judge_is_warned_of():
    study = stored("file_name,prompt,attention_check\n1.png,a cat,\n2.png,a dog,true\n", CHOSEN)
    [idle] = [each for each in study.warnings if "none of the questions" in each["message"]]
    assert idle["place"] == "metadata.csv, line 3"


def test_lists_hold_only_what_some_question_is_about():
    study = stored("file_name,prompt\n1.png,a cat\n2.png,a cat\n", f'rank_by = "prompt"\n{RANKED}')
    assert [(own.sample_ids, len(own.group_ids)) for own in planned_lists(study)] == [((), 1)]
    assert "has no group for the ranking question" in refusal(PLAIN, RANKED)


def test_one_instruction_for_two_sources_gives_two_rankings():
    rows = "".join(
        f"{n}.png,{n},add a hat,{source}.png\n" for n, source in ("as", "bs", "ct", "dt")
    )
    table = f"file_name,sample_id,prompt,source_image\n{rows}"
    groups = gather_materials(dataset(table, f'rank_by = "prompt"\n{RANKED}')).dataset.groups
    assert [[member.sample_id for member in g.members] for g in groups] == [["a", "b"], ["c", "d"]]
    assert groups[0].group_id != groups[1].group_id
