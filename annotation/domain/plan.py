"""The plan that opening a study freezes, and its fingerprint."""

import hashlib
import json
from collections import defaultdict
from typing import Any

from annotation.config import StudyConfig
from annotation.config.columns import column_faults, label_names
from annotation.design.model import PlannedList
from annotation.errors import Problem, raise_problems
from annotation.models import Study, StudyList
from annotation.questions import ITEM

# How people are recruited, not what they are asked or how their answers are judged.
CHANGEABLE = frozenset({"annotators_per_list", "contact", "hold_minutes", "panel"})


def digest(value: Any) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def planned_lists(study: Study) -> list[PlannedList]:
    """The lists as they were built, retired stimuli included."""
    entries = StudyList.stimuli.through.objects.filter(studylist__study=study)
    entries = entries.exclude(stimulus__kind="instructed")  # the settings say what these are
    names: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for number, kind, name, item in entries.filter(stimulus__step=1).values_list(
        "studylist__number", "stimulus__kind", "stimulus__name", "stimulus__item"
    ):
        names[number][kind == "ranking"].append(item or name)
    return [
        PlannedList(number, tuple(sorted(samples)), tuple(sorted(groups)))
        for number, (samples, groups) in sorted(names.items())
    ]


def current_plan(study: Study) -> dict[str, Any]:
    """The files' digest covers the stimuli and the hypotheses, which are in the dataset."""
    lists = [[each.number, each.sample_ids, each.group_ids] for each in planned_lists(study)]
    settings = study.config.model_dump_json(exclude=set(CHANGEABLE))
    return {
        "format": 2,
        "files": digest(dict(study.files.values_list("name", "sha256"))),
        "lists": digest(lists),
        "settings": json.loads(settings),
    }


def check_columns(study: Study, config: StudyConfig) -> None:
    """A plan that names a column which the stored items lack must not be saved or frozen."""
    if config.analysis.model or config.analysis.system:
        labels = study.stimuli.filter(kind=ITEM).values_list("labels", flat=True)
        faults = column_faults(config.analysis, label_names(labels))
        raise_problems([Problem(".".join(map(str, key)), message) for key, message in faults])
