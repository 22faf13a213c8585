"""What an annotator does beside answering: the profile, the comment, finishing, withdrawing."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from django.db import transaction
from django.utils import timezone

from annotation.config import ProfileQuestion, StudyConfig
from annotation.domain.locks import lock_study
from annotation.domain.review import review_annotator, review_list
from annotation.models import Annotator, PanelIdentity
from annotation.panels import PANELS
from annotation.refusal import Refusal, invalid, withdrawn
from annotation.tables.text import UNSTORABLE

MAX_COMMENT = 10_000
MAX_PROFILE_TEXT = 500


def save_profile(annotator: Annotator, given: Mapping[str, Any]) -> None:
    _update(annotator, profile=clean_profile(given, annotator.study.config))


def save_comment(annotator: Annotator, comment: Any) -> None:
    _update(annotator, comment=clean_comment(comment))


def clean_profile(given: Mapping[str, Any], config: StudyConfig) -> dict[str, str]:
    if unknown := given.keys() - {question.name for question in config.profile}:
        raise invalid(f"This study has no profile question {min(unknown)[:60]!a}.")
    return {each.name: _profile_answer(each, given.get(each.name)) for each in config.profile}


def clean_comment(comment: Any) -> str:
    return _text("comment", comment, MAX_COMMENT)


def _profile_answer(question: ProfileQuestion, given: Any) -> str:
    as_text = "" if given is None else str(given) if type(given) is int else given
    answer = _text(question.name, as_text, MAX_PROFILE_TEXT).strip()
    if question.required and not answer:
        raise invalid(f"'{question.name}' needs an answer.")
    if answer and question.options and answer not in question.options:
        raise invalid(f"'{question.name}' must be one of its options.")
    return answer


def _text(name: str, given: Any, limit: int) -> str:
    if not isinstance(given, str) or len(given) > limit:
        raise invalid(f"'{name}' must be text of up to {limit:,} characters.")
    # Half an emoji is no reason to lose the rest of what someone wrote.
    return UNSTORABLE.sub("\ufffd", given)


def _update(annotator: Annotator, **fields: Any) -> None:
    present = Annotator.objects.filter(pk=annotator.pk)
    if not present.update(last_seen_at=timezone.now(), **fields):
        raise withdrawn()


@transaction.atomic
def finish(annotator: Annotator, now: datetime | None = None) -> Annotator:
    """The annotator with their code, once every answer is stored. It is the same every time."""
    study = annotator.study
    lock_study(study)
    current = study.annotators.select_for_update().filter(pk=annotator.pk).first()
    if current is None:
        raise withdrawn()
    if current.finished_at:
        return current
    unanswered = current.trials.filter(answer=None, stimulus__retired_reason="")
    if missing := sorted(unanswered.values_list("position", flat=True)):
        raise Refusal("incomplete", "Some answers have not reached us yet.", missing=missing)
    current.finished_at = current.last_seen_at = now or timezone.now()
    current.completion_code = study.completion_code
    current.redirect_url = _redirect_url(current)
    current.save(update_fields=["finished_at", "last_seen_at", "completion_code", "redirect_url"])
    review_annotator(current)
    return current


def _redirect_url(annotator: Annotator) -> str:
    settings = annotator.study.config.panel
    identity = PanelIdentity.objects.filter(annotator=annotator).first()
    if identity:
        template = PANELS[annotator.panel].redirect_url(settings)
    else:
        template = "" if "{id}" in settings.redirect_url else settings.redirect_url
    participant = quote(identity.participant_id, safe="") if identity else ""
    return template.replace("{code}", quote(annotator.completion_code)).replace("{id}", participant)


@transaction.atomic
def withdraw(annotator: Annotator) -> None:
    """Erase the person and their answers, and free their place."""
    study = annotator.study
    lock_study(study)
    # Locked first, so that an answer on its way in is erased too and not left behind.
    current = study.annotators.select_for_update().filter(pk=annotator.pk).first()
    if current is None:
        return
    study.withdrawals.create(keyed_hash=current.panel_hash or current.resume_hash)
    current.delete()
    if study.config.quality.correlation_is_flag:
        review_list(current.study_list)
