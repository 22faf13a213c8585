"""A part of an image, pointed at or painted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from annotation.config import StudyConfig
from annotation.design.benchmark import WHOLE_OBJECT
from annotation.files.masks.rle import Mask, decode_mask, encode_mask
from annotation.files.masks.strokes import painted
from annotation.gold import region_passes
from annotation.languages import _
from annotation.models import Trial
from annotation.refusal import invalid
from annotation.simulation.people import Person
from annotation.trials.kind import TrialKind, Value, is_number, is_point, right_answer

MAX_STROKES, MAX_POINTS = 200, 5000
MIN_RADIUS, POINT_RADIUS, MAX_RADIUS = 0.001, 0.02, 0.1  # of the image's longer side
SIMULATED_DABS = 40


def clean(answer: Value, trial: Trial, config: StudyConfig) -> Value:
    strokes, points = answer.get("strokes", []), answer.get("points", [])
    if not (isinstance(strokes, list) and isinstance(points, list)):
        raise invalid(_("'strokes' and 'points' must be lists."))
    strokes = [*strokes, *({"radius": POINT_RADIUS, "points": [point]} for point in points)]
    if "absent" in answer:
        if answer["absent"] is not True or strokes:
            raise invalid(_("'absent' must be true, with nothing marked beside it."))
        return {"strokes": []}
    cleaned = [_clean_stroke(stroke) for stroke in strokes[: MAX_STROKES + 1]]
    if len(cleaned) > MAX_STROKES or sum(len(each["points"]) for each in cleaned) > MAX_POINTS:
        limits = {"strokes": MAX_STROKES, "points": MAX_POINTS}
        raise invalid(_("A region has up to {strokes} strokes and {points} points.", **limits))
    if all(stroke.get("erase") for stroke in cleaned):
        raise invalid(_("Mark something, or set 'absent' to true."))
    return {"strokes": cleaned}


def _clean_stroke(stroke: Any) -> Value:
    fields = stroke if isinstance(stroke, dict) else {}
    radius, points, erase = fields.get("radius"), fields.get("points"), fields.get("erase", False)
    if not (
        fields.keys() <= {"radius", "points", "erase"}
        and is_number(radius)
        and MIN_RADIUS <= fields["radius"] <= MAX_RADIUS
        and isinstance(erase, bool)
        and isinstance(points, list)
        and points
        and all(map(is_point, points))
    ):
        raise invalid(
            _(
                "A stroke needs a radius from {low} to {high}, "
                "and points with x and y from 0 to 1.",
                low=MIN_RADIUS,
                high=MAX_RADIUS,
            )
        )
    rounded = [{axis: round(float(point[axis]), 6) for axis in "xy"} for point in points]
    return {"radius": round(fields["radius"], 6), "points": rounded} | (
        {"erase": True} if erase else {}
    )


def part_of(trial: Trial) -> str:
    return trial.stimulus.options[trial.shown[0]]["name"] if trial.shown else WHOLE_OBJECT


def target_of(trial: Trial) -> Mask:
    return decode_mask(right_answer(trial)["masks"][part_of(trial)])


def passes(answer: Value, trial: Trial) -> bool:
    target = target_of(trial)
    return region_passes(painted(answer["strokes"], target.shape), target)


def rows(answer: Value, trial: Trial) -> Iterator[dict[str, Any]]:
    marked = painted(answer["strokes"], target_of(trial).shape)
    yield {
        "item": trial.stimulus.item,
        "part": part_of(trial),
        "segmentation": encode_mask(marked),
        "area": int(marked.sum()),
        "absent": not answer["strokes"],
        "attention_check": trial.stimulus.attention_check,
    }


def simulate(person: Person, trial: Trial, config: StudyConfig) -> Value:
    random, target = person.random, target_of(trial)
    rows, columns = np.nonzero(target)
    if not (len(rows) and person.knows(trial.stimulus.name, trial.stimulus.attention_check)):
        return {"points": [{"x": random.random(), "y": random.random()}]}
    height, width = target.shape
    reach = np.sqrt(len(rows) / SIMULATED_DABS) * 0.8 / max(height, width)
    radius = float(np.clip(reach, MIN_RADIUS, MAX_RADIUS))
    points = (
        {"x": float(columns[at] + 0.5) / width, "y": float(rows[at] + 0.5) / height}
        for at in random.choices(range(len(rows)), k=SIMULATED_DABS)
    )
    return {"strokes": [{"radius": radius, "points": [point]} for point in points]}


REGION = TrialKind(
    name="region",
    question=lambda stimulus, config: config.questions.region,
    fields=frozenset({"strokes", "points", "absent"}),
    clean=clean,
    table="regions",
    columns=("item", "part", "segmentation", "area", "absent", "attention_check"),
    rows=rows,
    simulate=simulate,
    typical_ms=15_000,
    details=lambda stimulus: {"limits": {"strokes": MAX_STROKES, "points": MAX_POINTS}},
    passes=passes,
    options_shown=1,
)
