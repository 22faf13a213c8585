"""Small studies of the benchmarks, and people who know every answer."""

import json
import warnings

import numpy as np
from pycocotools import mask as coco
from scipy.ndimage import distance_transform_edt

from annotation.models import Study, Trial
from tests.conftest import ROOT
from tests.perception_files import question, write_questions
from tests.studies import command
from tests.visitors import Visitor

PARTONOMY, OKDCL = ROOT / "fixtures" / "partonomy", ROOT / "fixtures" / "okdcl"


def write_perception(folder, count=6, questions=None):
    own = questions or [question(index) for index in range(count)]
    return write_questions(folder / "PerceptionBench.jsonl", own)


def import_benchmark(path, slug, toml, folder, opened=True):
    config = folder / f"{slug}.toml"
    config.write_text(toml)
    command("import_dataset", path, "--study", slug, "--config", config, *["--open"] * opened)
    return Study.objects.get(slug=slug)


def pixels_of(rle):
    rle = rle[0] if isinstance(rle, list) else rle
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return coco.decode({"size": rle["size"], "counts": rle["counts"].encode()}).astype(bool)


def deep_inside(mask):
    """The centre of a pixel that is as far from the mask's edge as any."""
    row, column = np.unravel_index(
        distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1].argmax(), mask.shape
    )
    return {"x": float(column + 0.5) / mask.shape[1], "y": float(row + 0.5) / mask.shape[0]}


def right_answer(trial):
    right = trial.stimulus.right_answer
    if "masks" in right:
        part = trial.stimulus.options[trial.shown[0]]["name"] if trial.shown else "object"
        return {"points": [deep_inside(pixels_of(right["masks"][part]))]}
    return {"choice": trial.shown.index(right["option"])} if "option" in right else right


def wrong_answer(trial):
    if trial.stimulus.kind == "choice":
        return {"choice": (right_answer(trial)["choice"] + 1) % len(trial.shown)}
    return {"text": "no idea"} if trial.stimulus.kind == "text" else {"absent": True}


def trials_of(visitor):
    own = Trial.objects.filter(annotator__pseudonym=visitor.name).select_related("stimulus")
    return list(own.order_by("position"))


def take(slug, how=right_answer, rt_ms=5000):
    """One person's whole session, through the API."""
    visitor = Visitor(slug).arrive()
    for trial in trials_of(visitor):
        assert visitor.put(trial.position, how(trial) | {"rt_ms": rt_ms})[0] == 201
    assert visitor.complete()[0] == 200
    return visitor


def results_of(folder, *source):
    command("analyze", *source, "--out", folder / "results", "--no-figures")
    return json.loads((folder / "results" / "results.json").read_text())
