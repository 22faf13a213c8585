"""A scene as an image, and as the id of the object that shows at each of its pixels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from annotation.errors import InputError
from annotation.workshop.drawing.layers import render_layer
from annotation.workshop.drawing.objects import DrawnObject
from annotation.workshop.drawing.scenes import Scene, SceneObject


@dataclass(frozen=True)
class DrawnSegment:
    label: str
    is_thing: bool
    attributes: Mapping[str, Any]


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    ids: NDArray[np.uint32]  # 0 where there is no object
    segments: Mapping[int, DrawnSegment]  # those that show, bottom to top
    hidden: list[SceneObject]  # placed in the scene, yet not to be seen


def paint_scene(scene: Scene) -> Picture:
    image = Image.new("RGBA", scene.canvas.size, scene.canvas.background)
    ids = np.zeros(scene.canvas.size[::-1], np.uint32)
    numbers: dict[DrawnObject | str, int] = {}
    segments: dict[int, DrawnSegment] = {}
    copies: list[tuple[SceneObject, set[int]]] = []
    for placed in sorted(scene.objects.values(), key=lambda placed: placed.placement.layer):
        for at in placed.placement.at or [None]:
            layer = render_layer(placed, at, scene.canvas.size)
            image.alpha_composite(layer.colors, (layer.left, layer.top))
            window = ids[layer.top :, layer.left :][: layer.colors.height, : layer.colors.width]
            own = set()
            for owner, mask in layer.masks:
                number = 0
                if owner:
                    # COCO has one segment for all of a picture's sky or grass.
                    key = owner if owner.is_thing else owner.label
                    number = numbers.setdefault(key, len(numbers) + 1)
                    attributes = placed.placement.attributes if owner.is_whole else {}
                    segments.setdefault(
                        number, DrawnSegment(owner.label, owner.is_thing, attributes)
                    )
                    own.add(number)
                window[mask] = number
            if not own:
                message = 'has no object. Mark the shapes of each one: <g data-label="cup">.'
                raise InputError(placed.problem(message))
            copies.append((placed, own))
    visible = set(np.flatnonzero(np.bincount(ids.ravel())).tolist())
    return Picture(
        image.convert("RGB"),
        ids,
        {number: segment for number, segment in segments.items() if number in visible},
        [placed for placed, own in copies if not own & visible],
    )
