"""How long a study's session is said to take, which its pay is measured against."""

from django.db.models import Count

from annotation.config.duration import estimated_minutes
from annotation.models import Study


def advertised_minutes(study: Study) -> int:
    return study.panel_settings.minutes or session_minutes(study)


def session_minutes(study: Study) -> int:
    """By the first list, since lists differ by a trial or two."""
    kinds = study.lists.earliest("number").stimuli.order_by().values_list("kind")
    return estimated_minutes(dict(kinds.annotate(Count("id"))), study.config)
