"""The leaderboard beside arena-rank: coverage of the intervals, speed, and equal ratings.

python -m benchmarks.leaderboard coverage|speed|same FILE

It needs arena-rank, which pins its own NumPy, so use an environment of its own:
pip install . arena-rank. FILE is a `comparisons` export, or any table of votes.
"""

import resource
import sys
import time
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

import studyapp
from analysis.findings.systems.ratings import paired_differences
from analysis.stats.bradley_terry import ELO_PER_LOGIT, count_wins, fit_votes, fit_wins
from analysis.stats.clustered import Clusters

STUDIES, ARENA_STUDIES, RATED_STUDIES = 2000, 500, 1000
SYSTEMS, VOTES = 6, 5000
BY_PROMPT, BY_ANNOTATOR, TIE = 0.6, 0.4, 0.4  # logits: two standard deviations, and a tie's reach
MERITS = np.linspace(-0.6, 0.6, SYSTEMS)
PAIRS = np.triu_indices(SYSTEMS, 1)


def activity(annotators, heavy):
    """Each annotator's share of the answers. The heavy ones give half of them."""
    weights = np.ones(annotators)
    weights[:heavy] = (annotators - heavy) / max(heavy, 1)
    return weights / weights.sum()


def simulate_votes(rng, prompts, shares, merits=MERITS, count=VOTES):
    size = len(merits)
    first = rng.integers(size, size=count)
    second = (first + rng.integers(1, size, count)) % size
    prompt, person = rng.integers(prompts, size=count), rng.choice(len(shares), count, p=shares)
    luck = merits + rng.normal(0, BY_PROMPT, (prompts, size))
    taste = rng.normal(0, BY_ANNOTATOR, (len(shares), size))
    lead = luck[prompt, first] - luck[prompt, second] + taste[person, first] - taste[person, second]
    lead += rng.logistic(size=count)
    return first, second, 0.5 + np.sign(lead) * (np.abs(lead) > TIE) / 2, prompt, person


def as_frame(first, second, scores, prompt, person):
    def named(codes, word):
        return np.array([f"{word} {n:05}" for n in range(codes.max() + 1)], dtype=object)[codes]

    winners = np.array(["model_b", "tie", "model_a"], dtype=object)[(2 * scores).astype(int)]
    return pd.DataFrame(
        {"model_a": named(first, "model"), "model_b": named(second, "model"), "winner": winners}
        | {"prompt": named(prompt, "a photograph of scene"), "annotator": named(person, "voter")}
    )


