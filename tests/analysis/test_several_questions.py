"""Several questions about each stimulus, from files to results."""

import json
from math import sqrt

import pandas as pd
import pytest

import studyapp
from analysis.inputs import Options, load_files
from annotation.errors import InputError
from tests.studies import command

STUDY = """
[[questions]]
name = "sc"
text = "Does it follow the instruction?"
labels = ["No", "Partly", "Yes"]
points = [0, 0.5, 1]
cannot_answer = "No idea"

[[questions]]
name = "pq"
text = "Does it look real?"
labels = ["Bad", "Partly", "Good"]
points = [0, 0.5, 1]

[analysis]
scores = { overall = { geometric_mean = ["sc", "pq"] } }
"""
APPEAL = """
[[questions]]
name = "appeal"
text = "Do you like it?"
show_prompt = false
"""


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_imagenhub_gives_its_published_figures_from_one_command(public_data, tmp_path):
    ratings, study = public_data / "imagenhub" / "editing.csv", written(tmp_path, "s.toml", STUDY)
    command("analyze", "--ratings", ratings, "--config", study, "--out", tmp_path, "--no-figures")
    results = json.loads((tmp_path / "results.json").read_bytes())
    alphas = {n: own["agreement"]["alpha"]["ordinal"] for n, own in results["by_question"].items()}
    assert [round(alphas[name]["value"], 4) for name in ("sc", "pq")] == [0.7156, 0.6572]
    assert results["agreement"] == results["by_question"]["sc"]["agreement"]
    boards = results["leaderboard"]["ratings"]
    means = [round(boards[name]["systems"]["MagicBrush"]["mean"]["value"], 4) for name in alphas]
    assert means == [0.5112, 0.6480, 0.4665]
    # Three raters are taken as given, so this is nearly the t interval over the prompts' means.
    by_prompt = pd.read_csv(ratings).query("question == 'sc'").groupby("prompt_id")["rating"].mean()
    mean, reach = results["overview"]["questions"]["sc"]["mean"], 1.973 * by_prompt.sem()
    ends = by_prompt.mean() - reach, by_prompt.mean() + reach
    assert (mean["low"], mean["high"]) == pytest.approx(ends, abs=0.01)


def test_a_question_is_chosen_by_name_in_python(public_data):
    ratings = pd.read_csv(public_data / "imagenhub" / "editing.csv").query("model == 'MagicBrush'")
    assert round(studyapp.alpha(ratings, scale="0,0.5,1").value, 4) == 0.6619
    assert round(studyapp.alpha(ratings, scale="0,0.5,1", question="pq").value, 4) == 0.4703
    with pytest.raises(InputError, match=r"No question is named 'overall'\. They are sc, pq"):
        studyapp.alpha(ratings, scale="0,0.5,1", question="overall")


@pytest.mark.parametrize(
    "text",
    [
        "annotator,sample_id,SC,pq,appeal\na,x,Yes,Partly,5\nb,x,No idea,Good,2\nc,x,0.5,1,\n",
        "annotator,sample_id,question,rating,cannot_answer\n"
        "a,x,pq,0.5,\na,x,sc,1,\na,x,appeal,5,\nb,x,sc,,true\nb,x,Does it look real?,1,\n"
        "b,x,appeal,2,\nc,x,sc,0.5,\nc,x,pq,1,\n",
    ],
)
def test_each_question_has_its_own_scale_and_cannot_answer_is_no_rating(tmp_path, text):
    study = written(tmp_path, "s.toml", STUDY.replace("[analysis]", f"{APPEAL}[analysis]"))
    data = load_files(written(tmp_path, "r.csv", text), config=study)
    given = {name: data.for_question(name).ratings["rating"].tolist() for name in data.questions}
    assert list(given) == ["sc", "pq", "appeal", "overall"]
    assert given.pop("overall") == pytest.approx([sqrt(0.5), sqrt(0.5)])
    assert given == {"sc": [1, 0.5], "pq": [0.5, 1, 1], "appeal": [5, 2]}
    assert data.questions["sc"].unable["annotator"].tolist() == ["b"]
    assert (data.margin, data.for_question("appeal").margin) == (0.125, 0.5)


def test_a_question_column_that_is_constant_on_each_stimulus_stays_a_label():
    rows = {"annotator": [*"abab"], "sample_id": [*"xxyy"], "question": [*"ppqq"], "rating": 3}
    data = load_files(pd.DataFrame(rows))
    assert (list(data.questions), data.factors) == (["rating"], ("question",))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,x,qp,1", "line 3, question: 'qp' is no rating question"),
        ("a,x,,1", "line 3, question: is empty"),
        ("a,x,pq,Yes", "line 3, rating: 'Yes' is not a number, nor a label"),
        ("a,x,pq,4", "line 3, rating: 4 is not on the scale 0,0.5,1"),
        ("a,x,pq,1\na,x,pq,0", "line 4, sample_id: 'a' already answered 'pq / x' at line 3"),
    ],
)
def test_a_wrong_row_is_named_with_its_line(tmp_path, row, message):
    ratings = written(tmp_path, "r.csv", f"annotator,sample_id,question,rating\na,x,sc,1\n{row}\n")
    with pytest.raises(InputError, match=message):
        load_files(ratings, config=written(tmp_path, "s.toml", STUDY))


def test_a_check_is_failed_only_on_the_question_that_it_tests():
    answers = {"fair": {"sc": 0, "pq": 1}, "careless": {"sc": 1, "pq": 0}}
    rows = [
        {"annotator": name, "sample_id": sample, "question": question}
        | {"rating": rating if sample != "item" else 0.5, "attention_check": sample != "item"}
        for name, own in answers.items()
        for sample in ("item", "c1", "c2")
        for question, rating in own.items()
    ]
    for extra, out in (({}, "careless"), ({"check_question": "pq"}, "fair")):
        data = load_files(pd.DataFrame(rows).assign(**extra), options=Options(scale="0,0.5,1"))
        assert data.exclusion_reasons == {
            out: "failed check c1 (rated 1); failed check c2 (rated 1)"
        }


def test_an_unfinished_later_list_neither_counts_nor_makes_its_rater_unfinished():
    rows = {"annotator": [*"aab"], "sample_id": [*"xyx"], "rating": [1, 2, 3]}
    data = load_files(pd.DataFrame(rows).assign(status=["finished", "unfinished", "unfinished"]))
    assert (data.ratings["rating"].tolist(), data.provenance.unfinished) == ([1], 1)
