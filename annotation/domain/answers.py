"""Checking an answer, and storing it exactly once."""

import json
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation.config import StudyConfig
from annotation.languages import _
from annotation.models import Answer, Trial, sql
from annotation.refusal import Refusal, invalid, withdrawn
from annotation.trials import KINDS
from annotation.trials.kind import TrialKind, Value, is_number

TIMINGS = ("rt_ms", "first_choice_ms", "changes", "hidden_ms")
MAX_TIMING = 10**12
SKIP = {"skipped": "image_failed"}


def record_answer(trial: Trial, given: Value, now: datetime | None = None) -> bool:
    """True if stored now, False if this very answer was stored before."""
    value, timings = clean_answer(trial, given, trial.annotator.study.config)
    if trial.stimulus.step > 1 and not _follows_an_answer(trial):
        raise Refusal("locked", _("Answer the one before this first."))
    now = now or timezone.now()
    row = {"trial_id": trial.pk, "value": value, "answered_at": now, **timings}
    with transaction.atomic(savepoint=False):
        # This also locks the annotator, so a retry or a withdrawal waits for its turn.
        present = sql.note_presence(trial.annotator_id, now)
        if present and sql.insert_answer(row):
            return True
        earlier = list(Answer.objects.filter(pk=trial.pk).values_list("value", flat=True))
    if not present:
        raise withdrawn()
    if earlier != [value]:
        raise Refusal("already_answered", _("This one was answered before; that answer stays."))
    return False


def _follows_an_answer(trial: Trial) -> bool:
    before = Trial.objects.filter(annotator=trial.annotator_id, position=trial.position - 1)
    return before.filter(answer__isnull=False).exists()


def clean_answer(trial: Trial, given: Value, config: StudyConfig) -> tuple[Value, dict[str, int]]:
    kind = KINDS[trial.stimulus.kind]
    timings = {name: _timing(name, given[name]) for name in TIMINGS if given.get(name) is not None}
    answer = {name: value for name, value in given.items() if name not in TIMINGS}
    if "skipped" in answer:
        if answer != SKIP:
            raise invalid(_("A skip is {skip}, with no answer beside it.", skip=json.dumps(SKIP)))
        return answer, timings
    if unknown := sorted(answer.keys() - kind.fields):
        raise _unknown_field(unknown[0][:60], kind)
    return kind.clean(answer, trial, config), timings


def _unknown_field(name: str, kind: TrialKind) -> Refusal:
    fault = _("{name} is not part of a {kind}.", name=ascii(name), kind=kind.shown_as)
    if near := get_close_matches(name.lower(), [*kind.fields, *TIMINGS], n=1):
        return invalid(_("{fault} Did you mean '{name}'?", fault=fault, name=near[0]))
    return invalid(fault)


def _timing(name: str, value: Any) -> int:
    if not is_number(value) or not 0 <= value <= MAX_TIMING:
        raise invalid(
            _("'{name}' must be a number from 0 to {limit}.", name=name, limit=MAX_TIMING)
        )
    return round(value)
