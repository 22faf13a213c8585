"""How often the 95% intervals of the metrics and agreement sections cover the truth.

    python -m benchmarks.coverage_agreement [--runs N] [--design NAME]

Every run draws new prompts, stimuli and annotators. The truth comes from many such studies
pooled: correlations by SciPy, alphas by the krippendorff package. ± is the Monte Carlo error.
"""

import argparse
import math
from collections import defaultdict
from dataclasses import dataclass

import krippendorff
import numpy as np
from scipy import stats

from analysis.stats.agreement import agreement
from analysis.stats.correlation import correlations
from analysis.stats.estimate import Estimate
from analysis.stats.paired_bootstrap import compare_scores
from analysis.stats.pairwise import pairwise_accuracy
from analysis.stats.split_half import split_half
from annotation.progress import with_progress

STIMULI_FOR_TRUTH = 150_000
LEVELS = ("nominal", "ordinal", "interval")
METRIC_NOISE = {"strong": 0.45, "weak": 2.0}
PAIRWISE = {"pairwise pooled, weak": False, "pairwise per prompt, weak": True}
EQUAL_METRICS = 10


@dataclass(frozen=True)
class Design:
    items: int = 159
    lists: int = 10
    annotators_per_list: int = 60
    centre: float = 4.2  # of the stimuli's latent scores; ratings are cut off at 5
    runs: int = 1000
    compare_metrics: bool = False


DESIGNS = {
    "default": Design(runs=2000, compare_metrics=True),
    "more skewed": Design(centre=5.2),
    "40 items": Design(items=40, lists=4, compare_metrics=True),
    "16 items": Design(items=16, lists=2),
    "5 annotators": Design(lists=1, annotators_per_list=5),
    "20 annotators": Design(lists=1, annotators_per_list=20),
}


@dataclass(frozen=True)
class Study:
    prompts: np.ndarray  # by item
    quality: np.ndarray
    ratings: np.ndarray  # items × annotators of the item's list
    annotators: np.ndarray  # the same shape

    def metric(self, noise: float, rng: np.random.Generator) -> np.ndarray:
        """A score that saturates, with errors that the stimuli of a prompt partly share."""
        errors = rng.normal(size=len(self.prompts))[self.prompts] + rng.normal(
            size=len(self.prompts)
        )
        return np.tanh((self.quality - 4 + noise * errors / math.sqrt(2)) / 3)


def draw_study(design: Design, rng: np.random.Generator) -> Study:
    sizes = rng.choice([1, 2, 3, 4, 8], size=design.items, p=[0.35, 0.35, 0.15, 0.1, 0.05])
    prompts = np.repeat(np.arange(design.items), sizes)[: design.items]
    flaws = rng.gamma(1.5, size=design.items)[prompts] + rng.gamma(1.5, size=design.items)
    quality = design.centre - 0.75 * (flaws - 3)
    return Study(prompts, quality, *rate(design, quality, rng))


