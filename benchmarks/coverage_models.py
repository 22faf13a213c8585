"""How often the 95% intervals of the mixed models' terms and of the ICC cover the truth.

    python -m benchmarks.coverage_models [--runs 1000] [--design NAME]

Every run draws new stimuli and annotators from a cumulative-logit model with skewed five-point
ratings. The ordinal model's truth is that model's; the linear model's and the ICC's are least
squares and plain variances on one very large draw.
"""

import argparse
import math
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.stats.estimate import Estimate
from analysis.stats.mixed.design import Categories, Design, build_design
from analysis.stats.mixed.intraclass import intraclass_correlations
from analysis.stats.mixed.linear import fit_linear
from analysis.stats.mixed.ordinal import fit_ordinal
from annotation.progress import with_progress
from tests.ordinal_ratings import EFFECTS, RELATIONS, Population

STIMULI_FOR_TRUTH = 400_000
DESIGNS = {
    "default": Population(),
    "more skewed": Population(thresholds=(-8.5, -7.0, -5.5, -3.5)),
    "unequal spread": Population(stimulus_deviations=(0.6, 1.0, 2.0)),
    "few mismatches": Population(relation_shares=(0.45, 0.45, 0.1)),
    "40 items": Population(stimuli=40, lists=4, annotators=240),
    "16 items": Population(stimuli=16, lists=1, annotators=60),
    "5 annotators": Population(lists=1, annotators=5),
}


def design_of(frame: pd.DataFrame) -> Design:
    levels = {"relation": tuple(RELATIONS), "visual_style": ("photo", "svg")}
    predictors = {
        name: Categories(pd.Index(known).get_indexer(frame[name]), known)
        for name, known in levels.items()
    }
    return build_design([(name,) for name in levels], predictors, len(frame))


def truths(population: Population) -> dict[str, float]:
    """Two ratings of each stimulus, by annotators who rate nothing else."""
    count = STIMULI_FOR_TRUTH
    frame = replace(population, stimuli=count, lists=count, annotators=2 * count).draw(
        np.random.default_rng(0)
    )
    design, ratings = design_of(frame), frame["rating"].to_numpy(float)
    slopes = np.linalg.lstsq(design.standardised, ratings - ratings.mean())[0]
    return {
        **{f"ordinal {term}": effect for term, effect in EFFECTS.items()},
        **{f"linear {term}": slope for term, slope in zip(design.names, slopes, strict=True)},
        "ICC": np.corrcoef(ratings[::2], ratings[1::2])[0, 1],
    }


def estimates(frame: pd.DataFrame) -> dict[str, Estimate]:
    design, ratings = design_of(frame), frame["rating"].to_numpy(float)
    groups = {name: frame[name].to_numpy() for name in ("sample_id", "annotator")}
    found = {
        f"{name} {term}": coefficient.effect
        for name, fit in (("ordinal", fit_ordinal), ("linear", fit_linear))
        for term, coefficient in fit(ratings, design, groups).coefficients.items()
    }
    return found | {"ICC": intraclass_correlations(ratings, *groups.values()).single}


def report(name: str, runs: int) -> None:
    population, rng = DESIGNS[name], np.random.default_rng(1)
    truth = truths(population)
    shares = population.draw(rng)["rating"].value_counts(normalize=True).sort_index()
    print(f"{name}: {runs:,} runs; ratings 1 to 5: {' '.join(f'{s:.0%}' for s in shares)}")
    found = [estimates(population.draw(rng)) for _ in with_progress(range(runs), name)]
    for key, true in truth.items():
        given = [run[key] for run in found if key in run and run[key].low is not None]
        share = sum(estimate.low <= true <= estimate.high for estimate in given) / len(given)
        error = math.sqrt(share * (1 - share) / len(given))
        mean = np.mean([estimate.value for estimate in given])
        print(
            f"  {key:28} {share:6.1%} ± {error:.1%}   truth {true:6.3f}, mean {mean:6.3f}, "
            f"no interval in {runs - len(given)}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--design", choices=DESIGNS, action="append")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for design in arguments.design or DESIGNS:
            report(design, arguments.runs)
