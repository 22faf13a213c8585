"""One question each. Every function checks and screens its input as `analyze` does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeVar, Unpack

from threadpoolctl import threadpool_limits

from analysis.data import Skipped, StudyData
from analysis.findings.agreement import AgreementFinding, find_agreement
from analysis.findings.groups import GroupFinding, find_groups
from analysis.findings.metrics import MetricsFinding, find_metrics
from analysis.findings.models import Models, find_models
from analysis.findings.pairs import PairFinding, find_pairs, pooled, ratings_of
from analysis.findings.systems.boards import SystemLeaderboard, find_leaderboard, has_systems
from analysis.inputs import TableSource
from analysis.inputs.load import Place, open_design
from analysis.power import Budget, Power, find_power
from analysis.power.curve import RUNS, SIZES
from analysis.power.inputs import planned_design, read_pilot, read_pilot_variances, with_plan
from analysis.power.systems import TRIALS_EACH, Comparison, SystemsPower, plan_comparison
from analysis.stats import contrasts
from analysis.stats.estimate import Estimate
from annotation.config import StudyConfig
from annotation.errors import InputError, did_you_mean
from studyapp.notebook.loading import Metrics, Settings, load, options_from, warn

T = TypeVar("T")

LEVELS = ("nominal", "ordinal", "interval")


def agreement(ratings: TableSource, **settings: Unpack[Settings]) -> AgreementFinding:
    """Krippendorff's alphas, raw agreement, Fleiss' kappa, the ICC and split-half reliability."""
    return _found(find_agreement, load(settings, ratings))


def alpha(
    ratings: TableSource,
    level: Literal["nominal", "ordinal", "interval"] = "ordinal",
    **settings: Unpack[Settings],
) -> Estimate:
    """Krippendorff's alpha."""
    if level not in LEVELS:
        raise InputError(f"'{level}' is not a level of measurement: {', '.join(LEVELS)}.")
    return getattr(_found(find_agreement, load(settings, ratings)).alpha, level)


def contrast(
    ratings: TableSource, test: str, reference: str | Sequence[str], **settings: Unpack[Settings]
) -> contrasts.Contrast:
    """The mean rating of the stimulus `test` minus that of `reference`; several are pooled."""
    data = load(settings, ratings)
    several = isinstance(reference, Sequence) and not isinstance(reference, str)
    names = [str(name) for name in (test, *(reference if several else [reference]))]
    for name in names:
        if name not in data.stimuli.index:
            raise InputError(f"No stimulus is '{name}'.{did_you_mean(name, data.stimuli.index)}")
    by_stimulus = ratings_of(data, names)
    return contrasts.contrast(by_stimulus[names[0]], pooled([by_stimulus[n] for n in names[1:]]))


def pair_families(
    ratings: TableSource, dataset: Place, **settings: Unpack[Settings]
) -> Mapping[str, PairFinding]:
    """Each pair's `family_human` and contrasts, by pair id."""
    return _found(find_pairs, load(settings, ratings, dataset=dataset)).pairs


def rank_groups(
    rankings: TableSource, dataset: Place | None = None, **settings: Unpack[Settings]
) -> Mapping[str, GroupFinding]:
    """Each group's `ranking_human`, Plackett–Luce worths and Kendall's W, by group id."""
    return _found(find_groups, load(settings, rankings=rankings, dataset=dataset)).by_id


def evaluate_metrics(
    metrics: Metrics,
    ratings: TableSource | None = None,
    dataset: Place | None = None,
    *,
    rankings: TableSource | None = None,
    **settings: Unpack[Settings],
) -> MetricsFinding:
    """How well each metric follows the human means or, without ratings, the hypotheses."""
    return _found(find_metrics, load(settings, ratings, rankings, dataset, metrics))


def leaderboard(
    ratings: TableSource | None = None,
    votes: TableSource | None = None,
    rankings: TableSource | None = None,
    dataset: Place | None = None,
    **settings: Unpack[Settings],
) -> SystemLeaderboard:
    """Systems by mean rating or Elo rating, with intervals that allow for prompts and raters."""
    data = load(settings, ratings, rankings, dataset, votes=votes)
    if rankings is not None and not has_systems(data):  # then what was ranked are the systems
        ranked = data.finished_rankings
        data = replace(data, finished_rankings=ranked.assign(system=ranked["member"]))
    return _found(find_leaderboard, data)


def mixed_models(
    ratings: TableSource, dataset: Place | None = None, **settings: Unpack[Settings]
) -> Models:
    """The cumulative-logit and the linear fit of `model="generator + (1|annotator)"`."""
    return _found(find_models, load(settings, ratings, dataset=dataset))


def power(
    dataset: Place,
    pilot: TableSource | None = None,
    *,
    power: float = 0.8,
    sizes: Sequence[int] = SIZES,
    sd: float | None = None,
    runs: int = RUNS,
    minutes: float | None = None,
    hourly_pay: float = Budget.hourly_pay,
    fee: float = Budget.fee,
    exclusion_rate: float = Budget.exclusion_rate,
    **settings: Unpack[Settings],
) -> Power:
    """The annotators that the dataset's pairs need, and their cost. Shares are from 0 to 1."""
    options, budget = options_from(settings), Budget(minutes, hourly_pay, fee, exclusion_rate)
    if options.scale:
        raise InputError("The scale of a planned study is set in its study file: give config=.")
    design, lists, config = planned_design(dataset, settings.get("config"))
    counts, warnings = (None, []) if pilot is None else read_pilot(pilot, design, config, options)
    warn(warnings)
    return find_power(
        design,
        lists,
        with_plan(config, options),
        pilot=counts,
        target=power,
        budget=budget,
        sizes=sizes,
        spread=sd,
        runs=runs,
        seed=options.seed,
    )


def comparison_power(
    *,
    win_rate: float | None = None,
    difference: float | None = None,
    systems: int = 2,
    against_one: bool = False,
    prompts: int | None = None,
    pilot: TableSource | None = None,
    power: float = 0.8,
    trials_each: int = TRIALS_EACH,
    minutes: float | None = None,
    hourly_pay: float = Budget.hourly_pay,
    fee: float = Budget.fee,
    exclusion_rate: float = Budget.exclusion_rate,
    **settings: Unpack[Settings],
) -> SystemsPower:
    """The prompts and answers that detect a win rate or a difference, and their cost."""
    options, budget = options_from(settings), Budget(minutes, hourly_pay, fee, exclusion_rate)
    config, variances = open_design(None, settings.get("config"))[1] or StudyConfig(), None
    if pilot is not None:
        variances, notes = read_pilot_variances(pilot, win_rate is not None, None, config, options)
        warn(notes)
    comparison = Comparison(win_rate, difference, systems, against_one, trials_each, budget)
    span = options.rating_scale(config).span
    return plan_comparison(comparison, target=power, prompts=prompts, span=span, pilot=variances)


def _found(find: Callable[[StudyData], T | Skipped], data: StudyData) -> T:
    with threadpool_limits(1):
        found = find(data)
    if isinstance(found, Skipped):
        raise InputError(found.reason)
    return found
