"""The objects in a stimulus's image, and how its prompt stands to each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from annotation.datasets.model import Dataset

Status = Literal["mentioned", "negated", "unmentioned"]


@dataclass(frozen=True)
class SceneObject:
    segment_id: int | None
    label: str
    status: Status
    area: float  # in pixels
    thing: bool  # False for background such as sky or wall


def scene_objects(dataset: Dataset, sample_id: str) -> list[SceneObject]:
    stimulus = dataset.by_id[sample_id]
    listed = stimulus.labels.get("objects")
    if not isinstance(listed, list):
        return []
    background = _background_ids(dataset, stimulus.image_id)
    objects = []
    for entry in (entry for entry in listed if isinstance(entry, Mapping)):
        segment_id, area = entry.get("segment_id"), entry.get("area")
        segment_id = segment_id if isinstance(segment_id, int) else None
        status: Status = "mentioned" if entry.get("mentioned") else "unmentioned"
        objects.append(
            SceneObject(
                segment_id,
                str(entry.get("label")),
                "negated" if entry.get("negated") else status,
                area if isinstance(area, int | float) else 0,
                segment_id not in background,
            )
        )
    return objects


def _background_ids(dataset: Dataset, image_id: str) -> list[int]:
    """Only the segmentation's JSON has `isthing`. Without it, every segment is a thing."""
    name = dataset.segmentations.get(image_id, "").rpartition(".")[0] + ".json"
    if name not in dataset.files:
        return []
    try:
        segments = json.loads(dataset.files.read(name))["segments_info"]
        return [segment["id"] for segment in segments if not segment.get("isthing", 1)]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
