"""Ratings in every shape that is read: each must come back as it was written."""

import csv
import io
import json
from itertools import product

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.inputs import Options, load_files
from annotation.config import parse_config
from annotation.errors import InputError

LABELS = ("Awful", "Poor", "So-so", "Good", "Superb")
CONFIG = parse_config(f"[scale]\nlabels = {json.dumps(LABELS)}".encode(), "study.toml")
PEOPLE = ["ana", "Björn", "007", "R_2x", "de la Cruz"]
STIMULI = ["owl", "café", "12b", "a, b", "red fox"]
QUESTION = "How good is it?"


def ratings_of(data):
    rows = data.ratings[["annotator", "sample_id", "rating"]].itertuples(index=False)
    return {(person, stimulus): rating for person, stimulus, rating in rows}


def saved(rows, way):
    if way == "xlsx":
        book, out = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            book.active.append(row)
        book.save(out)
        return out.getvalue()
    separator, encoding = way
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def names(cells):
    return [sorted({key[side] for key in cells}) for side in (0, 1)]


def long(cells):
    return [["rating", "Sample ID", "annotator"], *([r, s, p] for (p, s), r in cells.items())], {}


def by_annotator(cells, corner="sample_id"):
    people, stimuli = names(cells)
    rows = ([s, *(cells.get((p, s)) for p in people)] for s in stimuli)
    return [[corner, *people], *rows], {"wide": "annotators"}


def pivoted(cells):
    return by_annotator(cells, corner=None)


def by_stimulus(cells, header=lambda stimulus: stimulus):
    people, stimuli = names(cells)
    rows = ([p, 30 + n, *(cells.get((p, s)) for s in stimuli)] for n, p in enumerate(people))
    return [["Participant", "Age", *map(header, stimuli)], *rows], {"wide": "stimuli"}


def form_grid(cells):
    return by_stimulus(cells, lambda stimulus: f"{QUESTION} [{stimulus}]")


def qualtrics(cells):
    people, stimuli = names(cells)
    ids = ["StartDate", "Status", "Finished", "ResponseId", "Q1"]
    ids += [f"{n + 1}_Q4" for n in range(len(stimuli))]
    titles = ["Start Date", "Response Type", "Finished", "Response ID", "Do you agree?"]
    titles += [f"{stimulus} - {QUESTION}" for stimulus in stimuli]
    rows = [["2026-01-05", 0, 1, p, 1, *(cells.get((p, s)) for s in stimuli)] for p in people]
    rows += [["2026-01-04", 1, 1, "preview", 1, *[1] * len(stimuli)]]
    rows += [["2026-01-06", 0, 0, "stopped", 1, *[1] * len(stimuli)]]
    return [ids, titles, [json.dumps({"ImportId": n}) for n in ids], *rows], {"wide": "stimuli"}


def mturk(cells):
    header = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.img", "Answer.fit"]
    rows = [["H", "A", p, "Approved", s, rating] for (p, s), rating in cells.items()]
    return [header, ["H", "A", rows[0][2], "Rejected", rows[0][4], 1], *rows], {}


def jspsych(cells):
    rows = [["trial_type", "trial_index", "subject", "item", "response"]]
    for (person, stimulus), rating in cells.items():
        rows += [["html-button-response", 0, person, None, 0]]
        rows += [["survey-likert", 1, person, stimulus, json.dumps({"Q0": rating})]]
    return rows, {"columns": {"sample_id": "item"}}


def label_studio(cells):
    rows = ([1, p, s, 2.5, json.dumps([{"rating": r}])] for (p, s), r in cells.items())
    return [["annotation_id", "annotator", "image", "lead_time", "rating"], *rows], {}


SHAPES = (
    long,
    by_annotator,
    pivoted,
    by_stimulus,
    form_grid,
    qualtrics,
    mturk,
    jspsych,
    label_studio,
)
WAYS = ["xlsx", *product(",;\t", ("utf-8", "utf-8-sig", "utf-16", "cp1252"))]
SPELLINGS = (int, "{}.0".format, lambda n: LABELS[n - 1].upper(), lambda n: f"{n} - chosen")
CELLS = st.dictionaries(
    st.tuples(st.sampled_from(PEOPLE), st.sampled_from(STIMULI)), st.integers(1, 5), min_size=1
)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
@settings(max_examples=10, derandomize=True, deadline=None)
@given(cells=CELLS, way=st.sampled_from(WAYS), spell=st.sampled_from(SPELLINGS))
def test_a_random_table_reads_back(tmp_path_factory, shape, cells, way, spell):
    rows, options = shape({key: spell(rating) for key, rating in cells.items()})
    path = tmp_path_factory.mktemp("shape") / "answers.csv"
    path.write_bytes(saved(rows, way))
    assert ratings_of(load_files(path, config=CONFIG, options=Options(**options))) == cells


