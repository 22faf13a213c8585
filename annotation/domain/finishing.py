"""Ending a session: the completion code, and the way back to the panel."""

from datetime import datetime
from urllib.parse import quote

from django.db import transaction
from django.utils import timezone

from annotation.domain.locks import lock_study
from annotation.domain.review import review_annotator
from annotation.models import Annotator, PanelIdentity
from annotation.panels import PANELS
from annotation.refusal import Refusal, withdrawn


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
