"""Giving an annotator their next trials. How the list is chosen is up to the study's assigner."""

from datetime import datetime
from random import Random
from typing import Protocol

from annotation.assignment.demand import Demand
from annotation.assignment.fixed import FixedLists
from annotation.assignment.order import draw_trials
from annotation.assignment.personal import PersonalLists
from annotation.assignment.sides import balance_sides, sides_so_far
from annotation.models import Annotator, Assignment, Study, StudyList, Trial
from annotation.questions.base import COMPARISON


class Assigner(Protocol):
    """A way of sharing out one study's stimuli."""

    def choose_list(self, demand: Demand, random: Random) -> StudyList | None:
        """The list that this person should do, if there is a place. Needs the study's lock."""

    def lists_open(self, demand: Demand) -> int:
        """How many lists have a place for this person. It changes nothing."""


def assigner_of(study: Study) -> Assigner:
    return PersonalLists(study) if study.config.lists.are_personal else FixedLists(study)


def assign_trials(
    annotator: Annotator, study_list: StudyList, random: Random, now: datetime, number: int = 1
) -> list[Trial]:
    """Stores their `number`th assignment, without what they have seen. Needs the study's lock."""
    seen = set(annotator.trials.values_list("stimulus", flat=True)) if number > 1 else set()
    assignment = Assignment.objects.create(
        annotator=annotator, study_list=study_list, number=number, started_at=now
    )
    trials = draw_trials(study_list, random, seen)
    if compared := [trial for trial in trials if trial.stimulus.kind == COMPARISON]:
        leans = sides_so_far(study_list.study, [trial.stimulus.pk for trial in compared])
        balance_sides(compared, leans, random)
    for trial in trials:
        trial.annotator, trial.assignment = annotator, assignment
    return Trial.objects.bulk_create(trials)