@pytest.mark.parametrize("suffix", ["json", "csv"])
@settings(max_examples=5, derandomize=True, deadline=None)
@given(cells=CELLS)
def test_a_random_folder_reads_back(tmp_path_factory, suffix, cells):
    folder = tmp_path_factory.mktemp("sessions")
    for number, person in enumerate(names(cells)[0]):
        own = [{"sample_id": s, "rating": r} for (p, s), r in cells.items() if p == person]
        if suffix == "json":
            (folder / f"{number}.json").write_text(
                json.dumps({"session_id": person, "trials": own})
            )
        else:
            pd.DataFrame(own).to_csv(folder / f"{person}.csv")
    assert ratings_of(load_files(folder)) == cells


@pytest.fixture
def load(tmp_path):
    def load(*lines, name="r.csv", **options):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return load_files(tmp_path / name, options=Options(**options))

    return load


def means(data):
    return data.human_scores["mean"].to_dict()


def warned(data):
    return "\n".join(map(str, data.provenance.warnings))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["4,2,3", "4,2,3", "1,,2"], {"1": 3, "2": 3, "3": 1.5}),
        ([",2,NaN", "4,2,3", "1,1,1"], {"1": 2, "2": 3, "3": 1}),
        (["owl,4,2", "fox,1,1"], {"owl": 3, "fox": 1}),
        (["clip,1,2,3", "1,4,2,3", "2,1,1,1"], {"1": 3, "2": 1}),
        ([",0,1,2", "0,4,2,3", "1,1,1,1"], {"0": 3, "1": 1}),
        (["0,1,2", "4,2,3", "1,1,1"], {"1": 3, "2": 1}),
        (["101,107,113", "4,2,3", "1,1,1"], {"1": 3, "2": 1}),
        (["take,a,b", "17,4,2", "23,1,1"], {"17": 3, "23": 1}),
        (
            ["Pilot", "", "item,a,b,Mean", "owl,4,2,3", "fox,1,1,1", "Mean,2.5,1.5,2"],
            {"owl": 3, "fox": 1},
        ),
    ],
)
def test_a_matrix_may_lack_its_names_or_number_them(load, lines, expected):
    assert means(load(*lines, wide="annotators")) == expected


def test_the_published_matrix_of_p910_is_its_long_table(public_data):
    wide = load_files(public_data / "p910/matrix.csv", options=Options(wide="annotators"))
    long = pd.read_csv(public_data / "p910/ratings.csv").groupby("sample_id")["rating"].mean()
    assert [means(wide)[str(n + 1)] for n in range(79)] == pytest.approx(long.tolist())


def test_a_form_that_repeats_its_question_has_a_stimulus_for_each_turn(load):
    lines = [f"Timestamp,{QUESTION},{QUESTION},{QUESTION},Comments", "9:00,5,,1,", "9:00,4,,2,ok"]
    with pytest.raises(InputError, match=r"is a wide table.* Give --wide stimuli"):
        load(*lines)
    data = load(*lines, wide="stimuli")
    assert means(data) == {"1": 4.5, "3": 1.5}
    assert data.provenance.understood[0].lines() == [
        "Ratings from r.csv (a column for each stimulus; not ratings: Timestamp, Comments):",
        "  annotator = the row's number; stimulus = the columns (1, 2, 3); "
        f"question = “{QUESTION}”; rating = the cells",
        "  4 rows used. Left out: 2 empty.",
    ]


def test_a_wide_table_keeps_its_labels_and_its_columns_can_be_chosen(load):
    lines = ["sample_id,model,steps,r1,r2", "owl,x,20,4,2", "fox,y,50,1,1"]
    with pytest.raises(InputError, match=r"line 2, steps: 20 is not on .*--column 'rating="):
        load(*lines, wide="annotators")
    data = load(*lines, wide="annotators", columns={"rating": "r*"})
    assert (means(data), data.factors) == ({"owl": 3, "fox": 1}, ("model", "steps"))


