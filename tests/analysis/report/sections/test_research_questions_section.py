"""The sections on groups, hypotheses, questions and regions, on whole and on odd studies."""

import json
from dataclasses import replace

import pytest

from analysis.figures.style import house_style
from analysis.report.blocks import FigureBlock, TableBlock
from analysis.report.sections import groups, hypotheses, regions, research_questions
from analysis.stats.estimate import Estimate
from annotation.files.fileset import open_files
from annotation.importers.read import read_dataset
from tests.answers import study_data
from tests.published_shape import write_published_shape
from tests.simulated_study import simulated_study

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = write_published_shape(tmp_path_factory.mktemp("published"))
    return simulated_study(read_dataset(open_files(folder)), metrics=0, marks=True)


def results_of(data):
    """As strict JSON, after drawing every figure and reading every table's cells."""
    results = {}
    for module in (groups, hypotheses, research_questions, regions):
        section = module.section(data)
        assert section.skipped or section.blocks
        results |= section.results
        for block in section.blocks:
            if isinstance(block, FigureBlock):
                with house_style():
                    assert block.draw().axes
            if isinstance(block, TableBlock):
                cells = [row[name] for row in block.rows for name in block.columns]
                json.dumps(cells, default=Estimate.as_json, allow_nan=False)
    return json.loads(json.dumps(results, default=Estimate.as_json, allow_nan=False))


def test_the_planted_effects_come_back(published):
    results = results_of(published)
    assert {group["tau"] for group in results["groups"].values()} == {1}
    assert results["hypotheses"]["n"] == 159
    assert results["hypotheses"]["mae"]["value"] < 0.25
    assert len(results["stimuli"]) == 179
    headlines = {
        name: next(iter(answer["effects"].values()))["these_stimuli"]["value"]
        for name, answer in results["questions"].items()
    }
    planted = {"omission": -2, "dose": -1, "background": -1, "partial_or_wrong": -2}
    planted |= {
        "specificity": 0,
        "exhaustivity": -4,
        "prompt_type": 1,
        "animacy": 0,
        "negation": -2,
    }
    assert headlines == pytest.approx(planted, abs=0.6)


def only(data, keep):
    tables = ("finished_ratings", "finished_rankings", "marks")
    return replace(data, **{name: keep(getattr(data, name)) for name in tables})


def test_all_ratings_equal(published):
    results = results_of(
        replace(published, finished_ratings=published.finished_ratings.assign(rating=5.0))
    )
    assert results["hypotheses"]["spearman"]["value"] is None
    assert (
        results["questions"]["omission"]["effects"]["image_vs_prompt"]["these_stimuli"]["low"] < 0
    )


def test_one_annotator(published):
    one = only(published, lambda rows: rows[rows["annotator"] == "sim0000"])
    results = results_of(replace(one, plan=one.plan.model_copy(update={"min_rankings": 1})))
    assert {group["n"] for group in results["groups"].values()} == {0, 1}


def test_no_answers(published):
    results = results_of(only(published, lambda rows: rows[:0]))
    assert {group["ranking_human"] for group in results["groups"].values()} == {None}
    assert results["hypotheses"]["mae"]["value"] is None


def test_one_stimulus_on_a_two_point_scale():
    assert (
        results_of(study_data({"a": [0, 1, 1, 1]}, scale="0,1"))["stimuli"]["a"]["mean"]["value"]
        == 0.75
    )


def test_rankings_alone():
    assert results_of(study_data(rankings={"g": ["ab"] * 5}))["groups"]["g"]["ranking_human"] == [
        "a",
        "b",
    ]
