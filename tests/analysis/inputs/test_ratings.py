import pandas as pd
import pytest

from analysis.findings.counts import find_counts
from analysis.inputs import Options, load_files
from annotation.errors import InputError
from tests.rated_pairs import write_pairs

HEADER = "annotator,sample_id,rating"


@pytest.fixture
def load(tmp_path):
    def load(*lines, dataset=None, metrics=(), **options):
        (tmp_path / "r.csv").write_text("\n".join(lines), encoding="utf-8")
        paths = [tmp_path / f"m{index}.csv" for index in range(len(metrics))]
        for path, text in zip(paths, metrics, strict=True):
            path.write_text(text)
        return load_files(tmp_path / "r.csv", None, dataset, paths, options=Options(**options))

    return load


def warned(data):
    return "\n".join(map(str, data.provenance.warnings))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, "a,s,3", "b,s,7", "c,s,7"], r"line 3, rating: 7 is not .* 1-5.*--scale.*1 later"),
        ([HEADER, "a,s,3.5"], "line 2, rating: 3.5 is not on the scale"),
        ([HEADER, "a,s,good"], "line 2, rating: 'good' is not a number"),
        ([HEADER, "a,s,3", "b,s,3", "a,s,4"], "line 4.*'a' already .* line 2.*--repeats first"),
        ([HEADER, ",s,3"], "line 2, annotator: is empty"),
        (["annotator,sample_id,answer", "a,s,3"], "no column 'rating'.*--column rating=NAME"),
        ([f"{HEADER},status", "a,s,3,MARRIED"], "line 2, status: 'married' is neither"),
        ([f"{HEADER},status", "a,s,3,"], "line 2, status: '' is neither"),
        ([f"{HEADER},excluded", "a,s,3,maybe"], "line 2, excluded: 'maybe' is neither"),
        ([f"{HEADER},hypothetical_score", "a,s,3,7"], "line 2, hypothetical_score: must be"),
        ([HEADER], "r.csv: holds no rating"),
        ([HEADER, "a,s,", "b,s,NA"], "r.csv: holds no rating"),
    ],
)
def test_a_mistake_names_its_row_and_the_way_out(load, lines, message):
    with pytest.raises(InputError, match=message):
        load(*lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": 0}, "--margin: must be greater than 0"),
        ({"margin": float("nan")}, "--margin: must be a finite"),
        ({"margin": 4}, "--margin: 4 spans the whole scale"),
        ({"min_ratings": 1}, "--min-ratings: must be greater than or equal to 2"),
        ({"seed": -1}, "--seed"),
        ({"scale": "5-1"}, "is not a scale"),
        ({"columns": {"rating": "ratin"}}, "--column rating: .* 'ratin'. Did you mean 'rating'"),
        ({"lower_is_better": ["fid"]}, "no metric 'fid'"),
    ],
)
def test_a_wrong_setting_names_its_flag(load, options, message):
    with pytest.raises(InputError, match=message):
        load(HEADER, "a,s,3", **options)


@pytest.mark.parametrize(("which", "rating"), [("first", 5), ("last", 4)])
def test_repeats_are_settled_and_an_empty_one_never_wins(load, which, rating):
    data = load(HEADER, "a,s,5", "a,s,4", "a,s,", repeats=which)
    assert data.ratings["rating"].tolist() == [rating]
    assert "1 repeated row left out" in warned(data)
    assert "line 4, rating: 1 row without a rating" in warned(data)
    assert find_counts(data).empty_ratings == 1


def test_ids_stay_text_and_other_scales_work(load):
    data = load("Annotator;Sample ID;Rating", "NA;007;0,5", "7;7;1", scale="0,0.5,1")
    assert data.ratings[["annotator", "sample_id", "rating"]].values.tolist() == [
        ["NA", "007", 0.5],
        ["7", "7", 1],
    ]


def test_columns_constant_per_stimulus_are_factors(load):
    data = load(
        f"{HEADER},model,dose,version,code,age,prompt_id",
        *("a,s,3,x,0,1.1,01,20,1", "b,s,4,x,0,1.1,01,30,1"),
        *("a,t,3,y,10,1.10,02,20,1", "b,t,4,y,10,1.10,02,30,1"),
    )
    assert data.stimuli[list(data.factors)].to_dict("list") == {
        "code": ["01", "02"],
        "dose": [0, 10],
        "model": ["x", "y"],
        "prompt_id": ["1", "1"],
        "version": ["1.1", "1.10"],
    }
    assert data.ratings["age"].tolist() == [20, 30, 20, 30]
    assert data.stimuli["cluster"].tolist() == ["1", "1"]


def test_columns_are_renamed_and_joined_in_every_table_that_has_them(load):
    data = load(
        *("Worker,item,T2I Model,score", "a,1,x,3", "a,1,y,4"),
        metrics=["item,t2i_model,metric,score\n1,y,clip,0.7\n1,x,clip,0.2"],
        columns={"annotator": "worker", "rating": "score", "sample_id": "item+T2I Model"},
    )
    assert data.human_scores["mean"].to_dict() == {"1_x": 3, "1_y": 4}
    assert data.factors == ("item", "t2i_model")
    assert data.metric_scores.set_index("sample_id")["score"].to_dict() == {"1_x": 0.2, "1_y": 0.7}


