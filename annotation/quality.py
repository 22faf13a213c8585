"""Judging annotators by their ratings. Stored studies and plain files go through the same rules."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotation.config import QualityRules
from annotation.scale import Scale

MIN_OTHERS = 5
MIN_SHARED_STIMULI = 5
ROUNDING = 1e-9
# An exclusion reason, unlike any flag: no analysis may use these answers, even to test the rules.
CONSENT_WITHDRAWN = "consent withdrawn: returned on Prolific"


class Rating(NamedTuple):
    annotator: str
    sample_id: str
    value: float
    rt_ms: float | None = None


class Instructed(NamedTuple):
    """An answer to a check that said which rating to choose."""

    annotator: str
    name: str
    asked: float
    chosen: float


class Reply(NamedTuple):
    """An answer to a step of a benchmark's question."""

    annotator: str
    item: str
    failed_check: bool
    rt_ms: float | None


@dataclass(frozen=True)
class Check:
    hypothetical_score: float | None = None
    control_type: str | None = None

    def fails(self, rating: float, scale: Scale, rules: QualityRules) -> bool:
        score = scale.to_five_points(rating)
        if self.hypothetical_score is None:
            # "Partly" is an honest answer to a wrong colour, but not to a missing subject.
            return score >= (3 if self.control_type == "absent" else 4) - ROUNDING
        miss = score - self.hypothetical_score
        # A check that expects a high rating has no room above, so it is failed from below.
        if self.hypothetical_score > 3:
            miss = -miss
        return miss >= rules.check_tolerance - ROUNDING


@dataclass(frozen=True)
class Verdict:
    flags: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    failed_checks: int = 0
    excluded: bool = False
    failed_instructed_checks: int = 0  # among `failed_checks`


class Totals:
    """The sum and the number of everyone's ratings of each stimulus."""

    def __init__(self, ratings: Iterable[tuple[str, float]]) -> None:
        self.sums: dict[str, float] = defaultdict(float)
        self.counts: dict[str, int] = defaultdict(int)
        for sample_id, value in ratings:
            self.sums[sample_id] += value
            self.counts[sample_id] += 1

    def beside_others(self, own: Iterable[Rating]) -> list[tuple[float, float]]:
        return [
            (r.value, (self.sums[r.sample_id] - r.value) / (self.counts[r.sample_id] - 1))
            for r in own
            if self.counts[r.sample_id] > MIN_OTHERS
        ]


def judge_annotators(
    ratings: Iterable[Rating],
    checks: Mapping[str, Check],
    scale: Scale,
    rules: QualityRules,
    instructed: Iterable[Instructed] = (),
    totals: Totals | None = None,
) -> dict[str, Verdict]:
    """A verdict for everyone who answered. `checks` holds the attention checks by sample id.

    `totals` are those of a larger group, if these ratings are only a part of it.
    """
    ratings = list(ratings)
    totals = totals or Totals((rating.sample_id, rating.value) for rating in ratings)
    by_annotator: dict[str, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_annotator[rating.annotator].append(rating)
    missed: dict[str, list[Instructed]] = defaultdict(list)
    for answer in sorted(instructed):
        by_annotator.setdefault(answer.annotator, [])
        if answer.chosen != answer.asked:
            missed[answer.annotator].append(answer)
    verdicts = {}
    for annotator, own in by_annotator.items():
        correlation = _correlation(totals.beside_others(own))
        verdicts[annotator] = _judge(own, missed[annotator], correlation, checks, scale, rules)
    return verdicts


def judge_replies(replies: Iterable[Reply], rules: QualityRules) -> dict[str, Verdict]:
    """A gold item is one flag, however many of its steps were failed."""
    by_annotator: dict[str, list[Reply]] = defaultdict(list)
    for reply in replies:
        by_annotator[reply.annotator].append(reply)
    verdicts = {}
    for annotator, own in by_annotator.items():
        failed = sorted({reply.item for reply in own if reply.failed_check})
        flags = [f"failed check {item}" for item in failed]
        flags += _haste([reply.rt_ms for reply in own], "answers", rules)
        excluded = len(flags) >= rules.flags_to_exclude
        verdicts[annotator] = Verdict(tuple(flags), (), len(failed), excluded)
    return verdicts


def _haste(given: Iterable[float | None], what: str, rules: QualityRules) -> list[str]:
    times = [time for time in given if time is not None]
    fast = sum(time < rules.fast_ms for time in times)
    if fast and fast >= rules.fast_share * len(times) - ROUNDING:
        return [f"{fast} of {len(times)} {what} under {rules.fast_ms / 1000:g} s"]
    return []


def _judge(
    own: Sequence[Rating],
    missed: Sequence[Instructed],
    correlation: float | None,
    checks: Mapping[str, Check],
    scale: Scale,
    rules: QualityRules,
) -> Verdict:
    checked = sorted((r for r in own if r.sample_id in checks), key=lambda r: r.sample_id)
    failed = [r for r in checked if checks[r.sample_id].fails(r.value, scale, rules)]
    flags = [f"failed check {r.sample_id} (rated {r.value:g})" for r in failed]
    flags += [f"failed check {m.name} (chose {m.chosen:g}, not {m.asked:g})" for m in missed]
    flags += _haste([r.rt_ms for r in own], "ratings", rules)
    warnings: list[str] = []

    # Without checks a list may hold only good matches, where one rating throughout is honest.
    same = 0 < len(checked) < len(own) and len({r.value for r in own}) == 1
    if same:
        (flags if rules.exclude_same_rating else warnings).append(
            f"the same rating ({own[0].value:g}) throughout"
        )

    if correlation is not None and correlation < rules.min_correlation:
        (flags if rules.correlation_is_flag else warnings).append(
            f"correlation {correlation:.2f} with the others"
        )

    excluded = len(flags) >= rules.flags_to_exclude or (same and rules.exclude_same_rating)
    return Verdict(tuple(flags), tuple(warnings), len(failed) + len(missed), excluded, len(missed))


def _correlation(points: Sequence[tuple[float, float]]) -> float | None:
    if len(points) < MIN_SHARED_STIMULI:
        return None
    mean_own, mean_others = (math.fsum(side) / len(points) for side in zip(*points, strict=True))
    centred = [(own - mean_own, others - mean_others) for own, others in points]
    spread = math.fsum(x * x for x, _ in centred) * math.fsum(y * y for _, y in centred)
    if spread < ROUNDING**2:
        return None
    return math.fsum(x * y for x, y in centred) / math.sqrt(spread)
