from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.findings.annotators import find_annotators
from tests.answers import stimulus, study_data

RATINGS = {
    "ann": [1, 2, 3, 4, 5, 3],
    "bo": [2, 2, 4, 4, 5, 3],
    "cy": [2, 4, 4, 5, 5, 5],
    "random": [5, 1, 5, 1, 2, 1],
}


@pytest.fixture(scope="module")
def found():
    ratings = {f"s{i}": {name: own[i] for name, own in RATINGS.items()} for i in range(6)}
    stimuli = [*map(stimulus, ratings), stimulus("check", check=True), stimulus("rare")]
    extra = {"check": {"ann": 1, "bo": 5}, "rare": {"loner": 3, "random": 3}}
    data = study_data(ratings | extra, stimuli=stimuli)
    rows = data.finished_ratings
    rows = rows.assign(excluded=rows["annotator"] == "random")
    return find_annotators(
        replace(data, finished_ratings=rows, exclusion_reasons={"random": "fast"})
    )


def differences(name):
    others = [own for other, own in RATINGS.items() if other not in (name, "random")]
    return RATINGS[name] - np.mean(others, axis=0)


def test_bias_and_correlation_are_against_the_included_others_without_checks(found):
    ann = found.by_name["ann"]
    assert (ann.n, ann.bias.value) == (6, pytest.approx(-4.5 / 6))
    expected = stats.ttest_1samp(differences("ann"), 0).confidence_interval()
    assert (ann.bias.low, ann.bias.high) == pytest.approx(expected)
    r = stats.pearsonr(RATINGS["ann"], RATINGS["ann"] - differences("ann"))
    assert ann.correlation.value == pytest.approx(r.statistic)
    assert (ann.correlation.low, ann.correlation.high) == pytest.approx(r.confidence_interval())


def test_inconsistency_is_drawn_towards_that_of_the_included(found):
    variances = [differences(name).var(ddof=1) for name in ("ann", "bo", "cy")]
    expected = np.sqrt((5 * variances[2] + 10 * np.mean(variances)) / 15)
    assert found.by_name["cy"].inconsistency.value == pytest.approx(expected)


def test_the_excluded_are_measured_and_keep_their_reason(found):
    assert list(found.excluded) == ["random"]
    random = found.by_name["random"]
    assert (random.n, random.exclusion_reason) == (7, "fast")
    assert random.bias.value == pytest.approx(differences("random").sum() / 7)


def test_someone_who_shares_no_stimulus_with_the_included_has_no_measures(found):
    assert found.by_name["loner"].bias.reason == "no included annotator rated the same stimuli"
