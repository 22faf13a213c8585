"""Both models against ordinal::clmm and lmerTest. Expected values are from r_reference/*.R."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from analysis.findings.models import find_models
from analysis.inputs import Options, load_files
from tests.ordinal_ratings import as_study

REFERENCE = Path(__file__).with_name("r_reference")
CASES = json.loads((REFERENCE / "results.json").read_text())["cases"]
SLOPES = json.loads((REFERENCE / "slopes.json").read_text())


def fitted(case):
    frame = pd.read_csv(REFERENCE / f"{CASES[case]['data']}.csv", dtype=str)
    return find_models(as_study(frame, CASES[case]["formula"]))


def assert_agrees(coefficients, expected):
    ours = {re.sub(r"[\[\]]", "", name): value for name, value in coefficients.items()}
    assert list(ours) == list(expected)
    for name, r in expected.items():
        assert ours[name].effect.value == pytest.approx(r["estimate"], abs=0.002)
        assert ours[name].se == pytest.approx(r["se"], abs=0.002)
        assert ours[name].p == pytest.approx(r["p"], abs=0.002)
        assert ours[name].df == (pytest.approx(r["df"], rel=0.01) if "df" in r else None)


def by_columns(variances):
    """R writes list/annotator as annotator:list."""
    return {":".join(sorted(name.split(":"))): value for name, value in variances.items()}


@pytest.mark.parametrize("case", CASES)
def test_small_studies(case):
    found, r = fitted(case), CASES[case]
    ordinal, linear = found.ordinal, found.linear

    assert found.ratings == r["ratings"]
    assert ordinal.converged
    assert ordinal.log_likelihood == pytest.approx(r["ordinal"]["log_likelihood"], abs=0.001)
    assert_agrees({**ordinal.thresholds, **ordinal.coefficients}, r["ordinal"]["coefficients"])
    expected = by_columns(r["ordinal"]["variances"])
    assert by_columns(ordinal.variances) == pytest.approx(expected, abs=0.002)

    assert linear.converged
    assert linear.reml_criterion == pytest.approx(r["linear"]["reml_criterion"], abs=0.001)
    assert_agrees(linear.coefficients, r["linear"]["coefficients"])
    variances = by_columns({**linear.variances, "residual": linear.residual_variance})
    assert variances == pytest.approx(by_columns(r["linear"]["variances"]), abs=0.0002)


def with_slopes(formula):
    return find_models(as_study(pd.read_csv(REFERENCE / "slopes.csv", dtype=str), formula))


def assert_margins_agree(found, expected):
    ours = [*found.means.values(), *found.contrasts.values()]
    for one, r in zip(ours, expected, strict=True):
        assert [one.effect.value, one.se] == pytest.approx(
            [r.get("estimate"), r.get("se")], abs=2e-4
        )
        if one.df:
            assert one.df == pytest.approx(r["df"], rel=0.01)


@pytest.mark.parametrize("case", SLOPES["cases"])
def test_random_slopes_and_marginal_means(case):
    r = SLOPES["cases"][case]
    found = with_slopes(r["formula"])
    ordinal, linear = found.ordinal, found.linear

    assert linear.reml_criterion == pytest.approx(r["linear"]["reml_criterion"], abs=0.001)
    assert_agrees(linear.coefficients, r["linear"]["coefficients"])
    assert bool(linear.singular) == r["linear"]["singular"]
    if case != "uncorrelated_category":  # where lme4 splits the intercept's variance arbitrarily
        variances = sorted([*linear.variances.values(), linear.residual_variance])
        assert variances == pytest.approx(r["linear"]["variances"], abs=0.0002)
        correlations = sorted(linear.correlations.values())
        assert correlations == pytest.approx(sorted(r["linear"]["correlations"]), abs=0.001)
    if r["linear"]["margins"]:
        assert_margins_agree(found.marginal_means["linear"]["system"], r["linear"]["margins"])

    assert ordinal.converged
    if case == "singular":  # clmm stops short of the optimum on the boundary
        assert 0 <= ordinal.log_likelihood - r["ordinal"]["log_likelihood"] < 0.1
        for notes in (found.ordinal_notes, found.linear_notes):
            assert "(1 + position|annotator) is a singular fit" in notes[0]
    elif "||" not in r["formula"]:  # which clmm cannot read
        assert ordinal.log_likelihood == pytest.approx(r["ordinal"]["log_likelihood"], abs=0.001)
        assert_agrees({**ordinal.thresholds, **ordinal.coefficients}, r["ordinal"]["coefficients"])
        variances = sorted(ordinal.variances.values())
        assert variances == pytest.approx(r["ordinal"]["variances"], abs=0.002)
        if r["ordinal"]["margins"]:
            assert_margins_agree(found.marginal_means["ordinal"]["system"], r["ordinal"]["margins"])


def test_the_score_test_of_proportional_odds_is_near_the_likelihood_ratio_test():
    tests = with_slopes("system + dose + (1|annotator)").ordinal.proportional_odds
    for term, r in SLOPES["proportional_odds"].items():
        assert tests[term].df == r["df"]
        assert tests[term].statistic == pytest.approx(r["statistic"], rel=0.1)


def test_a_factor_without_variance_gets_a_note():
    found = fitted("zero_variance")
    assert found.ordinal.variances["batch"] == found.linear.variances["batch"] == 0
    for notes in (found.ordinal_notes, found.linear_notes):
        assert any("variance of batch is estimated as zero" in note for note in notes)


def test_when_nobody_chose_one_there_are_three_thresholds_and_a_note():
    found = fitted("unused_point")
    assert list(found.ordinal.thresholds) == ["2|3", "3|4", "4|5"]
    assert any(note.startswith("Nobody chose 1.") for note in found.ordinal_notes)


def test_aliased_columns_and_missing_labels_are_named():
    assert "twin[svg] as aliased" in fitted("aliased").notes[0]
    assert (
        "24 of 288 ratings for a missing value in factors.added"
        in fitted("missing_labels").notes[0]
    )


def test_tifa160(public_data):
    model = "generator + (1|prompt_id) + (1|sample_id) + (1|annotator)"
    data = load_files(public_data / "tifa160" / "ratings.csv", options=Options(model=model))
    found = find_models(data)
    in_r = {
        "stable_diffusion_v1_1": (-0.105902, 0.068084, 632.46, -0.52322, 0.25651),
        "stable_diffusion_v1_5": (0.151162, 0.068077, 632.24, 0.58641, 0.26008),
        "stable_diffusion_v2_1": (0.307165, 0.068077, 632.24, 1.26801, 0.26383),
        "vq_diffusion": (-0.230083, 0.068077, 632.24, -0.87500, 0.25715),
    }
    for level, (*in_lmer, df, log_odds, se) in in_r.items():
        ordinal, linear = (fit.coefficients[f"generator[{level}]"] for fit in found.fits.values())
        assert [linear.effect.value, linear.se] == pytest.approx(in_lmer, abs=1e-5)
        assert linear.df == pytest.approx(df, rel=1e-3)
        assert [ordinal.effect.value, ordinal.se] == pytest.approx([log_odds, se], abs=2e-4)
    thresholds = [cut.effect.value for cut in found.ordinal.thresholds.values()]
    assert thresholds == pytest.approx([-7.3702, -4.7439, -1.5556, 1.7335], abs=2e-4)
    assert found.ordinal.variances == pytest.approx(
        {"sample_id": 4.1004, "prompt_id": 6.3815, "annotator": 0.2324}, abs=0.002
    )
    assert found.linear.variances == pytest.approx(
        {"sample_id": 0.306443, "prompt_id": 0.401925, "annotator": 0.016743}, abs=1e-4
    )
    assert found.linear.residual_variance == pytest.approx(0.321334, abs=1e-5)
    assert found.ordinal.log_likelihood == pytest.approx(-3918.9641, abs=0.001)
    assert found.linear.reml_criterion == pytest.approx(8529.6475, abs=0.001)
    assert found.notes == found.ordinal_notes == ()
