"""Figures and stimuli as data addresses, small enough for a page that gets mailed around."""

import base64
import io
from dataclasses import dataclass

from PIL import Image

from annotation.design.model import Design
from annotation.errors import InputError
from annotation.files.images import open_image

THUMBNAIL_SIDE = 320
# Charts stay under this; a figure above it holds photographs, which WebP packs far better.
LARGEST_PNG = 400_000


@dataclass(frozen=True)
class Embedded:
    address: str
    width: int
    height: int


def embedded_figure(png: bytes) -> Embedded:
    image = Image.open(io.BytesIO(png))
    return _embedded(png, "png", image) if len(png) <= LARGEST_PNG else _as_webp(image)


class Thumbnails:
    """None for an image that is absent or broken, which is no reason to withhold the numbers."""

    def __init__(self, dataset: Design | None) -> None:
        self.dataset = dataset
        self.made: dict[str, Embedded | None] = {}

    def __call__(self, image_id: str) -> Embedded | None:
        if image_id not in self.made:
            self.made[image_id] = self._make(image_id)
        return self.made[image_id]

    def _make(self, image_id: str) -> Embedded | None:
        if not self.dataset or image_id not in self.dataset.images:
            return None
        try:
            image = open_image(self.dataset.image_bytes(image_id), image_id)
        except InputError:
            return None
        image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return _as_webp(image)


def _as_webp(image: Image.Image) -> Embedded:
    out = io.BytesIO()
    image.convert("RGB").save(out, "WEBP", quality=85, method=2)
    return _embedded(out.getvalue(), "webp", image)


def _embedded(content: bytes, kind: str, image: Image.Image) -> Embedded:
    return Embedded(f"data:image/{kind};base64,{base64.b64encode(content).decode()}", *image.size)
