"""Studies that list their questions, from the study file to the exports."""

import pytest

from annotation.config import parse_config
from annotation.config.write import config_toml
from annotation.errors import InputError
from annotation.models import Annotator, Answer
from tests.studies import command, exported, make_study
from tests.visitors import Visitor

TWO = """
[[questions]]
name = "sc"
text = "Does the result follow the instruction?"
labels = ["No", "Partly", "Yes"]
points = [0, 0.5, 1]
cannot_answer = true

[[questions]]
name = "pq"
text = "Does it look natural?"
"""
OTHERS = """
[[questions]]
name = "style"
type = "choice"
text = "Which style?"
options = ["Photo", "Drawing"]
show_prompt = false

[[questions]]
name = "wrong"
type = "words"
text = "Which words are wrong?"

[[questions]]
name = "artifacts"
type = "marks"
text = "Any artifacts?"

[[questions]]
name = "why"
type = "text"
text = "Why?"
required = false
"""


def both(sc, pq):
    return {"answers": {"sc": sc, "pq": pq}, "rt_ms": 3000}


def careful(trial):
    return both(0 if trial["prompt"].startswith("decoy") else 1, 4)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        (TWO + 'type = "rateing"', "line 9, questions[2]: has the unknown type 'rateing'. Did"),
        (TWO + "points = [1, 2]", "line 9, questions[2]: has 2 points and 0 labels"),
        (TWO + 'lables = ["a", "b"]', "line 12, questions[2].lables: is not a setting. Did you"),
        (TWO + 'options = ["a"]', "line 12, questions[2].options: is not a setting. It belongs to"),
        (TWO.replace('"pq"', '"sc"'), "line 10, questions[2].name: an earlier question is named"),
        (TWO.replace('"pq"', '"P Q"'), "line 10, questions[2].name: must be up to 40 lower-case"),
        (TWO.replace('text = "Does the', '# "'), "line 2, questions[1].text: is required"),
        (TWO + "cannot_answer = 3", "line 12, questions[2].cannot_answer: must be true, false"),
        (TWO + '[[questions]]\ntype = "choice"\ntext = "?"', "line 12, questions[3]: needs a text"),
        ("questions = []", "line 1, questions: must have at least 1 item"),
        ("marks = true" + TWO, "line 1, marks: is for the unnamed rating"),
        (
            TWO + '[analysis]\nscores = { all = { mean = ["sc", "pc"] } }',
            "line 13, analysis.scores.all: 'pc' is no rating question",
        ),
        (
            TWO + '[analysis]\nscores = { all = { mean = ["sc", "pq"] } }',
            "analysis.scores.all: combines scales with different ends",
        ),
        (
            TWO + '[[qualification.trials]]\nimage = "a.png"\nprompt = "a"\nanswers = { sc = 2 }',
            "line 15, qualification.trials[1].answers.sc: 2 is not among its answers",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_wrong_question_is_named_with_its_line(toml, message):
    with pytest.raises(InputError) as refused:
        parse_config(toml.encode(), "study.toml")
    assert message in str(refused.value)


def test_settings_are_written_so_that_they_read_back():
    toml = TWO.replace("[0, 0.5, 1]", "[1, 3, 5]") + OTHERS
    toml += '[analysis]\nscores = { all = { minimum = ["sc", "pq"] } }\n[captions]\n"é t" = "x"\n'
    toml += '[[qualification.trials]]\nimage = "a.png"\nprompt = "a"\nanswers = { style = "Photo" }'
    config = parse_config(toml.encode(), "study.toml")
    assert parse_config(config_toml(config).encode(), "again.toml") == config


def test_stock_wording_about_the_match_goes_when_questions_are_listed():
    config = parse_config(f'language = "fr"{TWO}'.encode(), "study.toml")
    assert (config.practice, "correspond" in config.instructions) == ((), False)
    sc, pq = config.listed
    assert (sc.cannot_answer, pq.labels[0]) == ("Je ne peux pas répondre", "Pas du tout")


@pytest.mark.django_db
def test_each_question_has_its_scale_its_answer_and_its_row(tmp_path):
    make_study(tmp_path, toml=TWO, lists=1, items=2, checks=0)
    visitor = Visitor().arrive()
    sc, pq = visitor.trials[0]["questions"]
    assert [point["value"] for point in sc["scale"]] == [0, 0.5, 1]
    assert (pq["name"], len(pq["scale"]), pq["cannot_answer"]) == ("pq", 5, None)

    for wrong, detail in [
        ({"value": 1}, "'answers' must answer each of: sc, pq."),
        ({"answers": {"sc": 1}}, "'answers' must answer each of: sc, pq."),
        (both(4, 4), "sc: 'value' must be a point of the scale 0,0.5,1."),
        (both(None, 4), "sc: 'value' must be a point of the scale 0,0.5,1."),
        (both(1, {"cannot_answer": True}), "pq: 'cannot_answer' is not part of a rating."),
    ]:
        assert visitor.put(1, wrong) == (400, {"code": "invalid", "detail": detail})
    assert not Answer.objects.exists()

    assert visitor.put(1, both(0.5, 2))[0] == 201
    assert visitor.put(1, both({"value": 0.5}, 2.0))[0] == 200
    assert visitor.put(1, both(0.5, 3))[0] == 409
    assert visitor.put(2, both({"cannot_answer": True}, 5))[0] == 201
    assert [(r["question"], r["rating"], r["cannot_answer"]) for r in exported("ratings")] == [
        ("sc", "0.5", "false"),
        ("pq", "2", "false"),
        ("sc", "", "true"),
        ("pq", "5", "false"),
    ]


@pytest.mark.django_db
def test_one_listed_question_takes_either_form(tmp_path):
    toml = '[[questions]]\nname = "appeal"\ntext = "Do you like it?"\nshow_prompt = false'
    make_study(tmp_path, toml=toml, checks=0)
    visitor = Visitor().arrive()
    assert {trial["prompt"] for trial in visitor.trials} == {None}
    assert visitor.put(1, {"value": 4})[0] == 201
    assert visitor.put(1, {"answers": {"appeal": 4}})[0] == 200
    (row,) = exported("ratings")
    assert (row["rating"], "question" in row) == ("4", False)


@pytest.mark.django_db
def test_every_type_shares_the_screen_and_has_its_table(tmp_path):
    make_study(tmp_path, toml=TWO + OTHERS, lists=1, items=1, checks=0)
    visitor = Visitor().arrive()
    asked = {question["name"]: question for question in visitor.trials[0]["questions"]}
    assert list(asked) == ["style", "sc", "pq", "wrong", "artifacts", "why"]
    assert asked["wrong"]["words"] == ["item", "0.0"]
    answers = {"sc": 1, "pq": 3, "style": 1, "why": "=A1", "artifacts": [{"x": 0.25, "y": 1}]}
    assert visitor.put(1, {"answers": answers | {"wrong": [2]}})[0] == 400
    assert visitor.put(1, {"answers": answers | {"wrong": [1]}})[0] == 201

    def cells(table, *columns):
        return [tuple(row[name] for name in ("question", *columns)) for row in exported(table)]

    assert cells("choices", "sample_id", "chosen") == [("style", "S00", "Drawing")]
    assert cells("words", "word", "marked") == [
        ("wrong", "item", "false"),
        ("wrong", "0.0", "true"),
    ]
    assert cells("marks", "x", "y") == [("artifacts", "0.25", "1.0")]
    assert cells("texts", "text") == [("why", "'=A1")]


@pytest.mark.django_db
def test_a_check_tests_one_question_only(tmp_path):
    study = make_study(tmp_path, toml=TWO)
    Visitor().arrive().finish(careful)
    Visitor().arrive().finish(lambda trial: both(1, 1 + trial["position"] % 2))
    Visitor().arrive().finish(lambda trial: both({"cannot_answer": True}, 3))
    study.stimuli.filter(name="C0").update(labels={"check_question": "pq"})
    Visitor().arrive().finish(careful)
    assert list(Annotator.objects.order_by("id").values_list("flags", "excluded")) == [
        ([], False),
        (["failed check C0 (rated 1)", "failed check C1 (rated 1)"], True),
        (["the same rating (cannot answer, 3) throughout"], True),
        (["failed check C0 (rated 4)"], False),
    ]


@pytest.mark.django_db
def test_simulated_people_answer_every_question(tmp_path):
    make_study(tmp_path, toml=f"annotators_per_list = 3\n[lists]\ninstructed = 1{TWO}{OTHERS}")
    command("simulate", "--careless", 0, "--quitting", 0)
    people = len(exported("annotators"))
    assert len(exported("ratings")) == 2 * len(exported("choices")) == 2 * 6 * people
    assert {row["asked"] for row in exported("instructed")} == {"0"}