def true_logits():
    """What endless prompts and annotators would give."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    leads = (MERITS[:, None] - MERITS)[..., None] + nodes * np.hypot(
        BY_PROMPT, BY_ANNOTATOR
    ) * 2**0.5
    wins = (special.expit(leads - TIE) + special.expit(leads + TIE)) @ weights
    return fit_wins(wins * (1 - np.eye(SYSTEMS)))[0]


def arena_rank(frame, logits=None):
    """Its optimiser is compiled anew for each study, so simulations hand it the maximum."""
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    dataset = PairDataset.from_pandas(frame)
    model = BradleyTerry(len(dataset.competitors))
    if logits is not None:
        model.params, model.fitted = {"ratings": logits[dataset.competitors].to_numpy()}, True
    found = model.compute_ratings_and_cis(dataset)
    columns = {
        name: np.asarray(found[name]) for name in ("ratings", "rating_lower", "rating_upper")
    }
    return pd.DataFrame(columns, index=found["competitors"]), model, dataset


def ours_covered(votes, truth):
    first, second, scores, prompt, person = votes
    fit = fit_votes(first, second, scores, SYSTEMS, Clusters(prompt, person))
    miss = fit.logits - truth
    reach = special.stdtrit(fit.errors.df, 0.975) * np.sqrt(fit.errors.variance)
    return (np.abs(miss[:, None] - miss) < reach)[PAIRS].mean(), (abs(miss) < np.diag(reach)).mean()


def theirs_covered(votes, truth):
    """arena-rank gives no intervals for differences, so those come from its own covariance."""
    frame, logits = as_frame(*votes), fit_wins(count_wins(*votes[:3], SYSTEMS))[0]
    table, model, dataset = arena_rank(frame, pd.Series(logits, sorted(set(frame["model_a"]))))
    hessian, meat = model.compute_hessian_and_covariance(
        model.params["ratings"],
        dataset.pairs,
        dataset.outcomes,
        dataset.counts,
        dataset.opt_weights,
        model.hessian_reg * VOTES,
        SYSTEMS,
    )
    order, bread = np.argsort(table.index), np.linalg.inv(hessian)
    covariance = (bread @ np.asarray(meat) @ bread)[np.ix_(order, order)]
    table, own = table.sort_index(), np.diag(covariance)
    elo = 1000 + ELO_PER_LOGIT * truth
    miss = (table["ratings"].to_numpy() - elo) / ELO_PER_LOGIT
    reach = 1.96 * np.sqrt((own[:, None] + own - 2 * covariance)[PAIRS])
    inside = (table["rating_lower"] < elo) & (elo < table["rating_upper"])
    return (np.abs(miss[:, None] - miss)[PAIRS] < reach).mean(), inside.mean()


def ratings_covered(rng, prompts, shares):
    """Three systems, and three ratings of each image on five points."""
    merits, cuts, spreads = (
        np.array([4.2, 3.9, 3.4]),
        np.arange(1.5, 5),
        (0.6, 0.55, 0.3, 0.2, 0.55),
    )
    truth = 1 + special.ndtr((merits[:, None] - cuts) / np.linalg.norm(spreads)).sum(axis=1)
    prompt, system, _ = (codes.ravel() for codes in np.indices((prompts, 3, 3)))
    # Three different people an image, drawn in proportion to their activity.
    keys = rng.exponential(size=(prompts * 3, len(shares))) / shares
    person = keys.argsort(axis=1)[:, :3].ravel()
    image = prompt * 3 + system
    ids = (prompt, image, person, person * 3 + system, np.arange(len(image)))
    noise = sum(rng.normal(0, sd, at.max() + 1)[at] for sd, at in zip(spreads, ids, strict=True))
    frame = pd.DataFrame(
        {"system": system, "prompt": prompt, "annotator": person, "sample_id": image}
        | {"rating": (merits[system] + noise).round().clip(1, 5)}
    )
    return np.mean(
        [
            d.difference.low < truth[d.first] - truth[d.second] < d.difference.high
            for d in paired_differences(frame, [0, 1, 2])
        ]
    )


def coverage():
    rng, truth = np.random.default_rng(0), true_logits()
    print(
        "prompts, annotators, heavy: Elo differences (ours, arena-rank), Elo ratings, mean ratings"
    )
    for heavy, prompts, annotators in product((0, 3), (40, 160), (20, 200)):
        shares = activity(annotators, heavy)
        ours, theirs = (
            np.mean([covered(simulate_votes(rng, prompts, shares), truth) for _ in range(runs)], 0)
            for covered, runs in ((ours_covered, STUDIES), (theirs_covered, ARENA_STUDIES))
        )
        rated = np.mean([ratings_covered(rng, prompts, shares) for _ in range(RATED_STUDIES)])
        rates = (f"{rate:.1%}" for rate in (ours[0], theirs[0], ours[1], theirs[1], rated))
        print(f"| {prompts} | {annotators} | {heavy} | {' | '.join(rates)} |", flush=True)


def speed():
    """A million votes on 50 systems, by 20,000 people on 10,000 prompts. The best of three."""
    rng, merits = np.random.default_rng(0), np.linspace(-1, 1, 50)
    frame = as_frame(*simulate_votes(rng, 10_000, activity(20_000, 0), merits, 1_000_000))

    def fastest(rank):
        seconds = []
        for _ in range(4):
            start = time.process_time()
            rank(frame)
            seconds.append(time.process_time() - start)
        return min(seconds[1:])  # the first run warms up

    ours = fastest(lambda votes: studyapp.leaderboard(votes=votes))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    theirs = fastest(arena_rank)
    print(f"ours {ours:.2f} s and {megabytes:.0f} MB in all; arena-rank {theirs:.2f} s")
    print(f"{theirs / ours:.1f} times as fast")
    print_largest_gap(frame, frame)


def same(path):
    frame = pd.read_csv(path, dtype={"model_a": str, "model_b": str})
    included = frame.get("status", "finished") == pd.Series("finished", frame.index)
    for flag in frame.columns.intersection(["excluded", "attention_check", "retired"]):
        included &= ~frame[flag]
    for _, rows in frame.groupby(frame.get("question", frame.index * 0)):
        print_largest_gap(rows, rows[included[rows.index]])


def print_largest_gap(votes, included):
    ours = studyapp.leaderboard(votes=votes).table().set_index("system")["score"]
    gap = (ours - arena_rank(included)[0]["ratings"]).abs().max(skipna=False)
    print(f"{len(ours)} systems' Elo ratings differ from arena-rank's by at most {gap:.4f}")


if __name__ == "__main__":
    {"coverage": coverage, "speed": speed, "same": same}[sys.argv[1]](*sys.argv[2:])