def test_a_pivoted_dataframe():
    frame = pd.DataFrame({"a": [4, 1], "b": [2, None]}, index=["owl", "fox"])
    assert means(load_files(frame, options=Options(wide="annotators"))) == {"owl": 3, "fox": 1}


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["item,a,b", "owl,4,2"], {}, "is a wide table.* Give --wide annotators"),
        (["4,4,2", "1,2,3"], {}, "is a wide table"),
        (["1,2,3,4", "4,2,3,1"], {"wide": "annotators"}, "line 1: may hold the columns' names"),
        (["sample_id,a", "owl,4"], {"wide": "stimuli"}, "seems to need --wide annotators"),
        (["item,a,b", "owl,meh,wow"], {"wide": "annotators"}, r"\[scale\] labels"),
        (["item,a,b", "owl,4,2", "fox,4,x"], {"wide": "annotators"}, "line 3, b: 'x' is not a"),
        (["item,a,a", "owl,4,2"], {"wide": "annotators"}, "'a' already answered 'owl'"),
        (
            ["Rater,Picture,Score", "a,owl,4"],
            {},
            "Perhaps: --column annotator=Rater --column sample_id=Picture --column rating=Score",
        ),
    ],
)
def test_what_cannot_be_told_gets_one_message_with_its_flag(load, lines, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(*lines, **options)
    assert len(refusal.value.problems) == 1


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["meh", "wow", "meh"], r"'meh' is not a number, nor a label.*--config.*2 later rows"),
        (["0", "4", "3"], "run from 0 to 4, which --scale 0-4 would take"),
        (["1.37", "4.2", "3"], "which --continuous would take"),
        (["1.5", "2", "1"], "which --scale=1,1.5,2 would take"),
        (['"{""a"": 1, ""b"": 2}"'] * 3, "several numbers.*--column rating=COLUMN.a"),
    ],
)
def test_ratings_that_are_not_the_scales_get_one_message(load, cells, message):
    with pytest.raises(InputError, match=message) as refusal:
        load("annotator,sample_id,rating", *(f"p{n},s,{cell}" for n, cell in enumerate(cells)))
    assert len(refusal.value.problems) == 1


def test_one_key_of_a_json_cell_can_be_named(load):
    lines = ["annotator,sample_id,answer", "a,s,\"{'fit': 0, 'looks': 2}\""]
    assert means(load(*lines, scale="0-4", columns={"rating": "answer.fit"})) == {"s": 0}


def test_a_slider_keeps_its_values_within_its_ends(load):
    lines = ["annotator,sample_id,rating", "a,s,1.25", "b,s,4.5"]
    assert means(load(*lines, continuous=True)) == {"s": 2.875}
    with pytest.raises(InputError, match=r"5\.5 is not on the scale"):
        load(*lines, "c,s,5.5", continuous=True)


@pytest.mark.parametrize(
    "words",
    [
        ("Approved", "Rejected"),
        ("AWAITING REVIEW", "TIMED-OUT"),
        ("TRUE", "FALSE"),
        (1, 0),
        (100, 40),
    ],
)
def test_a_named_status_is_obeyed_and_an_unnamed_one_warned_of(load, words):
    lines = ["annotator,sample_id,rating,Completed", f"a,s,5,{words[0]}", f"b,s,1,{words[1]}"]
    data = load(*lines, columns={"status": "Completed"})
    (understood,) = data.provenance.understood
    assert (means(data), understood.rows, understood.columns["status"]) == (
        {"s": 5},
        1,
        "Completed",
    )
    assert [each[:2] for each in understood.left_out] == [(1, "unfinished or rejected")]
    assert "line 3, Completed: " in warned(load(*lines))
    assert "--column status=Completed" in warned(load(*lines))


def test_jspsychs_screens_without_an_image_are_no_stimuli(load):
    data = load(
        "trial_type,trial_index,subject,stimulus,response",
        "html-button-response,0,a,<p>Do you consent?</p>,1",
        "html-button-response,1,a,<img alt='' src='img/owl.png'>,3",
    )
    assert means(data) == {"img/owl.png": 3}
    assert "numbers a question's options from 0" in warned(data)


@pytest.mark.parametrize("passed", [("true", "true"), ("true", "false")])
def test_a_column_that_says_who_passed_a_check_is_refused(load, passed):
    rows = [f"{p},{s},3,{flag}" for p, flag in zip("ab", passed, strict=True) for s in "st"]
    lines = ["annotator,sample_id,rating,attention_check", *rows]
    with pytest.raises(InputError, match=r"r\.csv, attention_check: makes attention checks of 2"):
        load(*lines)
    kept = load(*lines, columns={"status": "attention_check"}).ratings
    assert len(kept) == 2 * passed.count("true")


@pytest.mark.parametrize(
    ("odd", "factors", "words"),
    [
        ("Ours", ("model",), "line 6, model: is 'Ours', where .* have 'ours'. It was read as that"),
        ("", ("model",), "line 6, model: is empty, where"),
        ("oursx", (), "line 6, model: is 'oursx', .* no factor"),
    ],
)
def test_one_odd_cell_is_named(load, odd, factors, words):
    rows = ["a,s,1,ours", "a,t,1,base", "b,s,1,ours", "b,t,1,base", f"c,s,1,{odd}", "c,t,1,base"]
    data = load("annotator,sample_id,rating,model", *rows)
    assert data.factors == factors
    assert pd.Series([warned(data)]).str.contains(words).all()


