"""What people painted, with the outline of the dataset's mask, to lay over an image."""

import io
from collections.abc import Iterable

import numpy as np
from PIL import Image

from annotation.files.masks.rle import decode_mask, resized_mask
from annotation.files.masks.strokes import painted
from annotation.models import Answer, Stimulus
from annotation.questions.region import part_of

PAINT, OUTLINE, HALO = (255, 0, 255), (0, 0, 0, 255), (255, 255, 255, 255)
FULL_ALPHA = 150


def region_picture(stimulus: Stimulus, part: str, answers: Iterable[Answer], side: int) -> bytes:
    """The more people painted a place, the stronger its colour."""
    target = decode_mask((stimulus.right_answer or {})["masks"][part])
    shape = tuple(max(1, length * side // max(target.shape)) for length in target.shape)
    counts, people = np.zeros(shape), 0
    for answer in answers:
        answer.trial.stimulus = stimulus
        if not answer.skipped and part_of(answer.trial) == part:
            counts += painted(answer.value["strokes"], shape)
            people += 1
    pixels = np.zeros((*shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = PAINT, FULL_ALPHA * counts / max(people, 1)
    inside = resized_mask(target, shape)
    for reach, colour in ((3, HALO), (1, OUTLINE)):
        padded = np.pad(inside, reach, "edge")
        far = 2 * reach
        across = padded[reach:-reach, far:] != padded[reach:-reach, :-far]
        pixels[across | (padded[far:, reach:-reach] != padded[:-far, reach:-reach])] = colour
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, "PNG", compress_level=1)
    return out.getvalue()
