"""StudyData from answers written out by hand."""

import pandas as pd

from analysis.inputs import load_files
from analysis.inputs.options import Options
from annotation.design.model import Design, Item, Pair, PairMember
from annotation.files.fileset import FileSet


def stimulus(sample_id, prompt=None, image=None, score=None, check=False, **labels):
    return Item(
        sample_id,
        prompt or sample_id,
        (image or sample_id,),
        attention_check=check,
        control_type=labels.get("control_type"),
        hypothetical_score=score,
        labels=labels,
    )


def pair(pair_id, reference, *tests):
    members = [PairMember(reference, "reference"), *(PairMember(test, "test") for test in tests)]
    return Pair(pair_id, tuple(members))


def study_data(
    ratings=None, rankings=None, stimuli=(), pairs=(), groups=(), marks=(), files=None, **options
):
    """`ratings` by sample id, each from its own annotator unless given as {annotator: rating};
    `rankings` as orders by group id; `marks` as (annotator, sample_id, x, y)."""
    rated = []
    for sample_id, given in (ratings or {}).items():
        names = (
            given if isinstance(given, dict) else [f"{sample_id}-{i}" for i in range(len(given))]
        )
        values = given.values() if isinstance(given, dict) else given
        rated += [(name, sample_id, value) for name, value in zip(names, values, strict=True)]
    ranked = [
        (f"a{i}", group_id, member, rank)
        for group_id, orders in (rankings or {}).items()
        for i, order in enumerate(orders)
        for rank, member in enumerate(order, 1)
    ]
    files, stimuli = files or {}, tuple(stimuli)
    dataset = Design(
        "partial-prompting",
        FileSet("dataset", {name: lambda name=name: files[name] for name in files}),
        images=_by_image(files, "images/"),
        stimuli=stimuli,
        rows=(),
        pairs=tuple(pairs),
        groups=tuple(groups),
        segmentations=_by_image(files, "segmentation/"),
    )
    return load_files(
        _table(rated, "annotator sample_id rating"),
        _table(ranked, "annotator group_id member rank"),
        dataset if stimuli else None,
        marks=_table(marks, "annotator sample_id x y"),
        options=Options(**options),
    )


def _table(rows, columns):
    return (
        pd.DataFrame(list(rows), columns=columns.split()).assign(excluded=False) if rows else None
    )


def _by_image(files, folder):
    names = [name for name in files if name.startswith(folder) and name.endswith(".png")]
    return {name.removeprefix(folder).removesuffix(".png"): name for name in names}
