"""Where a study with personal lists stands: its stage, what is decided, and what that saved."""

from dataclasses import dataclass

from annotation.assignment.stages import Stages
from annotation.design.stages import Look, count_outcomes, latest_of_pairs
from annotation.models import Study
from studyapp.console.setup.cost import cost_of_places


@dataclass(frozen=True)
class StageFigures:
    stage: int
    last: int
    is_over: bool
    look_is_due: bool
    latest: Look | None
    outcomes: dict[str, int]  # of the pairs
    planned_places: int
    money_saved: str


def stage_figures(study: Study) -> StageFigures:
    stages = Stages(study)
    latest = stages.looks[-1] if stages.looks else None
    return StageFigures(
        stage=stages.current - stages.is_over,
        last=stages.last,
        is_over=stages.is_over,
        look_is_due=stages.look_is_due,
        latest=latest,
        outcomes=count_outcomes(latest_of_pairs(stages.looks).values()),
        planned_places=stages.planned_places,
        money_saved=cost_of_places(study, latest.places_saved if latest else 0),
    )
