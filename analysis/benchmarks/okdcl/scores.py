"""From a model's or people's classes and maps to ACC and FRR, in percent with intervals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from analysis.benchmarks.okdcl.attention import Grid, attention_map
from analysis.stats.estimate import Estimate
from analysis.stats.pooled import Share, in_percent, pooled_gap, pooled_share
from annotation.importers.benchmarks.okdcl import RESERVED


@dataclass(frozen=True)
class Observation:
    sample_id: str
    true_class: int
    predicted_class: int | None
    attention: float  # the sum of the map
    on_object: Mapping[str, float]  # the sum of the map times each kind of mask
    object_share: float  # of the image, by the hard mask
    annotator: str = ""

    @property
    def right(self) -> bool:
        return self.predicted_class == self.true_class != RESERVED

    def accuracy(self) -> Share:
        return Share(self.right, 1, self.sample_id, self.annotator)

    def foreground(self, kind: str = "hard") -> Share:
        return Share(self.on_object[kind], self.attention, self.sample_id, self.annotator)


@dataclass(frozen=True)
class Scores:
    n: int
    acc: Estimate
    frr: Estimate  # pooled over images
    frr_mean: Estimate  # the mean of the images whose map is not all zero
    frr_soft: dict[str, Estimate]  # by each kind of soft mask that every sample has
    frr_uniform: float  # what a map that is the same everywhere would get
    zero_cams: int


@dataclass(frozen=True)
class Standing:
    rank: int
    name: str
    scores: Scores
    acc_gap: Estimate | None  # to the first, on the same images
    frr_gap: Estimate | None


def observe(
    sample_id: str,
    true_class: int,
    predicted_class: int | None,
    cam: ArrayLike,
    weights: Mapping[str, Grid],
    annotator: str = "",
) -> Observation:
    """`cam` is the true class's, of any size. `weights` holds `mask_weights` by kind."""
    looked = attention_map(cam)
    on_object = {kind: float(np.einsum("ij,ij", looked, mask)) for kind, mask in weights.items()}
    total, share = float(looked.sum()), float(weights["hard"].mean())
    return Observation(sample_id, true_class, predicted_class, total, on_object, share, annotator)


def score_observations(observations: Sequence[Observation]) -> Scores:
    """Each counts once, so an image may come once for each annotator."""
    hard = [o.foreground() for o in observations]
    each = [s._replace(part=min(s.part / s.whole, 1), whole=1) for s in hard if s.whole]
    soft = [kind for kind in observations[0].on_object if kind != "hard"]
    return Scores(
        n=len(observations),
        acc=in_percent(pooled_share([o.accuracy() for o in observations])),
        frr=_frr(hard),
        frr_mean=_frr(each),
        frr_soft={
            kind: _frr([o.foreground(kind) for o in observations])
            for kind in soft
            if all(kind in o.on_object for o in observations)
        },
        frr_uniform=100 * fmean(o.object_share for o in observations),
        zero_cams=len(hard) - len(each),
    )


def score_classes(observations: Sequence[Observation]) -> dict[int, Scores]:
    classes = defaultdict(list)
    for observation in observations:
        classes[observation.true_class].append(observation)
    return {index: score_observations(classes[index]) for index in sorted(classes)}


def rank_methods(methods: Mapping[str, Sequence[Observation]]) -> list[Standing]:
    """By ACC, then by FRR. Methods that tie in both share a rank."""
    scores = {name: score_observations(observations) for name, observations in methods.items()}
    keys = {name: (own.acc.value or 0, own.frr.value or 0) for name, own in scores.items()}
    first, *others = sorted(methods, key=keys.__getitem__, reverse=True)
    standings = [Standing(1, first, scores[first], None, None)]
    for name in others:
        acc_gap, frr_gap = (
            in_percent(
                pooled_gap(list(map(share, methods[name])), list(map(share, methods[first])))
            )
            for share in (Observation.accuracy, Observation.foreground)
        )
        rank = 1 + sum(key > keys[name] for key in keys.values())
        standings.append(Standing(rank, name, scores[name], acc_gap, frr_gap))
    return standings


def _frr(shares: Sequence[Share]) -> Estimate:
    if not any(share.whole for share in shares):
        return Estimate.undefined("every map is all zero")
    return in_percent(pooled_share(shares))
