"""What people answered. As in the analysis, only finished and included annotators count."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet

from annotation.config import StudyConfig
from annotation.models import Annotator, Answer, Stimulus, Study
from annotation.questions.rating import check_of


class Column(NamedTuple):
    point: float
    label: str
    ratings: int
    height: int  # in percent of the tallest


@dataclass(frozen=True)
class Distribution:
    counts: Counter[float]
    config: StudyConfig

    @property
    def n(self) -> int:
        return self.counts.total()

    @property
    def mean(self) -> float | None:
        return fmean(self.counts, list(self.counts.values())) if self.counts else None

    @property
    def columns(self) -> list[Column]:
        tallest = max(self.counts.values(), default=1)
        return [
            Column(point, label, self.counts[point], -(-100 * self.counts[point] // tallest))
            for point, label in self.config.rating.labelled_points.items()
        ]


@dataclass(frozen=True)
class Placed:
    index: int  # among the group's options
    option: dict[str, Any]
    mean_rank: float | None
    firsts: int
    expected_rank: int | None


@dataclass(frozen=True)
class Order:
    n: int
    members: list[Placed]  # by mean rank; before anyone has ranked them, as expected


def distributions(
    study: Study, stimuli: Iterable[Stimulus], without: Annotator | None = None
) -> dict[int, Distribution]:
    """By key, for those of `stimuli` that are rated."""
    found = {x.pk: Distribution(Counter(), study.config) for x in stimuli if x.kind == "rating"}
    answers = counted_answers(found, without).values_list("trial__stimulus", "value__value")
    for pk, rating, count in answers.annotate(Count("pk")):
        if rating is not None:
            found[pk].counts[rating] += count
    return found


def mean_orders(stimuli: Iterable[Stimulus], without: Annotator | None = None) -> dict[int, Order]:
    """By key, for those of `stimuli` that are ranked."""
    groups = {each.pk: each for each in stimuli if each.kind == "ranking"}
    ranks: dict[tuple[int, int], list[int]] = defaultdict(list)
    answers = counted_answers(groups, without).values_list(
        "trial__stimulus", "trial__shown", "value"
    )
    for pk, shown, value in answers:
        for rank, on_screen in enumerate(value.get("order", ()), 1):
            ranks[pk, shown[on_screen]].append(rank)

    def placed(group: Stimulus, index: int) -> Placed:
        option, given = group.options[index], ranks[group.pk, index]
        expected = group.labels.get("ranking_hypothetical")
        expected_rank = expected.index(option["name"]) + 1 if expected else None
        return Placed(index, option, fmean(given) if given else None, given.count(1), expected_rank)

    return {
        pk: Order(
            len(ranks[pk, 0]),
            sorted(
                (placed(group, index) for index in range(len(group.options))),
                key=lambda member: member.mean_rank or member.expected_rank or 0,
            ),
        )
        for pk, group in groups.items()
    }


def pooled_mean(stimuli: Iterable[Stimulus]) -> float | None:
    """Someone who rated several of them counts once, with their mean."""
    by_person = defaultdict(list)
    answers = counted_answers(each.pk for each in stimuli).values_list("trial__annotator", "value")
    for person, value in answers:
        if "value" in value:
            by_person[person].append(value["value"])
    return fmean(map(fmean, by_person.values())) if by_person else None


@dataclass(frozen=True)
class Marks:
    asked: int
    saw_a_problem: int
    points: list[tuple[str, str]]  # in percent of the image's width and height


def marks_on(stimulus: Stimulus) -> Marks:
    given = counted_answers([stimulus.pk]).order_by("pk").values_list("value", flat=True)
    asked = [value for value in given if "problem" in value]
    points = [(f"{m['x']:.1%}", f"{m['y']:.1%}") for value in asked for m in value["marks"]]
    return Marks(len(asked), sum(value["problem"] for value in asked), points)


def check_failures(study: Study, stimulus: Stimulus) -> tuple[int, int]:
    """Those who failed it, and those who rated it. The excluded count: it may be why they are."""
    answers = Answer.objects.filter(
        trial__stimulus=stimulus, trial__assignment__finished_at__isnull=False
    )
    ratings = [
        value["value"] for value in answers.values_list("value", flat=True) if "value" in value
    ]
    check, scale = check_of(stimulus), study.config.rating_scale
    return sum(check.fails(each, scale, study.config.quality) for each in ratings), len(ratings)


def counted_answers(keys: Iterable[int], without: Annotator | None = None) -> QuerySet[Answer]:
    answers = Answer.objects.filter(
        trial__stimulus__in=list(keys),
        trial__assignment__finished_at__isnull=False,
        trial__annotator__excluded=False,
    )
    return answers.exclude(trial__annotator=without) if without else answers
