"""Tables that look sound, and would give a wrong number without a word."""

import numpy as np
import pandas as pd
import pytest

from analysis.inputs import Options, load_files, screening
from annotation.config import parse_config
from annotation.errors import InputError

LONG = "annotator,sample_id,rating"


@pytest.fixture
def load(tmp_path):
    def loaded(text, **options):
        (tmp_path / "r.csv").write_text(text)
        return load_files(tmp_path / "r.csv", options=Options(**options))

    return loaded


def means(data):
    return data.ratings.groupby("sample_id")["rating"].mean().to_dict()


def warnings(data):
    return " ".join(map(str, data.provenance.warnings))


@pytest.mark.parametrize(
    ("text", "wide"),
    [
        ("No.,image,r1,r2\n1,owl,5,4\n2,fox,1,2", "annotators"),
        ('"","image","r1","r2"\n"1","owl",5,4\n"2","fox",1,2', "annotators"),
        (",image,r1,r2\n0,owl,5,4\n1,fox,1,2", "annotators"),
        ("ID,participant,owl,fox\n1,a,5,1\n2,b,4,2", "stimuli"),
        ("id,lastpage,owl,fox\n1,2,5,1\n2,2,4,2", "stimuli"),
        ("item,ana,bo,Mean score,rating_sd\nowl,5,4,4,1\nfox,1,2,2,1", "annotators"),
        ("item,ana,bo\nowl,5,4\nfox,1,2\nAverage rating,3,3", "annotators"),
        ("Bild;ana;bo;Mittelwert\nowl;5;4;4\nfox;1;2;2\nMittelwert;3;3;3", "annotators"),
    ],
)
def test_row_numbers_and_summaries_are_no_ratings(load, text, wide):
    data = load(text, wide=wide)
    assert (means(data), warnings(data)) == ({"owl": 4.5, "fox": 1.5}, "")


@pytest.mark.parametrize(
    ("header", "odd"),
    [("owl,fox,elk,years_of_experience", "years_of_experience"), ("q1,q2,q3,mood", "mood")],
)
def test_a_covariate_on_the_scale_is_named_and_warned_of(load, header, odd):
    text = f"participant,{header}\na,5,1,2,3\nb,4,2,2,1"
    data = load(text, wide="stimuli")
    assert f"'{odd}' may be about something else" in warnings(data)
    assert odd in data.provenance.understood[0].columns["sample_id"]
    chosen = load(text, wide="stimuli", columns={"rating": "+".join(header.split(",")[:3])})
    assert (len(means(chosen)), warnings(chosen)) == (3, "")


def test_a_long_table_with_two_columns_of_numbers_is_not_called_wide(load):
    with pytest.raises(InputError, match=r"Perhaps: .*rating=score"):
        load("rater,image,score,certainty\na,x,4,3\na,y,2,5\nb,x,5,1")


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("review", "Approved", "Rejected"),
        ("state", "complete", "incomplete"),
        ("is_valid", "True", "False"),
        ("passed_attention_check", "1", "0"),
    ],
)
def test_rejected_work_is_warned_of_under_any_header(load, column, good, bad):
    text = f"{LONG},{column}\na,x,4,{good}\nb,x,1,{bad}"
    assert f"--column status={column}" in warnings(load(text))
    assert means(load(text, columns={"status": column})) == {"x": 4}


def test_ids_that_several_systems_share_are_warned_of(load):
    rows = (f"{who},{item},3,{model}" for who, model in ("ax", "by") for item in ("p", "q", "r"))
    text = "\n".join([f"{LONG},model", *rows])
    assert "--column sample_id=sample_id+model" in warnings(load(text))
    apart = load(text, columns={"sample_id": "sample_id+model"})
    assert (len(means(apart)), warnings(apart)) == (6, "")


def test_percentages_are_points_of_a_scale_to_100(load):
    text = f"{LONG}\na,x,50%\nb,x,75 %"
    assert means(load(text, scale="0-100", continuous=True)) == {"x": 62.5}
    assert means(load(text, scale="0-1", continuous=True)) == {"x": 0.625}


def test_a_code_for_no_opinion_is_no_rating_unless_it_is_on_the_scale(load):
    data = load(f"{LONG}\na,x,5\nb,x,6 - Don't know\nc,x,0 (N/A)\nd,x,3 - Don't know")
    assert means(data) == {"x": 4}
    assert "2 rows without a rating" in warnings(data)


def test_another_number_in_json_does_not_stand_in_for_a_skipped_rating(load):
    text = f"{LONG}\na,x,\"{{'Q0': None, 'Q1': 3}}\"\nb,x,\"{{'Q0': 4, 'Q1': None}}\""
    with pytest.raises(InputError, match="under 'Q0' in some rows and under 'Q1'"):
        load(text)
    assert means(load(f"{LONG}\na,x,\"{{'x': 3}}\"\na,y,\"{{'y': 4}}\"")) == {"x": 3, "y": 4}


@pytest.mark.parametrize("rules", ["", "flags_to_exclude = 1", "exclude_same_rating = true"])
def test_screening_only_suspects_excludes_the_same_people(rules, monkeypatch):
    rng, people = np.random.default_rng(0), np.arange(120).repeat(6)
    checks = np.tile([True, True, False, False, False, False], 120)
    ratings = np.where(checks & (rng.random(720) < 0.8), 1, rng.integers(1, 6, 720))
    frame = pd.DataFrame(
        {
            "annotator": people,
            "sample_id": np.tile(np.arange(6), 120),
            "rating": np.where(people % 20 == 0, 1, ratings),
            "attention_check": checks,
            "hypothetical_score": np.where(checks, 1, 4),
            "rt_ms": np.where((people % 7 == 1) & (rng.random(720) < 0.5), 300, 3000),
        }
    )
    config = parse_config(f"[quality]\n{rules}".encode(), "study.toml")
    reasons = load_files(frame, config=config).exclusion_reasons
    monkeypatch.setattr(screening, "_suspects", lambda ratings, *_: set(ratings["annotator"]))
    assert reasons == load_files(frame, config=config).exclusion_reasons
    assert 0 < len(reasons) < 120
