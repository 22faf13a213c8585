"""The launch checklist's power. It lies outside the console, which must not load pandas."""

from typing import Any

from django.urls import reverse

from analysis.power.curve import find_power
from analysis.power.text import SUMMARY_RUNS, kind_label
from annotation.domain.plan import planned_lists
from annotation.storage import stored_dataset
from studyapp.console.models import Checklist, Job
from studyapp.console.setup.checklist import design_of


def run(job: Job) -> dict[str, Any]:
    study = job.study
    assert study
    dataset, lists = stored_dataset(study), planned_lists(study)
    power = find_power(dataset, lists, study.config, sizes=(), runs=SUMMARY_RUNS)
    figures = {
        "target": power.target,
        "needed": power.needed,
        "stand_ins": power.stand_ins,
        "kinds": [
            {
                "name": kind_label(kind, power.margin),
                "chance": power.at(power.planned).power(kind),
                "needed": needed,
            }
            for kind, needed in power.needed_by_kind.items()
        ],
    }
    Checklist.objects.update_or_create(
        study=study, defaults={"power": figures, "design": design_of(study)}
    )
    return {"url": reverse("launch", args=[study.slug]), "message": "The power is worked out."}
