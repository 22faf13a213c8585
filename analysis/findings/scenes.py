"""The objects in a stimulus's image, and how its prompt stands to each."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from PIL import Image

from annotation.datasets.model import Dataset, Record
from annotation.masks.mentions import find_mentions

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
    return _described(dataset, stimulus.image_id, listed) if isinstance(listed, list) else []


def read_objects(dataset: Dataset, image_id: str, prompt: str) -> list[SceneObject]:
    """For an image and a prompt that no row lists objects for: the prompt's words decide."""
    segments = [s for s in _segments(dataset, image_id) if isinstance(s.get("category"), str)]
    mentions = find_mentions(prompt, [segment["category"] for segment in segments])
    listed = [
        {"segment_id": s.get("id"), "label": s["category"], "area": s.get("area")}
        | vars(mentions[s["category"]])
        for s in segments
    ]
    return _described(dataset, image_id, listed)


def mask_pixels(dataset: Dataset, image_id: str) -> int:
    """0 without a readable mask. Objects state their areas, so only its header is needed."""
    if image_id not in dataset.segmentations:
        return 0
    content = dataset.files.read(dataset.segmentations[image_id])
    try:
        mask = Image.open(io.BytesIO(content), formats=("PNG",))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return 0
    return mask.width * mask.height


def _described(dataset: Dataset, image_id: str, listed: Sequence[object]) -> list[SceneObject]:
    # Only the segmentation's JSON has `isthing`. Without it, every segment is a thing.
    background = [s.get("id") for s in _segments(dataset, image_id) if not s.get("isthing", 1)]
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


def _segments(dataset: Dataset, image_id: str) -> list[Record]:
    name = dataset.segmentations.get(image_id, "").rpartition(".")[0] + ".json"
    if name not in dataset.files:
        return []
    try:
        segments = json.loads(dataset.files.read(name))["segments_info"]
        return [segment for segment in segments if isinstance(segment, Mapping)]
    except (ValueError, LookupError, TypeError):
        return []
