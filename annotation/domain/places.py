"""Who gets a place, and on which list."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta
from random import Random, SystemRandom
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from annotation.domain.locks import lock_study
from annotation.domain.order import draw_trials
from annotation.models import Annotator, PanelIdentity, Study, StudyList, Trial
from annotation.panels import recognise
from annotation.panels.panel import Arrival
from annotation.refusal import Refusal, withdrawn

# No vowels, so no words; and a letter first, so that no spreadsheet reads a number.
PSEUDONYM_LETTERS = "bcdfghjkmnpqrstvwxz"
PSEUDONYM_LENGTH = 10


class Admission(NamedTuple):
    annotator: Annotator
    resumed: bool
    can_withdraw: bool


def holds_a_place(study: Study) -> Q:
    lapse = timezone.now() - timedelta(minutes=study.config.hold_minutes)
    return Q(excluded=False) & (Q(finished_at__isnull=False) | Q(last_seen_at__gte=lapse))


@transaction.atomic
def take_place(
    study: Study, params: Mapping[str, str], resume_key: str = "", consent: bool = True
) -> Admission:
    """Find the place that someone already has or, if they consent, give them one."""
    lock_study(study)
    arrival = recognise(params, study.config.panel)
    resume_hash = study.keyed_hash("resume", resume_key) if resume_key else ""
    panel_hash = study.keyed_hash(arrival.panel, arrival.participant_id.lower()) if arrival else ""

    if identity := panel_hash or resume_hash:
        # The panel id decides who this is, since two people may share a browser and its key.
        known_by = Q(panel_hash=identity) if arrival else Q(resume_hash=identity)
        if annotator := study.annotators.filter(known_by).first():
            return _resume(annotator, arrival, resume_hash)
        if study.withdrawals.filter(keyed_hash=identity).exists():
            raise withdrawn()
    if not consent:
        raise Refusal("consent_required", "Taking part needs your consent.")
    if not study.admits_arrivals:
        raise Refusal("study_closed", "This study is not taking new participants.")

    if arrival and resume_hash and study.annotators.filter(resume_hash=resume_hash).exists():
        resume_hash = ""
    annotator = seat_annotator(
        study,
        SystemRandom(),
        timezone.now(),
        panel=arrival.panel if arrival else "",
        panel_hash=panel_hash,
        resume_hash=resume_hash,
    )
    if arrival:
        PanelIdentity.objects.create(
            annotator=annotator,
            participant_id=arrival.participant_id,
            submission_id=arrival.submission_id,
        )
    return Admission(annotator, resumed=False, can_withdraw=True)


def _resume(annotator: Annotator, arrival: Arrival | None, resume_hash: str) -> Admission:
    proven = bool(resume_hash) and resume_hash == annotator.resume_hash
    if arrival:
        identities = PanelIdentity.objects.filter(annotator=annotator)
        submission = identities.values_list("submission_id", flat=True).first() or ""
        if submission == arrival.submission_id:
            proven = proven or bool(submission)
        elif submission and (arrival.submission_id or not proven):
            raise Refusal("already_participated", "You have already taken part in this study.")
    Annotator.objects.filter(pk=annotator.pk).update(last_seen_at=timezone.now())
    return Admission(annotator, resumed=True, can_withdraw=proven)


def seat_annotator(study: Study, random: Random, now: datetime, **fields: Any) -> Annotator:
    """A new annotator on the emptiest list, with their trials drawn. Needs the study's lock."""
    study_list = _emptiest_list(study, random, from_panel=bool(fields.get("panel")))
    rest = random.choices(PSEUDONYM_LETTERS + "23456789", k=PSEUDONYM_LENGTH - 1)
    annotator = Annotator.objects.create(
        study=study,
        study_list=study_list,
        pseudonym="".join([random.choice(PSEUDONYM_LETTERS), *rest]),
        started_at=now,
        last_seen_at=now,
        **fields,
    )
    trials = draw_trials(study_list, random)
    for trial in trials:
        trial.annotator = annotator
    Trial.objects.bulk_create(trials)
    return annotator


def _emptiest_list(study: Study, random: Random, from_panel: bool) -> StudyList:
    holders = study.annotators.filter(holds_a_place(study)).values_list("study_list")
    counts = dict(holders.annotate(Count("id")))
    taken = {each: counts.get(each.pk, 0) for each in study.lists.filter(retired=False)}
    config = study.config
    fewest = min(taken.values(), default=math.inf)
    # A panel counts its own places, and sends replacements before we hear of a dropout.
    panel_places = round(len(taken) * config.annotators_per_list * (1 + config.panel.surplus), 6)
    within_surplus = from_panel and sum(taken.values()) < panel_places
    if fewest >= config.annotators_per_list and not within_surplus:
        raise Refusal("study_full", "This study has all the participants that it needs.")
    return random.choice([each for each, count in taken.items() if count == fewest])
