"""How far a study has come. Every page and command that shows totals takes them from here."""

import math
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, F, Q

from annotation.assignment.demand import holds_a_place
from annotation.domain.locks import snapshot
from annotation.models import Answer, Assignment, Study


@dataclass(frozen=True)
class People:
    """Everyone who consented and did not withdraw is in exactly one of these."""

    included: int = 0  # finished, and not excluded
    excluded: int = 0
    active: int = 0
    left: int = 0  # unfinished, with a lapsed hold

    @property
    def started(self) -> int:
        return self.included + self.excluded + self.active + self.left


@dataclass(frozen=True)
class WaveTotals:
    lists: list[int]
    places: int
    filled: int


@dataclass(frozen=True)
class Totals:
    people: People
    by_list: dict[int, People]
    places: int
    answers: int
    withdrawals: int
    # By list: the included annotators that it still needs. A retired list is not among them.
    missing: dict[int, int]
    by_wave: dict[int, WaveTotals]

    @property
    def filled(self) -> int:
        """One list's surplus does not fill another's places."""
        return self.places - sum(self.missing.values())

    def people_needed(self, lists_each: int) -> int:
        """To fill what is missing, if each does that many lists. A panel sells people."""
        missing = self.missing.values()
        return max(math.ceil(sum(missing) / lists_each), *missing, 0)

    @property
    def further_lists(self) -> int:
        """Begun after someone's first."""
        return sum(people.started for people in self.by_list.values()) - self.people.started

    @property
    def shortfall(self) -> int:
        """Places that would be filled by now, had nobody been excluded."""
        return sum(min(self.by_list[number].excluded, n) for number, n in self.missing.items())


def count_totals(study: Study) -> Totals:
    with snapshot():
        lists = list(study.lists.annotate(wave_number=F("wave__number")))
        assignments = Assignment.objects.filter(annotator__study=study).values_list("study_list")
        counts = assignments.annotate(**_standings(study, "annotator__"))
        by_id = {list_id: People(*numbers) for list_id, *numbers in counts}
        by_list = {each.number: by_id.get(each.pk, People()) for each in lists}
        target, in_use = study.config.annotators_per_list, [x for x in lists if not x.retired]
        missing = {x.number: max(target - by_list[x.number].included, 0) for x in in_use}
        waves = defaultdict(list)
        for each in lists:
            waves[each.wave_number].append(each.number)

        def wave_totals(numbers: list[int]) -> WaveTotals:
            filled = [target - missing[number] for number in numbers if number in missing]
            return WaveTotals(numbers, len(filled) * target, sum(filled))

        return Totals(
            people=People(*study.annotators.aggregate(**_standings(study)).values()),
            by_list=by_list,
            places=len(in_use) * target,
            answers=Answer.objects.filter(trial__annotator__study=study).count(),
            withdrawals=study.withdrawals.count(),
            missing=missing,
            by_wave={number: wave_totals(own) for number, own in waves.items()},
        )


def _standings(study: Study, annotator: str = "") -> dict[str, Count]:
    """The fields of `People`, of annotators or of their assignments."""
    holding, unfinished = holds_a_place(study, annotator), Q(finished_at=None)
    return {
        "n_included": Count("id", filter=holding & ~unfinished),
        "n_excluded": Count("id", filter=Q(**{f"{annotator}excluded": True})),
        "n_active": Count("id", filter=holding & unfinished),
        "n_left": Count("id", filter=~holding & Q(**{f"{annotator}excluded": False})),
    }
