"""Simulated ratings from a cumulative-logit mixed model whose every parameter is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.inputs import Options, load_files

RELATIONS = np.array(["match", "addition", "mismatch"])
EFFECTS = {"relation[addition]": -1.0, "relation[mismatch]": -4.0, "visual_style[svg]": 0.4}


@dataclass(frozen=True)
class Population:
    """Stimuli and annotators are dealt into `lists` that share neither."""

    stimuli: int = 159
    lists: int = 10
    annotators: int = 600
    ratings_per_stimulus: int | None = None  # if given, from annotators drawn at random instead
    thresholds: tuple[float, ...] = (-6.5, -5.0, -3.5, -1.5)
    relation_shares: tuple[float, ...] = (1 / 3, 1 / 3, 1 / 3)
    stimulus_deviations: tuple[float, ...] = (1.3, 1.3, 1.3)  # by relation
    annotator_deviation: float = 0.8
    style_deviation: float = 0  # of annotators' own effect of style, which goes with their bias

    def draw(self, rng):
        places = (np.arange(self.stimuli) + 0.5) / self.stimuli
        relation = rng.permutation(np.searchsorted(np.cumsum(self.relation_shares), places))
        svg = rng.permutation(places < 0.42)
        addition, mismatch, style = EFFECTS.values()
        quality = np.array([0, addition, mismatch])[relation] + style * svg
        quality += rng.normal(0, np.array(self.stimulus_deviations)[relation])
        bias = rng.normal(0, self.annotator_deviation, self.annotators)
        stimulus, annotator = self._who_rates_what(rng)
        felt = quality[stimulus] + bias[annotator] + rng.logistic(size=len(stimulus))
        if self.style_deviation:
            taste = 0.5 * bias / self.annotator_deviation + rng.normal(0, 0.87, self.annotators)
            felt += self.style_deviation * taste[annotator] * svg[stimulus]
        return pd.DataFrame(
            {
                "annotator": annotator,
                "sample_id": stimulus,
                "rating": 1 + np.searchsorted(self.thresholds, felt),
                "relation": RELATIONS[relation[stimulus]],
                "visual_style": np.where(svg[stimulus], "svg", "photo"),
            }
        )

    def _who_rates_what(self, rng):
        each = self.ratings_per_stimulus or self.annotators // self.lists
        stimulus = np.repeat(np.arange(self.stimuli), each)
        if self.ratings_per_stimulus:
            drawn = [rng.choice(self.annotators, each, replace=False) for _ in range(self.stimuli)]
            return stimulus, np.concatenate(drawn)
        return stimulus, stimulus % self.lists * each + np.tile(np.arange(each), self.stimuli)


def as_study(frame, model=None, scale=None):
    """With nobody excluded."""
    return load_files(frame.assign(excluded=False), options=Options(model=model, scale=scale))
