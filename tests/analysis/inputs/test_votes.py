import pandas as pd
import pytest

from analysis.inputs import Options, load_files
from annotation.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(*lines, header="model_a,model_b,winner", **others):
        (tmp_path / "v.csv").write_text("\n".join([header, *lines]))
        return load_files(votes=tmp_path / "v.csv", **others)

    return load


def records(data, *columns):
    return sorted(data.votes[list(columns)].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("words", "score", "both_bad"),
    [
        (["model_a", "A", "Left", "Model A", "x"], 1, False),
        (["model_b", "b", "right", "rightvote", " y "], 0, False),
        (["tie", "Draw"], 0.5, False),
        (["both_bad", "tie (bothbad)"], 0.5, True),
    ],
)
def test_a_winner_is_a_side_a_tie_or_a_name(load, words, score, both_bad):
    data = load(*(f"x,y,{word}" for word in words))
    assert records(data, "score", "both_bad", "question") == [
        (score, both_bad, "preference")
    ] * len(words)


def test_systems_named_like_sides_are_read_the_way_that_fits_every_row(load):
    assert records(load("B,A,A", "C,A,C"), "model_a", "score") == [("B", 0), ("C", 1)]
    assert records(load("B,A,A", "C,A,B"), "model_a", "score") == [("B", 1), ("C", 0)]
    with pytest.raises(InputError, match="line 2, winner: 'A' may be a side or the system"):
        load("B,A,A", "A,B,A")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["x,y,tei", "x,y,tei"], r"line 3, winner: 'tei' is not model_a.*mean 'tie'\? \(1 later"),
        (["x,z,y"], r"line 3, winner: 'y' is not .* this row's systems \(x and z\)"),
        (["x,y,1"], "line 3, winner: '1' is not model_a"),
        ([",y,tie"], "line 3, model_a: is empty"),
        ([f"x,image{n},tie" for n in range(500)], "names 502 systems, and the limit is 500"),
    ],
)
def test_a_faulty_vote_is_named(load, lines, message):
    with pytest.raises(InputError, match=message):
        load("x,y,tie", *lines)


def test_what_is_left_out_or_doubtful_is_said(load):
    data = load("x,y,tie", "x,y,", "x,x,model_a", "X,y,tie")
    assert len(data.votes) == 2
    notes = " ".join(map(str, data.provenance.warnings))
    assert "line 3, winner: 1 row without a winner" in notes
    assert "line 4, model_b: 1 row of a system against itself" in notes
    assert "'X' and 'x' count as two systems" in notes
    with pytest.raises(InputError, match="holds no vote"):
        load("x,y,")


def test_prompts_in_the_question_column_are_refused_with_the_way_out(load):
    lines, header = [f"x,y,A,q{n}" for n in range(30)], "model_a,model_b,winner,question"
    with pytest.raises(InputError, match="--column prompt=question"):
        load(*lines, header=header)
    data = load(*lines, header=header, options=Options(columns={"prompt": "question"}))
    assert data.votes["prompt"].nunique() == 30


def test_only_included_votes_that_are_no_checks_count(load):
    header = "Judge,model_a,model_b,winner,status,excluded,attention_check,exclusion_reason"
    lines = ["007,x,y,A,finished,false,false,", "007,,,B,finished,false,true,"]
    lines += ["bob,x,y,B,finished,true,false,fast", "cat,x,y,B,unfinished,false,false,"]
    data = load(*lines, header=header)
    assert records(data, "annotator", "score") == [("007", 1)]
    assert (data.exclusion_reasons, data.provenance.unfinished) == ({"bob": "fast"}, 1)


def test_a_frame_reads_like_its_file(load):
    frame = pd.DataFrame(
        {"model_a": [1, 2, 1], "model_b": [2, 1, 2], "winner": [2, 2, "tie"]}
        | {"prompt_id": [7, None, 8], "tags": [["a", "b"], ["a"], ["b"]]},
        index=[5, 5, 9],
    )
    from_file = load("1,2,2,7,a;b", "2,1,2,,a", "1,2,tie,8,b", header=",".join(frame))
    pd.testing.assert_frame_equal(load_files(votes=frame).votes, from_file.votes)
    assert records(from_file, "model_a", "score") == [("1", 0), ("1", 0.5), ("2", 1)]
