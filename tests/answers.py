"""StudyData from answers written out by hand."""

import numpy as np
import pandas as pd

from analysis.data import StudyData
from annotation.datasets.model import Dataset, Pair, PairMember, Stimulus, flat_labels
from annotation.files import FileSet


def stimulus(sample_id, prompt=None, image=None, score=None, check=False, **labels):
    return Stimulus(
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


def study_data(ratings=None, rankings=None, stimuli=(), pairs=(), groups=(), marks=(), **more):
    """`ratings` by sample id, each from its own annotator unless given as {annotator: rating};
    `rankings` as orders by group id; `marks` as (annotator, sample_id, x, y)."""
    known = {s.sample_id: s for s in [*map(stimulus, ratings or ()), *stimuli]}
    rated = [
        (annotator, sample_id, float(rating), False, known[sample_id].attention_check)
        for sample_id, given in (ratings or {}).items()
        for annotator, rating in (
            given
            if isinstance(given, dict)
            else {f"{sample_id}-{i}": r for i, r in enumerate(given)}
        ).items()
    ]
    ranked = [
        (f"a{i}", group_id, member, rank, False)
        for group_id, orders in (rankings or {}).items()
        for i, order in enumerate(orders)
        for rank, member in enumerate(order, 1)
    ]
    labels = pd.DataFrame([flat_labels(s.labels) for s in known.values()], index=list(known))
    table = pd.DataFrame(
        [
            (s.prompt, s.image_id, s.attention_check, s.hypothetical_score, s.prompt)
            for s in known.values()
        ],
        columns=["prompt", "image_id", "attention_check", "hypothetical_score", "cluster"],
        index=pd.Index(list(known), name="sample_id"),
    ).astype({"attention_check": bool, "hypothetical_score": float})
    dataset = None
    if stimuli or groups:
        files = more.pop("files", {})
        dataset = Dataset(
            "partial-prompting",
            FileSet("dataset", {name: lambda name=name: files[name] for name in files}),
            images=_by_image(files, "images/"),
            stimuli=tuple(stimuli),
            rows=(),
            pairs=tuple(pairs),
            groups=tuple(groups),
            segmentations=_by_image(files, "segmentation/"),
        )
    rating_columns = ["annotator", "sample_id", "rating", "excluded", "attention_check"]
    return StudyData(
        finished_ratings=pd.DataFrame(rated, columns=rating_columns)
        .astype({"rating": float, "excluded": bool, "attention_check": bool})
        .assign(rt_ms=np.nan),
        finished_rankings=pd.DataFrame(
            ranked, columns=["annotator", "group_id", "member", "rank", "excluded"]
        ).astype({"rank": int, "excluded": bool}),
        marks=pd.DataFrame(list(marks), columns=["annotator", "sample_id", "x", "y"]),
        stimuli=table.join(labels),
        factors=tuple(labels.columns),
        metric_scores=pd.DataFrame(columns=["metric", "score", "sample_id", "image_id", "prompt"]),
        dataset=dataset,
        **more,
    )


def _by_image(files, folder):
    names = [name for name in files if name.startswith(folder) and name.endswith(".png")]
    return {name.removeprefix(folder).removesuffix(".png"): name for name in names}
