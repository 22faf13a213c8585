"""A labelled split with its masks, and what submissions did on it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from analysis.benchmarks.okdcl.attention import mask_weights
from analysis.benchmarks.okdcl.scores import Observation, observe
from analysis.benchmarks.okdcl.submission import Submission
from annotation.importers.benchmarks.okdcl import Masks
from annotation.progress import with_progress

THREADS = 2  # Pillow decodes outside Python's lock; more would only hold more masks in memory


@dataclass(frozen=True)
class Split:
    classes: Mapping[str, int]  # each sample's true index
    masks: Mapping[str, Masks]  # by kind; each has every sample


@dataclass(frozen=True)
class Answers:
    """The hundredth of a submission that is scored, by sample."""

    team: str
    method: str
    predicted: Mapping[str, int]
    cams: Mapping[str, np.ndarray]  # of the true class


def answers_of(submission: Submission, classes: Mapping[str, int]) -> Answers:
    """Of equal scores the first counts, as in numpy and torch."""
    ids = submission.sample_ids
    cams = submission.cams[np.arange(len(ids)), [classes[sample_id] for sample_id in ids]]
    predicted = dict(zip(ids, submission.scores.argmax(axis=1).tolist(), strict=True))
    return Answers(submission.team, submission.method, predicted, dict(zip(ids, cams, strict=True)))


def observe_split(split: Split, methods: Sequence[Answers]) -> list[list[Observation]]:
    """For each method, an observation of each sample. Every mask is read once."""

    def observe_sample(sample_id: str) -> list[Observation]:
        weights = {k: mask_weights(masks.levels(sample_id), k) for k, masks in split.masks.items()}
        true = split.classes[sample_id]
        return [
            observe(sample_id, true, method.predicted[sample_id], method.cams[sample_id], weights)
            for method in methods
        ]

    with ThreadPoolExecutor(THREADS) as pool:
        by_sample = pool.map(observe_sample, split.classes)
        rows = list(with_progress(by_sample, "Scoring", len(split.classes)))
    return [list(column) for column in zip(*rows, strict=True)]
