"""How someone's ratings compare with the others', for those who have finished."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from annotation.languages import _
from annotation.models import Annotator, Answer, Stimulus
from annotation.quality import MIN_OTHERS
from annotation.refusal import Refusal

MAX_SHOWN = 5


class Compared(NamedTuple):
    stimulus: Stimulus
    rating: float
    others: int
    mean: float  # of the others


def compare_ratings(annotator: Annotator) -> list[Compared]:
    """The others are those who count in the analysis."""
    if not annotator.study.config.compare:
        raise Refusal("not_found", _("This study shows no comparison."))
    if not annotator.finished_at:
        raise Refusal("incomplete", _("The comparison is shown once you have finished."))
    stimuli = _showable(annotator)
    answers = Answer.objects.filter(trial__stimulus__in=stimuli, value__has_key="value")
    own = dict(answers.filter(trial__annotator=annotator).values_list("trial__stimulus", "value"))
    counted = answers.filter(
        trial__annotator__finished_at__isnull=False, trial__annotator__excluded=False
    ).exclude(trial__annotator=annotator)
    others: dict[int, list[float]] = defaultdict(list)
    for pk, answer in counted.values_list("trial__stimulus", "value"):
        others[pk].append(answer["value"])
    return [
        Compared(each, own[each.pk]["value"], len(others[each.pk]), fmean(others[each.pk]))
        for each in stimuli
        if each.pk in own and len(others[each.pk]) >= MIN_OTHERS
    ]


def _showable(annotator: Annotator) -> list[Stimulus]:
    """At most half of the items, so that being left out does not mark a check.

    They are the same for a whole list, or people who pooled their pages would find the checks.
    """
    items = list(annotator.study_list.stimuli.filter(kind="rating", attention_check=False))
    items.sort(key=lambda item: annotator.study.keyed_hash("compare", item.name))
    return [item for item in items[: min(MAX_SHOWN, len(items) // 2)] if not item.retired]
