"""The limit on new sessions. It is by study, since no IP address is ever looked at."""

import math
from datetime import datetime, timedelta

from django.db.models import Count, Min, QuerySet

from annotation.languages import _
from annotation.models import Annotator
from annotation.refusal import Refusal

WINDOW = timedelta(minutes=1)


def refuse_a_flood(at_work: QuerySet[Annotator], limit: int, now: datetime) -> None:
    """Only those at work count: they hold the places, and an index finds them in any study."""
    new = at_work.filter(started_at__gt=now - WINDOW).aggregate(
        count=Count("pk"), first=Min("started_at")
    )
    if new["count"] >= limit:
        wait = min(new["first"] + WINDOW - now, WINDOW)  # another server's clock may be ahead
        detail = _("Many people are starting at once. Your turn will come in a moment.")
        raise Refusal("too_many", detail, retry_after=math.ceil(wait.total_seconds()))
