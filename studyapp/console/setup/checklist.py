"""What to look at before a study opens. None of it stops anyone from opening it."""

import math
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotation.config.read import changed_config, default_config
from annotation.domain.plan import digest
from annotation.models import Study, StudyList
from studyapp.console.models import Checklist
from studyapp.console.setup.cost import estimate_cost


def design_of(study: Study) -> str:
    """Changes with anything that the power depends on. Rebuilding the lists changes the key."""
    settings = study.config.model_dump_json(include={"annotators_per_list", "scale", "analysis"})
    return digest([study.key, settings])


def counted_lists(study: Study) -> QuerySet[StudyList]:
    shown, ranked = Q(stimuli__retired_reason="", stimuli__step=1), Q(stimuli__kind="ranking")
    checked = Q(stimuli__attention_check=True)
    return study.lists.annotate(
        items=Count("stimuli", filter=shown & ~ranked & ~checked),
        checks=Count("stimuli", filter=shown & checked),
        rankings=Count("stimuli", filter=shown & ranked),
    ).order_by("number")


def _precision(study: Study) -> dict[str, int]:
    """Half of a 95% interval at its widest: an accuracy of 50%, with everyone answering alike."""
    questions = study.stimuli.filter(step=1, attention_check=False, retired_reason="").count()
    return {"questions": questions, "points": round(min(50, 98 / math.sqrt(questions or 1)))}


def checklist_of(study: Study) -> dict[str, Any]:
    config = study.config
    stock = changed_config(default_config(config.benchmark), {"language": config.language}, "")
    checks = [each.checks for each in counted_lists(study).filter(retired=False)]  # type: ignore[attr-defined]
    stored = Checklist.objects.filter(study=study, design=design_of(study)).first()
    power = stored.power if stored else None
    return {
        "config": config,
        "own_consent": config.consent.strip() != stock.consent.strip(),
        "fewest_checks": min(checks, default=0),
        "most_checks": max(checks, default=0),
        "power": power,
        "powered": power and power["needed"] and power["needed"] <= config.annotators_per_list,
        "precision": _precision(study) if config.benchmark else None,
        "cost": estimate_cost(study, config),
    }