def rate(
    design: Design, quality: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Ratings by new annotators, each with a bias and a noise of their own, and their ids."""
    lists = np.arange(design.items) % design.lists  # a prompt's stimuli go to different lists
    annotators = lists[:, None] * design.annotators_per_list + np.arange(design.annotators_per_list)
    people = design.lists * design.annotators_per_list
    bias, noise = rng.normal(0, 0.4, people), 0.6 * rng.lognormal(0, 0.3, people)
    felt = rng.normal(quality[:, None] + bias[annotators], noise[annotators])
    return np.clip(np.round(felt), 1, 5), annotators


def true_values(design: Design, rng: np.random.Generator) -> tuple[dict[str, float], np.ndarray]:
    """And the share of each rating."""
    studies = [draw_study(design, rng) for _ in range(STIMULI_FOR_TRUTH // design.items)]
    ratings = np.concatenate([study.ratings for study in studies])
    counts = np.column_stack([(ratings == value).sum(axis=1) for value in range(1, 6)])
    truth = {
        f"alpha, {level}": krippendorff.alpha(value_counts=counts, level_of_measurement=level)
        for level in LEVELS
    }
    means = ratings.mean(axis=1)
    for name, noise in METRIC_NOISE.items():
        scores = np.concatenate([study.metric(noise, rng) for study in studies])
        truth[f"Pearson, {name}"] = stats.pearsonr(scores, means).statistic
        truth[f"Spearman, {name}"] = stats.spearmanr(scores, means).statistic
        truth[f"Kendall, {name}"] = stats.kendalltau(scores, means).statistic
    prompts = np.concatenate([s.prompts + i * design.items for i, s in enumerate(studies)])
    for name, within in PAIRWISE.items():
        truth[name] = pairwise_accuracy(
            scores, means, prompts, rng, per_cluster=within
        ).accuracy.value
    again = np.concatenate([rate(design, study.quality, rng)[0] for study in studies])
    truth["split-half reliability"] = stats.pearsonr(means, again.mean(axis=1)).statistic
    return truth, counts.sum(axis=0) / counts.sum()


def estimates(study: Study, rng: np.random.Generator) -> dict[str, Estimate]:
    items = np.repeat(np.arange(len(study.prompts)), study.ratings.shape[1])
    entries = items, study.annotators.ravel(), study.ratings.ravel(), study.prompts
    found = {f"alpha, {level}": e for level, e in vars(agreement(*entries, rng).alpha).items()}
    means = study.ratings.mean(axis=1)
    for name, noise in METRIC_NOISE.items():
        scores = study.metric(noise, rng)
        three = correlations(scores, means, study.prompts, rng)
        found[f"Pearson, {name}"] = three.pearson
        found[f"Spearman, {name}"] = three.spearman
        found[f"Kendall, {name}"] = three.kendall
    for name, within in PAIRWISE.items():
        found[name] = pairwise_accuracy(
            scores, means, study.prompts, rng, per_cluster=within
        ).accuracy
    return found | {"split-half reliability": split_half(*entries, rng).reliability}


def false_alarm(study: Study, rng: np.random.Generator) -> bool:
    """Whether any two of several equally good metrics are said to differ."""
    scores = {str(number): study.metric(1, rng) for number in range(EQUAL_METRICS)}
    compared = compare_scores(scores, study.ratings.mean(axis=1), study.prompts, rng)
    return any(comparison.differs for comparison in compared)


def rate_of(hits: list[bool]) -> str:
    share = np.mean(hits)
    return f"{share:.1%} ± {math.sqrt(share * (1 - share) / len(hits)):.1%} of {len(hits):,}"


def report(name: str, design: Design, runs: int, rng: np.random.Generator) -> None:
    truth, shares = true_values(design, rng)
    covered, widths, alarms = defaultdict(list), defaultdict(list), []
    for run in with_progress(range(runs), name):
        study = draw_study(design, rng)
        if design.compare_metrics and run % 2:  # it takes longer than all the rest
            alarms.append(false_alarm(study, rng))
        for key, estimate in estimates(study, rng).items():
            if estimate.low is not None:
                covered[key].append(estimate.low <= truth[key] <= estimate.high)
                widths[key].append(estimate.high - estimate.low)
    print(f"\n{name}: {design}; ratings 1 to 5 are", ", ".join(f"{s:.0%}" for s in shares))
    for key, hits in covered.items():
        width = np.mean(widths[key])
        print(f"  {key:27} truth {truth[key]:.3f}  width {width:.3f}  covered {rate_of(hits)}")
    if alarms:
        print(f"  some two of {EQUAL_METRICS} equal metrics said to differ: {rate_of(alarms)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, help="instead of each design's own")
    parser.add_argument("--design", choices=DESIGNS, action="append")
    options = parser.parse_args()
    for name in options.design or DESIGNS:
        rng = np.random.default_rng(list(DESIGNS).index(name))
        report(name, DESIGNS[name], options.runs or DESIGNS[name].runs, rng)


if __name__ == "__main__":
    main()
