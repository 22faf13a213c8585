"""Screening annotators. Stored studies and plain files go through the same rules."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from annotation.config import QualityRules
from annotation.design.checks import ROUNDING, Check
from annotation.scale import Scale

MIN_OTHERS = 5
MIN_SHARED_STIMULI = 5
# Over many lists anyone slips, so one in this many of the checks after the first list is forgiven.
CHECKS_PER_SLIP = 5
# An exclusion reason, unlike any flag: no analysis may use these answers, even to test the rules.
CONSENT_WITHDRAWN = "consent withdrawn: returned on Prolific"


class Response(NamedTuple):
    """One annotator's answers on one screen."""

    annotator: str
    name: str  # of the stimulus; the steps of one item share theirs
    ratings: tuple[tuple[str, float | None], ...] = ()  # by question; None is "cannot answer"
    rt_ms: float | None = None
    check: bool = False
    fault: str | None = None  # of a failed check: what was answered, if a flag can say it
    instructed: bool = False  # a check that said which rating to choose
    later_list: bool = False  # than the annotator's first


class Rating(NamedTuple):
    annotator: str
    sample_id: str
    value: float
    rt_ms: float | None = None


@dataclass(frozen=True)
class Verdict:
    flags: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    failed_checks: int = 0
    excluded: bool = False
    failed_instructed_checks: int = 0  # among `failed_checks`


class Totals:
    """The sum and the number of everyone's ratings of each stimulus, by question."""

    def __init__(self, responses: Iterable[Response]) -> None:
        self.sums: dict[tuple[str, str], float] = defaultdict(float)
        self.counts: dict[tuple[str, str], int] = defaultdict(int)
        for response in responses:
            for question, value in response.ratings:
                if value is not None:
                    self.sums[question, response.name] += value
                    self.counts[question, response.name] += 1

    def correlation_of(self, own: Iterable[Response]) -> float | None:
        """With the mean of the others, averaged over the questions."""
        points = defaultdict(list)
        for response in own:
            for question, value in response.ratings:
                key = question, response.name
                if value is not None and self.counts[key] > MIN_OTHERS:
                    others = (self.sums[key] - value) / (self.counts[key] - 1)
                    points[question].append((value, others))
        found = [r for r in map(_correlation, points.values()) if r is not None]
        return fmean(found) if found else None


def screen_responses(
    responses: Iterable[Response], rules: QualityRules, totals: Totals | None = None
) -> dict[str, Verdict]:
    """A verdict for everyone who answered.

    `totals` are those of a larger group, if these responses are only a part of it.
    """
    responses = list(responses)
    totals = totals or Totals(responses)
    by_annotator: dict[str, list[Response]] = defaultdict(list)
    for response in responses:
        by_annotator[response.annotator].append(response)
    return {
        annotator: _verdict(own, totals.correlation_of(own), rules)
        for annotator, own in by_annotator.items()
    }


def judge_annotators(
    ratings: Iterable[Rating], checks: Mapping[str, Check], scale: Scale, rules: QualityRules
) -> dict[str, Verdict]:
    """For ratings on one scale. `checks` holds the attention checks by sample id."""

    def response(rating: Rating) -> Response:
        annotator, name, value, rt_ms = rating
        failed = name in checks and checks[name].fails(value, scale, rules)
        fault = f"rated {value:g}" if failed else None
        return Response(annotator, name, (("", value),), rt_ms, name in checks, fault)

    return screen_responses(map(response, ratings), rules)


def _verdict(own: Sequence[Response], correlation: float | None, rules: QualityRules) -> Verdict:
    # An item is one flag, however many of its steps were failed.
    failed = sorted({(r.instructed, r.name, r.fault) for r in own if r.fault is not None})
    flags = [f"failed check {name}{fault and f' ({fault})'}" for _, name, fault in failed]
    looked_at = [response for response in own if not response.instructed]
    flags += _speeding_flags(looked_at, rules)
    warnings: list[str] = []
    if same := _straight_lining(looked_at):
        (flags if rules.exclude_same_rating else warnings).append(same)
    if correlation is not None and correlation < rules.min_correlation:
        (flags if rules.correlation_is_flag else warnings).append(
            f"correlation {correlation:.2f} with the others"
        )
    slips = len({r.name for r in own if r.check and r.later_list}) // CHECKS_PER_SLIP
    excluded = len(flags) - min(slips, len(failed)) >= rules.flags_to_exclude
    excluded |= bool(same) and rules.exclude_same_rating
    missed = sum(instructed for instructed, _, _ in failed)
    return Verdict(tuple(flags), tuple(warnings), len(failed), excluded, missed)


def _speeding_flags(own: Sequence[Response], rules: QualityRules) -> list[str]:
    times = [response.rt_ms for response in own if response.rt_ms is not None]
    fast = sum(time < rules.fast_ms for time in times)
    if fast and fast >= rules.fast_share * len(times) - ROUNDING:
        what = "ratings" if all(response.ratings for response in own) else "answers"
        return [f"{fast} of {len(times)} {what} under {rules.fast_ms / 1000:g} s"]
    return []


def _straight_lining(own: Sequence[Response]) -> str:
    rated = [response for response in own if response.ratings]
    # Without checks a list may hold only good matches, where one rating throughout is honest.
    if not 0 < sum(r.check for r in rated) < len(rated) or len({r.ratings for r in rated}) > 1:
        return ""
    values = ("cannot answer" if value is None else f"{value:g}" for _, value in rated[0].ratings)
    return f"the same rating ({', '.join(values)}) throughout"


def _correlation(points: Sequence[tuple[float, float]]) -> float | None:
    if len(points) < MIN_SHARED_STIMULI:
        return None
    mean_own, mean_others = (math.fsum(side) / len(points) for side in zip(*points, strict=True))
    centred = [(own - mean_own, others - mean_others) for own, others in points]
    spread = math.fsum(x * x for x, _ in centred) * math.fsum(y * y for _, y in centred)
    if spread < ROUNDING**2:
        return None
    return math.fsum(x * y for x, y in centred) / math.sqrt(spread)
