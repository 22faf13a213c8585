"""Which of a dataset's images each of a segmenter's annotations is about."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence

from annotation.importers.entries import Log
from annotation.workshop.segmentation.segmenter import Annotation


def match_images(
    annotations: Sequence[Annotation], image_files: Mapping[str, str], log: Log
) -> dict[str, Annotation]:
    """By image_id. `image_files` holds each image's file name, whether or not it exists."""
    by_name = defaultdict(set)
    for image_id, file_name in image_files.items():
        for name in _endings(file_name):
            by_name[name].add(image_id)
    matched: dict[str, Annotation] = {}
    for annotation in annotations:
        names = [ending for name in annotation.image_names for ending in (name, *_endings(name))]
        candidates = (by_name.get(name) or {name} & image_files.keys() for name in names)
        found = sorted(next(filter(None, candidates), ()))
        shown = annotation.image_names[0] if annotation.image_names else ""
        if not found:
            log.warn(annotation.place, f"'{shown}' is no image of the dataset, so it is left out.")
        elif len(found) > 1:
            message = f"'{shown}' may be {' or '.join(found[:5])}. Name its mask by the image_id."
            log.error(annotation.place, message)
        elif (first := matched.setdefault(found[0], annotation)) is not annotation:
            log.error(annotation.place, f"is about '{found[0]}', as is {first.place}. Keep one.")
    return matched


def _endings(path: str) -> list[str]:
    """a/b/c.png gives a/b/c, b/c and c."""
    parts = posixpath.splitext(path)[0].split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
