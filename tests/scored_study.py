"""Metric scores written out by hand, added to a study."""

from dataclasses import replace

import pandas as pd

from analysis.inputs import load_files


def with_scores(data, lower_is_better=(), **metrics):
    """Each metric's scores by sample id, or by (image_id, prompt) for a member without one."""
    rows = [
        (name, float(score), *((None, *key) if isinstance(key, tuple) else (key, None, None)))
        for name, scores in metrics.items()
        for key, score in scores.items()
    ]
    scores = pd.DataFrame(rows, columns=["metric", "score", "sample_id", "image_id", "prompt"])
    return replace(data, metric_scores=scores, lower_is_better=frozenset(lower_is_better))


def tifa160(public_data, metrics):
    """With the metrics named, and a constant one."""
    scores = pd.read_csv(public_data / "tifa160/metrics.csv", dtype=str)[["sample_id", *metrics]]
    return load_files(public_data / "tifa160/ratings.csv", metrics=[scores.assign(constant="1")])
