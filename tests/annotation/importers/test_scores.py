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
