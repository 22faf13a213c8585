import pytest

from annotation.errors import InputError
from annotation.files.tables import parse_table
from annotation.importers.scores import SCORE_COLUMNS, Score, Target, read_scores

RATED, UNRATED = Target("007", "cat", "a cat"), Target(None, "dog", "a cat")


def scores(text):
    return read_scores(parse_table(text.encode(), "m.csv", SCORE_COLUMNS), [RATED, UNRATED])


@pytest.mark.parametrize(
    "text",
    [
        "sample_id,image_id,prompt,CLIP-B,maker\n007,,,0.5,x\n,dog,a cat,-1,y\n",
        "Image ID;Prompt;CLIP-B\ncat;a cat;0,5\ndog;a cat;-1\n",
        "image_id,prompt,metric,score\ncat,a cat,CLIP-B,0.5\ndog,a cat,CLIP-B,-1\n",
    ],
)
def test_wide_and_long_reach_members_without_a_sample_id(text):
    assert scores(text)[0] == [Score("CLIP-B", 0.5, *RATED), Score("CLIP-B", -1, *UNRATED)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample_id,a\n7,1\n", r"none of its ids \('7'\) belongs to a stimulus; one is '007'"),
        ("sample_id,a\n007,1\n007,2\n", "line 3, a: scores it again, unlike line 2"),
        ("sample_id,a\n007,1\n008,high\n", "line 3, a: 'high' is not a number"),
        ("sample_id,a\n007,1\n008,inf\n", "line 3, a: 'inf' is not a number"),
        ("sample_id,maker\n007,x\n", "has 0 metrics"),
        ('sample_id,a,b\n007,1,"1,234"\n', "line 2, b: .* may mean 1234 or 1.234"),
        ("item,a\n007,1\n", "has no column 'sample_id'.*--column sample_id=NAME"),
        ("sample_id,metric,value\n007,clip,1\n", "has no column 'score'"),
    ],
)
def test_a_broken_file_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        scores(text)


@pytest.mark.parametrize(
    "text",
    [
        "file_name,m\nout/owl.png,0.5\nout/fox.png,2\n",
        "sample_id,m\nowl.jpg,0.5\nfox.jpg,2\n",
        ",m\nowl,0.5\nfox,2\n",
        ",owl,fox\nm,0.5,2\n",
        "idx,sample_id,seed,m\n0,owl,42,0.5\n1,fox,7,2\n",
        '{"owl.png": 0.5, "fox.png": 2}',
        '{"owl": {"m": 0.5}, "fox": {"m": 2}}',
        '{"m": {"owl": 0.5, "fox": 2}}',
    ],
)
def test_stimuli_are_found_by_file_names_and_keys_and_bookkeeping_is_no_metric(text):
    targets = [Target(name, name, "a") for name in ("owl", "fox")]
    table = parse_table(text.encode(), "m.txt", SCORE_COLUMNS)
    found, warnings = read_scores(table, targets, {"owl": "owl.png", "fox": "fox.png"})
    assert [score[:3] for score in found] == [("m", 0.5, "owl"), ("m", 2, "fox")]
    assert len(warnings) == 2 * ("seed" in text)


def test_files_that_only_their_folders_tell_apart_are_not_one_stimulus():
    with pytest.raises(InputError, match="none of its ids"):
        scores("sample_id,m\nsd/007.png,1\nflux/007.png,1\n")
