"""Who gets a place, and on which list."""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from random import Random, SystemRandom
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.assignment.order import draw_trials
from annotation.domain.floods import refuse_a_flood
from annotation.domain.locks import lock_study
from annotation.languages import _
from annotation.models import Annotator, PanelIdentity, Study, StudyList, Submission, Trial
from annotation.panels import recognise
from annotation.panels.panel import Arrival
from annotation.panels.personal import PERSONAL
from annotation.panels.prolific import GONE, PROLIFIC
from annotation.refusal import Refusal, withdrawn

# No vowels, so no words; and a letter first, so that no spreadsheet reads a number.
PSEUDONYM_LETTERS = "bcdfghjkmnpqrstvwxz"
PSEUDONYM_SYMBOLS = PSEUDONYM_LETTERS + "23456789"
PSEUDONYM_LENGTH = 10


class Admission(NamedTuple):
    annotator: Annotator
    resumed: bool
    can_withdraw: bool
    trials: list[Trial] | None = None  # of a newcomer


def holds_a_place(study: Study) -> Q:
    return Q(excluded=False) & (Q(finished_at__isnull=False) | _is_present(study))


def _is_present(study: Study) -> Q:
    lapse = timezone.now() - timedelta(minutes=study.config.hold_minutes)
    return Q(last_seen_at__gte=lapse) & ~Q(panel_status__in=GONE)


def panel_hash_of(study: Study, panel: str, participant_id: str) -> str:
    return study.keyed_hash(panel, participant_id.lower())


@transaction.atomic
def take_place(
    study: Study, params: Mapping[str, str], resume_key: str = "", consent: bool = True
) -> Admission:
    """Find the place that someone already has or, if they consent, give them one."""
    lock_study(study)
    arrival = recognise(params, study.panel_settings)
    resume_hash = study.keyed_hash("resume", resume_key) if resume_key else ""
    panel_hash = panel_hash_of(study, arrival.panel, arrival.participant_id) if arrival else ""
    key = arrival.participant_id if arrival and arrival.panel == PERSONAL.name else ""
    if key and study.personal_links.filter(key=key, revoked=True).exists():
        raise _no_such_link()

    if identity := panel_hash or resume_hash:
        # The panel id decides who this is, since two people may share a browser and its key.
        known_by = Q(panel_hash=identity) if arrival else Q(resume_hash=identity)
        if (theirs := study.annotators.filter(known_by)).exists():
            return _resume(theirs.get(), arrival, resume_hash)
        if study.withdrawals.filter(keyed_hash=identity).exists():
            raise withdrawn()
    if key and not study.personal_links.filter(key=key).exists():
        raise _no_such_link()
    if not consent:
        raise Refusal("consent_required", _("Taking part needs your consent."))
    if not study.admits_arrivals:
        raise Refusal("study_closed", _("This study is not taking new participants."))

    if arrival and resume_hash and study.annotators.filter(resume_hash=resume_hash).exists():
        resume_hash = ""
    annotator, trials = seat_annotator(
        study,
        SystemRandom(),
        timezone.now(),
        always=arrival is not None and _sent_by_linked_study(study, arrival),
        a_minute=settings.SESSIONS_A_MINUTE,
        panel=arrival.panel if arrival else "",
        panel_hash=panel_hash,
        resume_hash=resume_hash,
    )
    if arrival:
        _note_identity(annotator, arrival)
    return Admission(annotator, resumed=False, can_withdraw=True, trials=trials)


def _no_such_link() -> Refusal:
    return Refusal(
        "bad_link", _("This personal link is not valid. Ask the researcher for a new one.")
    )


def _sent_by_linked_study(study: Study, arrival: Arrival) -> bool:
    """Prolific gave this person a place, perhaps that of a dropout of whom we have not heard."""
    by_prolific = arrival.panel == study.config.panel.name == PROLIFIC.name
    return by_prolific and bool(arrival.submission_id) and study.is_linked


def _note_identity(annotator: Annotator, arrival: Arrival) -> None:
    """Whatever else names this person is tied to the annotator, and so is erased with them."""
    study, participant_id = annotator.study, arrival.participant_id
    if arrival.panel == PERSONAL.name:
        link = study.personal_links.get(key=participant_id)
        link.annotator = annotator
        link.save(update_fields=["annotator"])
        participant_id = link.name or str(link)  # never the key, which would reach the exports
    elif arrival.panel == PROLIFIC.name and study.is_linked:
        theirs = Q(panel_study__study=study, participant_id=participant_id.lower())
        Submission.objects.filter(theirs).update(annotator=annotator)
    PanelIdentity.objects.create(
        annotator=annotator, participant_id=participant_id, submission_id=arrival.submission_id
    )


def _resume(annotator: Annotator, arrival: Arrival | None, resume_hash: str) -> Admission:
    proven = bool(resume_hash) and resume_hash == annotator.resume_hash
    if arrival and arrival.panel == PERSONAL.name:
        proven = True
    elif arrival:
        identities = PanelIdentity.objects.filter(annotator=annotator)
        submission = identities.values_list("submission_id", flat=True).first() or ""
        if submission == arrival.submission_id:
            proven = proven or bool(submission)
        elif submission and (arrival.submission_id or not proven):
            raise Refusal("already_participated", _("You have already taken part in this study."))
    Annotator.objects.filter(pk=annotator.pk).update(last_seen_at=timezone.now())
    return Admission(annotator, resumed=True, can_withdraw=proven)


def seat_annotator(
    study: Study,
    random: Random,
    now: datetime,
    *,
    always: bool = False,
    a_minute: int | None = None,
    **fields: Any,
) -> tuple[Annotator, list[Trial]]:
    """A new annotator on the emptiest list, with their trials drawn. Needs the study's lock."""
    present = study.annotators.filter(_is_present(study), finished_at=None, excluded=False)
    at_work = Counter(present.values_list("study_list", flat=True))
    study_list = _emptiest_list(study, at_work, random, bool(fields.get("panel")), always)
    if a_minute and at_work.total() >= a_minute:  # so that an ordinary arrival costs no query
        refuse_a_flood(present, a_minute, now)
    rest = random.choices(PSEUDONYM_SYMBOLS, k=PSEUDONYM_LENGTH - 1)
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
    return annotator, Trial.objects.bulk_create(trials)


def _emptiest_list(
    study: Study, at_work: Counter[int], random: Random, from_panel: bool, always: bool
) -> StudyList:
    taken = {each: each.included + at_work[each.pk] for each in study.lists.filter(retired=False)}
    config = study.config
    fewest = min(taken.values(), default=math.inf)
    # A panel counts its own places, and sends replacements before we hear of a dropout.
    panel_places = round(len(taken) * config.annotators_per_list * (1 + config.panel.surplus), 6)
    within_surplus = from_panel and sum(taken.values()) < panel_places
    if not taken or (fewest >= config.annotators_per_list and not within_surplus and not always):
        raise Refusal("study_full", _("This study has all the participants that it needs."))
    return random.choice([each for each, count in taken.items() if count == fewest])
