import pandas as pd
import pytest

from analysis.findings.counts import find_counts
from analysis.inputs import Options, load_files
from annotation.errors import InputError
from tests.studies import write_folder

WHOLE = ["a,G,x,1", "a,G,y,2", "a,G,z,3"]
AGAIN = ["c,G,x,1", "c,G,y,2", "c,G,z,3"]


@pytest.fixture
def load(tmp_path):
    def load(*lines, **others):
        (tmp_path / "k.csv").write_text("\n".join(["annotator,group_id,member,rank", *lines]))
        return load_files(rankings=tmp_path / "k.csv", **others)

    return load


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["b,G,x,1", "b,G,y,1", "b,G,z,4"], r"line 7, rank: .* by 'b' has the ranks \(1, 1, 4\)"),
        (["b,G,x,1", "b,G,y,2", "b,G,z,4"], r"line 7, rank: .* ranks \(1, 2, 4\). .* 1 to 3 once"),
        (["b,G,x,0", "b,G,y,1", "b,G,z,2"], r"line 5, rank: .* ranks \(0, 1, 2\)"),
        (["b,G,x,1", "b,G,y,2"], "line 5, rank: the ranking of G by 'b' leaves out 'z'"),
        (["b,G,x,1", "b,G,y,2", "b,G,z,"], "line 7, rank: .* leaves out 'z'"),
        (["b,G,x,1", "b,G,y,2", "b,G,Z,3", *AGAIN], "line 7, member: 'Z' is not .* mean 'z'"),
        (["b,H,x,1"], "line 5, rank: .* has one member"),
        (["a,G,x,2"], "line 5, member: 'a' already answered 'G / x' at line 2.*--repeats"),
    ],
)
def test_a_ranking_is_whole_with_no_gap(load, lines, message):
    with pytest.raises(InputError, match=message):
        load(*WHOLE, *lines)


@pytest.mark.parametrize("ranks", [(1, 1, 3), (1, 1, 2), (1.5, 1.5, 3), (2, 2, 3)])
def test_a_tie_may_be_written_in_any_usual_way(load, ranks):
    data = load(
        *WHOLE, *(f"b,G,{member},{rank}" for member, rank in zip("xyz", ranks, strict=True))
    )
    assert data.rankings["rank"].tolist() == [1, 2, 3, 1, 1, 3]
    assert find_counts(data).rankings == 2


def test_a_second_go_and_an_unanswered_ranking(load):
    again = ["a,G,z,1", "a,G,y,2", "a,G,x,3", "b,G,x,", "b,G,y,", "b,G,z,"]
    data = load(*WHOLE, *again, options=Options(repeats="last"))
    assert data.rankings["member"].tolist() == ["z", "y", "x"]
    assert len(data.provenance.warnings) == 2


def test_the_ratings_say_who_is_excluded_or_unfinished(load):
    rows = [("a", "finished", True), ("b", "unfinished", False), ("c", "finished", False)]
    ratings = pd.DataFrame(rows, columns=["annotator", "status", "excluded"])
    lines = [line.replace("a", name) for name in "abcd" for line in WHOLE]
    data = load(*lines, ratings=ratings.assign(sample_id="s", rating=3))
    assert set(data.rankings["annotator"]) == {"c", "d"}
    assert set(data.finished_rankings["annotator"]) == {"a", "c", "d"}


def test_a_plain_folders_study_file_gives_its_groups(load, tmp_path):
    folder = write_folder(tmp_path / "set", toml='rank_by = "prompt"')
    ratings = pd.DataFrame({"annotator": ["a"], "sample_id": "S00", "rating": 3})
    (group,) = load_files(ratings, dataset=folder).groups
    lines = [f"a,{group.group_id},S0{index},{index + 1}" for index in range(3)]
    data = load(*lines, *WHOLE, dataset=folder)
    assert data.rankings["member"].tolist() == ["S00", "S01", "S02"]
    assert "3 rows left out" in str(data.provenance.warnings[-1])
    with pytest.raises(InputError, match="line 4, member: 'S09' is not a member"):
        load(*lines[:2], lines[2].replace("S02", "S09"), dataset=folder)
    with pytest.raises(InputError, match="line 2, group_id: 'G' is not a group of the dataset"):
        load(*WHOLE, dataset=folder)