def test_status_columns_are_obeyed_even_against_the_rules(load):
    data = load(
        f"{HEADER},status,excluded,exclusion_reason,retired,simulated,attention_check",
        *("kept,s,5,Finished,false,,,,", "kept,c,5,finished,false,,,,true"),
        *("kept,old,5,finished,false,,true,true,", "quit,s,1,unfinished,false,,,,"),
        *("out,s,2,finished,true,a bot,,,", "out,c,1,finished,true,a bot,,,true"),
    )
    counts = find_counts(data)
    assert (counts.ratings, counts.annotators, counts.stimuli, counts.check_ratings) == (1, 1, 1, 1)
    assert (counts.unfinished_annotators, data.exclusion_reasons) == (1, {"out": "a bot"})
    assert (data.retired, data.simulated, data.factors) == ({"old"}, True, ())
    assert data.human_scores["mean"].to_dict() == {"c": 5, "s": 5}


def test_answers_whose_consent_was_withdrawn_are_never_put_back(load):
    data = load(
        f"{HEADER},excluded,exclusion_reason",
        *("kept,s,5,false,", "out,s,2,true,a bot"),
        "gone,s,1,true,consent withdrawn: returned on Prolific",
    )
    assert list(data.finished_ratings["annotator"]) == ["kept", "out"]
    assert set(data.exclusion_reasons) == {"out", "gone"}


def test_without_them_the_quality_rules_run(load):
    data = load(
        f"{HEADER},rt_ms,attention_check,control_type",
        *("good,s,5,3000,false,", "good,c,1,3000,true,absent"),
        *("hasty,s,4,300,false,", "hasty,c,1,300,true,absent"),
        *("bad,s,4,300,false,", "bad,c,3,300,true,absent"),
    )
    assert data.exclusion_reasons == {"bad": "failed check c (rated 3); 2 of 2 ratings under 1 s"}
    assert data.ratings["annotator"].tolist() == ["good", "hasty"]


def test_the_dataset_gives_the_labels_and_unknown_ids_are_reported(load, tmp_path):
    labels = {"Maker": "ours", "position": "left", "factors": {"added": 2}, "hypothetical_score": 4}
    dataset = write_pairs(tmp_path / "set", {}, S1=labels, S2={"mean_human_score": 1})
    data = load(
        f"{HEADER},maker,batch", "a,S1,7,theirs,b", "a,s9,1,,", dataset=dataset, scale="1-7"
    )
    assert data.stimuli.loc["S1", [*data.factors, "hypothetical_score"]].to_dict() == {
        "batch": "b",
        "factors.added": 2,
        "label_position": "left",
        "maker": "ours",
        "hypothetical_score": 5.5,
    }
    assert data.human_scores["n"].to_dict() == {"S1": 1, "S2": 0}
    assert "1 row left out, for 1 id that the dataset's study does not hold" in warned(data)
    with pytest.raises(InputError, match=r"line 2, sample_id: 'x' is not in the dataset.*'S1'"):
        load(HEADER, "a,x,3", dataset=dataset)


def test_a_prompt_that_varies_within_a_stimulus_is_a_warning(load):
    assert "'prompt' differs" in warned(load(f"{HEADER},prompt", "a,s,3,a cat", "b,s,3,a dog"))


def test_metric_files_add_up_and_may_not_contradict(load):
    lines = (HEADER, "a,s,3", "a,t,4")
    data = load(
        *lines, metrics=["sample_id,m\ns,1", "sample_id,m,fid\nt,2,9"], lower_is_better=["fid"]
    )
    assert (data.metric_scores["score"].tolist(), data.lower_is_better) == ([9, 1, 2], {"fid"})
    with pytest.raises(InputError, match=r"m1\.csv: scores 'm' otherwise"):
        load(*lines, metrics=["sample_id,m\ns,1", "sample_id,m\ns,2"])


def test_a_dataframe_is_checked_like_a_file():
    frame = pd.DataFrame({"Annotator": [1, 2, 3], "rating": pd.array([4, None, 9], "Int64")})
    frame = frame.set_axis(pd.Index(["s"] * 3, name="sample_id"))
    with pytest.raises(InputError, match="ratings, row 2, rating: 9 is not on the scale"):
        load_files(frame)
    assert load_files(frame[:2]).ratings["annotator"].tolist() == ["1"]


def test_marks_outside_the_image_are_refused():
    ratings = pd.DataFrame([("a", "s", 3)], columns=HEADER.split(","))
    with pytest.raises(InputError, match="marks, row 0, x: must be from 0 to 1"):
        load_files(ratings, marks=ratings.assign(x=512, y=0.5))
