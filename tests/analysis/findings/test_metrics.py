from dataclasses import replace

import pytest

from analysis.findings.metrics import find_metrics
from annotation.design.model import Group, GroupMember, Pair, PairMember
from tests.answers import pair, stimulus, study_data
from tests.scored_study import with_scores

MEANS = {"ref": 5, "same": 5, "low": 2, "other": 4, "half": 3, "absent": 1}


@pytest.fixture(scope="module")
def study():
    labels = {
        "ref": {"relation": "match"},
        "same": {"relation": "match"},
        "absent": {"relation": "mismatch", "control_type": "absent"},
    }
    stimuli = [stimulus(name, score=mean, **labels.get(name, {})) for name, mean in MEANS.items()]
    stimuli.append(stimulus("check", check=True, control_type="count", relation="mismatch"))
    pooled = [PairMember("ref", "reference"), PairMember("other", "reference")]
    pairs = [
        replace(pair("drop", "ref", "low"), family_expected="invariance"),
        replace(pair("still", "ref", "same"), family_expected="invariance"),
        pair("either", "ref", "same", "half"),
        Pair("pooled", (*pooled, PairMember("absent", "control"))),
    ]
    members = [GroupMember(name, name, name, name) for name in ("ref", "low")]
    group = Group(
        "g", "image", (*members, GroupMember("loose", "loose", "ref")), ("ref", "low", "loose")
    )
    ratings = {name: [mean] * 30 for name, mean in (MEANS | {"check": 1}).items()}
    return study_data(ratings, {"g": [("ref", "loose", "low")] * 5}, stimuli, pairs, [group])


def test_a_metric_that_copies_people_in_other_units_repeats_their_verdicts(study):
    scores = {name: 20 * mean + 7 for name, mean in MEANS.items()}
    audit = find_metrics(with_scores(study, copy=scores)).audit.by_metric["copy"]
    assert audit.threshold == pytest.approx(20 * 0.5)
    assert {name: (p.family_human, p.response, p.change) for name, p in audit.pairs.items()} == {
        "drop": ("sensitivity", "drops", pytest.approx(-3)),
        "still": ("invariance", "holds_still", 0),
        "either": ("sensitivity", "drops", pytest.approx(-1)),
        "pooled": ("sensitivity", "drops", pytest.approx(-3.5)),
    }
    assert (audit.human["sensitivity"].n, audit.human["sensitivity"].drops.value) == (3, 1)
    assert (audit.expected["invariance"].n, audit.expected["invariance"].holds_still.value) == (
        2,
        0.5,
    )
    assert {name: r.score.value for name, r in audit.by_relation.items()} == {
        "match": 107,
        "mismatch": 27,
    }


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_audit_does_not_depend_on_the_size_of_the_units(study, unit):
    scores = {name: unit * mean for name, mean in MEANS.items()}
    audit = find_metrics(with_scores(study, copy=scores)).audit.by_metric["copy"]
    assert audit.threshold / unit == pytest.approx(0.5)
    assert audit.human["sensitivity"].test_score.value / unit == pytest.approx((2 + 4 + 1) / 3)


def test_controls_include_attention_checks_which_stay_out_of_the_correlations(study):
    found = find_metrics(with_scores(study, fooled=MEANS | {"check": 4.9}))
    audit = found.audit.by_metric["fooled"]
    assert {kind: c.drops.value for kind, c in audit.by_control_type.items()} == {
        "absent": 1,
        "count": 0,
    }
    assert (audit.controls.n, audit.controls.drops.value) == (2, 0.5)
    assert (found.human.fits["fooled"].n, found.human.fits["fooled"].pearson.value) == (
        6,
        pytest.approx(1),
    )


def test_a_constant_metric_never_drops_and_comes_last(study):
    backward = {name: -mean for name, mean in MEANS.items()}
    found = find_metrics(with_scores(study, constant=dict.fromkeys(MEANS, 0.7), wrong=backward))
    assert list(found.human.fits) == ["wrong", "constant"]
    responses = {
        name: {p.response for p in a.pairs.values()} for name, a in found.audit.by_metric.items()
    }
    assert responses == {"constant": {"holds_still"}, "wrong": {"holds_still", "rises"}}
    fit = found.human.fits["constant"]
    assert fit.mae == fit.mae_best_constant
    assert (fit.mae_constant_4.value, fit.mae_constant_5.value) == pytest.approx((8 / 6, 10 / 6))


def test_lower_is_better_is_flipped_everywhere_but_its_scores_are_shown_as_given(study):
    distance = {name: 6 - mean for name, mean in MEANS.items()} | {("loose", "ref"): 2}
    found = find_metrics(with_scores(study, ["distance"], distance=distance))
    assert found.human.fits["distance"].spearman.value == pytest.approx(1)
    assert found.hypothetical.fits["distance"].pooled.accuracy.value == 1
    drop = found.audit.by_metric["distance"].pairs["drop"]
    assert (drop.response, drop.reference_score, drop.test_score) == ("drops", 1, 4)
    assert found.rankings["distance"].tau.value == 1


def test_rankings_reach_members_without_a_sample_id(study):
    found = find_metrics(with_scores(study, tied=MEANS | {("loose", "ref"): 5}, lacking=MEANS))
    group = found.rankings["tied"].groups["g"]
    assert (group.tau, group.same_best) == (pytest.approx(2 / 6**0.5), 0.5)
    assert found.hypothetical_rankings["tied"].groups["g"].tau == 0
    assert (found.rankings["lacking"].groups, found.rankings["lacking"].unscored_groups) == ({}, 1)


def test_gaps_are_counted_but_a_retired_stimulus_is_no_gap(study):
    data = with_scores(study, partial={k: v for k, v in MEANS.items() if k not in ("low", "half")})
    found = find_metrics(data)
    assert (found.gaps, found.human.fits["partial"].n) == ({"partial": 2}, 4)
    assert found.audit.by_metric["partial"].unscored_pairs == 2
    found = find_metrics(replace(data, retired=frozenset({"low"})))
    assert (found.gaps, found.audit.by_metric["partial"].unscored_pairs) == ({"partial": 1}, 1)


def test_the_hypothetical_scores_need_no_ratings(study):
    unrated = replace(study, finished_ratings=study.finished_ratings[:0])
    found = find_metrics(with_scores(unrated, copy=MEANS))
    assert (found.main.target, found.human.fits["copy"].n) == ("hypothetical", 0)
    assert found.main.fits["copy"].kendall.value == pytest.approx(1)
    assert found.audit.by_metric["copy"].human == {}


def test_adding_a_metric_moves_no_number_of_another(study):
    scores = MEANS | {"low": 4.5}
    alone, joined = (
        find_metrics(with_scores(study, m=scores, **more)) for more in ({}, {"a": MEANS})
    )
    assert alone.human.fits["m"] == joined.human.fits["m"]