def test_names_that_differ_only_in_case_are_named(load):
    data = load("annotator,sample_id,rating,model", "a,s,1,x", "A,t,1,X", "a,S,1,x")
    for place in ("line 3, annotator: 'A' and 'a'", "line 4, sample_id: 'S'", "line 3, model: 'X'"):
        assert place in warned(data)


def test_every_file_of_ratings_is_read_and_keeps_its_name(tmp_path):
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    paths[0].write_text("annotator,sample_id,rating,status\na,s,5,finished\nb,s,1,rejected")
    paths[1].write_text("rating;sample_id;annotator\n2;s;c")
    assert means(load_files(paths)) == {"s": 3.5}
    paths[1].write_text("rating,sample_id,annotator\n2,s,a")
    with pytest.raises(InputError, match=r"two\.csv, line 2.* already answered 's' at .*one\.csv"):
        load_files(paths)


def test_session_files_hold_rankings_and_marks_too(tmp_path):
    for person, order in (("a", ["x", "y"]), ("b", ["y", "x"])):
        trial = {"sample_id": "s", "rating": 4, "rt": 3000, "marks": [{"x": 0.5, "y": 0.25}]}
        ranking = {"set_id": "G", "shown": ["x", "y"], "order": order}
        session = {"session_id": person, "trials": [trial], "rankings": [ranking]}
        (tmp_path / f"{person}.json").write_text(json.dumps(session))
    data = load_files(tmp_path)
    assert data.rankings.query("rank == 1")["member"].tolist() == ["x", "y"]
    assert (data.ratings["rt_ms"].tolist(), data.marks["y"].tolist()) == ([3000] * 2, [0.25] * 2)


def test_label_studios_tasks(load):
    def annotation(person, rating):
        result = [{"from_name": "rating", "value": {"rating": rating}}]
        return {"id": person, "completed_by": person, "lead_time": 3, "result": result}

    tasks = [
        {
            "data": {"image": "/data/upload/3/0a1b2c3d-owl.png"},
            "annotations": [annotation(1, 5), annotation(2, 2)],
        }
    ]
    assert means(load(json.dumps(tasks), name="tasks.json")) == {"owl.png": 3.5}


def test_file_names_and_addresses_find_their_stimuli(tmp_path):
    for system in ("sd", "flux"):
        (tmp_path / "set" / system).mkdir(parents=True)
        (tmp_path / "set" / system / "1.png").touch()
    (tmp_path / "set/metadata.csv").write_text("file_name,prompt\nsd/1.png,a\nflux/1.png,a")
    named = ["https://example.org/run/sd/1.png?v=2", "C:\\out\\flux\\1.png", "1.png"]
    frame = pd.DataFrame({"annotator": "a", "sample_id": named, "rating": [1, 2, 3]})
    data = load_files(frame, dataset=tmp_path / "set")
    assert means(data) == {"sd_1": 1, "flux_1": 2}
    assert "such as '1.png'" in warned(data)


def test_a_forms_other_questions_are_no_stimuli(load):
    header = f"Timestamp,Do you paint often?,{QUESTION} [owl],{QUESTION} [fox]"
    assert means(load(header, "9:00,2,5,1", wide="stimuli")) == {"owl": 5, "fox": 1}


def test_a_column_that_says_who_is_retired_is_refused(load):
    with pytest.raises(InputError, match="retired: retires every stimulus"):
        load("annotator,sample_id,rating,retired", "a,s,3,yes", "b,s,4,no")


def test_a_folders_file_of_several_people_is_not_taken_for_one(tmp_path):
    (tmp_path / "monday.csv").write_text("rater,sample_id,rating\na,s,1\nb,t,2")
    with pytest.raises(InputError, match="Perhaps: --column annotator=rater"):
        load_files(tmp_path)


def test_a_form_with_two_questions_under_each_image(load):
    data = load("Timestamp" + ",Is it sharp?,Is it right?" * 2, "9:00,1,2,3,4", wide="stimuli")
    found = [means(data.for_question(name)) for name in data.questions]
    assert sorted(found, key=str) == [{"1": 1, "2": 3}, {"1": 2, "2": 4}]


def test_two_files_may_share_their_people_but_not_an_id_for_two_prompts():
    first = pd.DataFrame({"annotator": ["a"], "sample_id": "s", "rating": 1, "prompt": "an owl"})
    waves = [first, first.assign(sample_id="t")]
    (understood,) = load_files(waves).provenance.understood
    assert "1 name in several, taken for the same people" in understood.shape
    apart = load_files(waves, options=Options(separate_annotators=True))
    assert apart.ratings["annotator"].tolist() == ["1:a", "2:a"]
    with pytest.raises(InputError, match="'s' has the prompt 'an owl' in ratings, and another"):
        load_files([first, first.assign(annotator="b", prompt="a fox")])
