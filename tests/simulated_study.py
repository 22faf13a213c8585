"""A simulated study that needs no database, for tests, figures and benchmarks."""

import numpy as np
import pandas as pd

from analysis.inputs import load_files
from annotation.assignment.lists import plan_lists
from annotation.config import ListRules
from annotation.importers.scores import dataset_targets

CARELESS_EVERY = 25


def simulated_study(dataset, annotators_per_list=30, seed=0, metrics=3, marks=False):
    """Ratings scatter round `hypothetical_score`; for every 25 annotators one more clicks fast."""
    tables = simulated_tables(dataset, annotators_per_list, seed, metrics)
    return load_files(
        tables["ratings"],
        tables["rankings"],
        dataset,
        [tables["metrics"]] if metrics else [],
        marks=tables["marks"] if marks else None,
    )


def simulated_tables(dataset, annotators_per_list=30, seed=0, metrics=3):
    rng = np.random.default_rng(seed)
    truth = {
        s.sample_id: (s.hypothetical_score or rng.uniform(1, 5)) + rng.normal(0, 0.1)
        for s in dataset.stimuli
    }
    groups = {group.group_id: group for group in dataset.groups}
    lists = plan_lists(dataset, ListRules(), supplied="keep").lists
    ratings, rankings, marks = [], [], []
    arrivals = annotators_per_list + annotators_per_list // CARELESS_EVERY
    for number in range(arrivals * len(lists)):
        name, planned = f"sim{number:04}", lists[number // arrivals]
        careless = number % arrivals >= annotators_per_list
        bias = rng.normal(0, 0.25)
        for sample_id in planned.sample_ids:
            felt = rng.uniform(0.5, 5.5) if careless else truth[sample_id] + rng.normal(bias, 0.6)
            rating = min(max(round(felt), 1), 5)
            rt_ms = round(rng.lognormal(np.log(500 if careless else 3500), 0.35))
            ratings.append((name, sample_id, rating, rt_ms, planned.number))
            if rating < 4:
                marks.append((name, sample_id, *rng.beta(4, 4, 2)))
        for group_id in planned.group_ids:
            group = groups[group_id]
            expected = group.ranking_hypothetical or [member.name for member in group.members]
            worth = rng.gumbel(size=len(expected)) - (not careless) * 1.2 * np.arange(len(expected))
            order = enumerate(np.argsort(-worth), 1)
            rankings += [(name, group_id, expected[index], rank) for rank, index in order]

    scores = pd.DataFrame(dataset_targets(dataset))
    signal = (scores["sample_id"].map(truth).fillna(3).astype(float) - 1) / 4
    for index in range(metrics):
        scores[f"metric_{index + 1}"] = signal + rng.normal(0, 0.1 + 0.07 * index, len(scores))
    columns = ["annotator", "sample_id", "rating", "rt_ms", "list"]
    ranked = ["annotator", "group_id", "member", "rank"]
    return {
        "ratings": pd.DataFrame(ratings, columns=columns).assign(simulated=True),
        "rankings": pd.DataFrame(rankings, columns=ranked).assign(simulated=True),
        "marks": pd.DataFrame(marks, columns=["annotator", "sample_id", "x", "y"]),
        "metrics": scores,
    }
