from dataclasses import replace

import pandas as pd
import pytest

from analysis.findings.groups import find_groups, human_rankings
from analysis.inputs import load_files
from analysis.report.blocks import Caution, Gallery
from analysis.report.sections.groups import section
from analysis.stats.plackett_luce import fit_worths
from annotation.design.model import Group, GroupMember
from tests.answers import stimulus, study_data


def group(group_id, expected):
    members = tuple(GroupMember(name, name, "a cat", name) for name in sorted(expected))
    return Group(group_id, "image", members, tuple(expected))


def test_salad_gives_the_published_worths(public_data):
    salad = section(load_files(rankings=public_data / "salad/rankings.csv")).results["groups"][
        "salad"
    ]
    worths = {name: estimate.value for name, estimate in salad["log_worth"].items()}
    assert salad["ranking_human"] == ["B", "C", "D", "A"]
    assert (salad["n"], salad["tau"], salad["penalty"]) == (32, None, 0)
    assert sum(worths.values()) == pytest.approx(0)
    gaps = [worths[name] - worths["A"] for name in "BCD"]
    assert gaps == pytest.approx([2.7299, 1.5615, 1.0268], abs=1e-4)
    assert salad["contrasts"][-1]["se"] == pytest.approx(0.3771, abs=1e-4)
    assert salad["kendall_w"].value == pytest.approx(0.4281, abs=1e-4)


def test_salad_gives_the_published_standard_errors(public_data):
    table = pd.read_csv(public_data / "salad/rankings.csv")
    fit = fit_worths(table.pivot(index="annotator", columns="member", values="rank").to_numpy())
    errors = [fit.difference_se(member, 0) for member in (1, 2, 3)]
    assert errors == pytest.approx([0.4481, 0.3965, 0.3771], abs=1e-4)


def test_ties_go_to_first_places_then_to_the_name():
    orders = {"firsts": ["zab", "baz"], "names": ["bac", "abc"], "few": ["ab"]}
    assert human_rankings(study_data(rankings=orders, min_rankings=2)) == {
        "firsts": ("b", "z", "a"),
        "names": ("a", "b", "c"),
        "few": None,
    }


def test_excluded_annotators_do_not_count():
    data = study_data(rankings={"g": ["ab"] * 5 + ["ba"] * 6})
    rankings = data.finished_rankings
    gone = rankings["annotator"].isin(["a9", "a10"])
    assert human_rankings(data) == {"g": ("b", "a")}
    assert human_rankings(replace(data, finished_rankings=rankings.assign(excluded=gone))) == {
        "g": ("a", "b")
    }


def test_a_retired_group_says_so():
    data = study_data({"a": [3]}, stimuli=map(stimulus, "ab"), groups=[group("g", "ab")])
    found = find_groups(replace(data, retired=frozenset({"g"}))).by_id["g"]
    assert (found.ranking_human, found.reason) == (None, "it was retired")


def test_ten_identical_rankings_give_finite_worths_and_state_the_penalty():
    found = section(study_data(rankings={"g": ["cab"] * 10}))
    results = found.results["groups"]["g"]
    worths = [results["log_worth"][name].value for name in "cab"]
    assert results["ranking_human"] == ["c", "a", "b"]
    assert 10 > worths[0] > worths[1] > worths[2] > -10
    assert [step["distinguishable"] for step in results["contrasts"]] == [True, True]
    assert any("penalty of 0.05" in b.text for b in found.blocks if isinstance(b, Caution))
    assert "penalty of 0.05" in found.methods[0]


def test_against_the_hypothesis_and_the_ratings():
    data = study_data(
        ratings={"a": [4] * 10, "b": [5] * 10, "c": [2] * 10, "d": [5] * 9},
        rankings={"g": ["abcd"] * 11 + ["bacd"] * 9},
        stimuli=map(stimulus, "abcd"),
        groups=[group("g", "badc"), group("unranked", "ab")],
        files={f"images/{name}.png": b"" for name in "abcd"},
    )
    found = find_groups(data)
    ranked = found.by_id["g"]
    assert ranked.tau.value == pytest.approx((4 - 2) / 6)
    assert [step.distinguishable for step in ranked.contrasts] == [False, True, True]
    assert (found.rated_pairs, found.rating_agreement.value) == (3, pytest.approx(2 / 3))
    assert found.by_id["unranked"].reason == "0 rankings, and min_rankings is 5"
    (gallery,) = (block for block in section(data).blocks if isinstance(block, Gallery))
    assert [card.image_id for card in gallery.cards] == list("abcd")
