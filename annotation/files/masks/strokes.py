"""What someone painted, as pixels."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from annotation.files.masks.rle import Mask


def painted(strokes: Iterable[Mapping[str, Any]], shape: tuple[int, ...]) -> Mask:
    """Points are shares of the width and height, and a radius is a share of the longer side."""
    height, width = shape
    canvas = Image.new("1", (width, height))
    pen = ImageDraw.Draw(canvas)
    for stroke in strokes:
        ink, across = int(not stroke.get("erase")), max(1, round(2 * stroke["radius"] * max(shape)))
        centres = [(point["x"] * width, point["y"] * height) for point in stroke["points"]]
        for x, y in centres:
            left, top = round(x - across / 2), round(y - across / 2)
            draw = pen.ellipse if across > 1 else pen.rectangle
            draw((left, top, left + across - 1, top + across - 1), fill=ink)
        for start, end in pairwise(centres):
            pen.line([start, end], fill=ink, width=across)
    return np.asarray(canvas)
