"""What one finished session pays, and how long it is said to take."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count

from annotation.duration import estimated_minutes
from annotation.models import PanelStudy, Study
from annotation.panels.money import decimal_amount


@dataclass(frozen=True)
class PayTerms:
    reward: Decimal | None
    currency: str
    fee: float  # the panel's, as a share of the pay


def pay_terms(study: Study) -> PayTerms:
    panel = study.panel_settings
    reward = None if panel.reward is None else decimal_amount(round(panel.reward * 100))
    return PayTerms(reward, panel.currency, panel.fee)


def has_panel_study(study: Study) -> bool:
    """Whether it is linked to a study on Prolific, where places can then be added."""
    return PanelStudy.objects.filter(study=study).exists()


def advertised_minutes(study: Study) -> int:
    return study.panel_settings.minutes or session_minutes(study)


def session_minutes(study: Study) -> int:
    """By the first list, since lists differ by a trial or two."""
    kinds = study.lists.earliest("number").stimuli.order_by().values_list("kind")
    return estimated_minutes(dict(kinds.annotate(Count("id"))), study.config)
