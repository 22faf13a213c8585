"""OKD-CL: name the class among a few, then mark what you went by."""

from collections.abc import Mapping
from random import Random
from typing import Any

from annotation.assignment.lists.chance import shuffled
from annotation.design.benchmark import WHOLE_OBJECT
from annotation.errors import InputError, Problem, counted
from annotation.files.fileset import FileSet
from annotation.files.masks.rle import encode_mask
from annotation.importers.benchmarks.okdcl import (
    LABELS_FILE,
    MASK_FOLDERS,
    NAMES_FILE,
    OkdCl,
    read_okdcl,
)
from annotation.importers.benchmarks.writer import GOLD_ITEMS, QuestionWriter
from annotation.progress import with_progress

OPTIONS = 5
# An object of this share of its image is plain to see, and a random dab mostly misses it.
GOLD_SHARE = 0.3


def convert(files: FileSet, name: str) -> FileSet:
    dataset, writer = read_okdcl(files), QuestionWriter("okdcl", files.origin)
    hard = dataset.masks.get("hard")
    samples = [sample for sample in sorted(dataset.labels) if hard and sample in hard]
    if not (hard and samples):
        message = (
            f"has no image with both a class (its folder, or a row of {LABELS_FILE}) "
            f"and a mask in {MASK_FOLDERS['hard']}."
        )
        raise InputError(Problem(files.origin, message))
    names = _class_names(dataset, {dataset.labels[sample] for sample in samples}, files)
    shares, fields = {}, {}
    for sample in with_progress(samples, "Reading the images"):
        synset, mask = dataset.labels[sample], hard.levels(sample) > 0
        rivals = shuffled((s for s in names if names[s] != names[synset]), Random(sample))
        # Two classes can share a name, as the two cranes do.
        offered = [synset, *{names[rival]: rival for rival in rivals}.values()][:OPTIONS]
        shares[sample] = mask.mean()
        fields[sample] = {
            "category": names[synset],
            "images": [writer.image(dataset.images.read(sample))],
            "steps": _steps([names[each] for each in offered], encode_mask(mask)),
            "labels": {"synset": synset, "split": dataset.split(sample)},
            "outputs": [dataset.class_to_id[each] for each in offered],
        }
        writer.add(dataset.images.place(sample), id=sample, **fields[sample])
    for sample in sorted(samples, key=lambda s: abs(shares[s] - GOLD_SHARE))[:GOLD_ITEMS]:
        writer.add_check(**fields[sample])
    left_out = len(dataset.images.names) - len(samples)
    warning = f"Left out, for want of a class or a hard mask: {counted(left_out, 'image')}."
    return writer.files(warnings=[warning] if left_out else [])


def _steps(options: list[str], mask: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": "class", "kind": "choice", "options": options, "right": 0},
        {"name": "evidence", "kind": "region", "masks": {WHOLE_OBJECT: mask}},
    ]


def _class_names(dataset: OkdCl, used: set[str], files: FileSet) -> dict[str, str]:
    """Of the classes that have a name, since nobody can choose among synsets."""
    names = {synset: name for synset, name in dataset.class_names.items() if name != synset}
    if unnamed := sorted(used - names.keys()):
        message = (
            f"must name every class for people to choose from, in the columns synset and name. "
            f"It lacks {counted(len(unnamed), 'class', 'classes')}, such as {unnamed[0]}."
        )
        raise InputError(Problem(files.place(NAMES_FILE), message))
    return names
