"""What the simulation takes to be true: each stimulus's chance of each point of the scale."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from analysis.stats.contrasts import Numbers
from annotation.design.model import Design
from annotation.scale import Scale

DEFAULT_SPREAD = 0.2  # of the scale's range: 0.8 points of five
# A mean of exactly 5 would leave nobody room to disagree, and promise far too much.
ROOM_AT_THE_ENDS = 1 / 16  # of the range: a quarter of a point of five
# The bell counts as this many ratings beside a pilot's, whose own shape wins once it is large.
BELL_WEIGHT = 5


@dataclass(frozen=True)
class Truth:
    chances: Mapping[str, Numbers]  # by sample id
    spread: float  # the standard deviation of opinions before rounding, in points
    piloted: int  # stimuli whose chances come from a pilot


def bells(means: Numbers, spread: float, scale: Scale) -> Numbers:
    """Normal opinions, rounded to the nearest point; each is placed so that it has its mean."""
    points = (np.array(scale.points) - scale.low) / scale.span
    cuts = (points[1:] + points[:-1]) / 2
    wanted = np.clip((means - scale.low) / scale.span, ROOM_AT_THE_ENDS, 1 - ROOM_AT_THE_ENDS)

    def chances(centres: Numbers) -> Numbers:
        below = ndtr((cuts - centres[:, None]) * scale.span / spread)
        return np.diff(below, prepend=0, append=1)

    centres = np.linspace(-2, 3, 1001)
    return chances(np.interp(wanted, chances(centres) @ points, centres))


def assume_truth(
    dataset: Design, scale: Scale, pilot: Mapping[str, Numbers], spread: float | None
) -> Truth:
    """`pilot` counts each stimulus's ratings by scale point; others go by `hypothetical_score`."""
    points = np.array(scale.points)
    if spread is None:
        spread = _fitted_spread(np.array(list(pilot.values())).reshape(-1, len(points)), scale)
    means = {
        stimulus.sample_id: scale.from_five_points(stimulus.hypothetical_score)
        for stimulus in dataset.stimuli
        if stimulus.hypothetical_score is not None
    }
    means |= {name: counts @ points / counts.sum() for name, counts in pilot.items()}
    chances = dict(zip(means, bells(np.array(list(means.values())), spread, scale), strict=True))
    for name, counts in pilot.items():
        chances[name] = (counts + BELL_WEIGHT * chances[name]) / (counts.sum() + BELL_WEIGHT)
    return Truth(chances, spread, len(pilot))


def _fitted_spread(counts: Numbers, scale: Scale) -> float:
    """The spread at which the bells vary as much as the pilot's ratings do within a stimulus."""
    counts = counts[counts.sum(1) > 1]
    if not len(counts):
        return DEFAULT_SPREAD * scale.span
    points, n = np.array(scale.points), counts.sum(1)
    means = counts @ points / n
    observed = (counts @ points**2 - n * means**2).sum()

    def miss(spread: float) -> float:
        chances = bells(means, spread, scale)
        return abs((n - 1) @ (chances @ points**2 - (chances @ points) ** 2) - observed)

    return float(min(np.linspace(0.05, 0.6, 45) * scale.span, key=miss))
