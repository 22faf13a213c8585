import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import studyapp
from analysis.findings.systems.boards import by_prompt, by_tag, find_leaderboard
from analysis.findings.systems.metrics import check_metrics
from analysis.inputs import load_files
from tests.simulated_systems import simulated_ratings, simulated_votes


def votes_of(records):
    """From wins, ties and losses by pair."""
    rows = [
        (*pair, winner)
        for pair, counts in records.items()
        for winner in np.repeat(["model_a", "tie", "model_b"], counts)
    ]
    return pd.DataFrame(rows, columns=["model_a", "model_b", "winner"])


def board_of(records):
    return studyapp.leaderboard(votes=votes_of(records)).votes["preference"]


def test_the_arena_gives_the_published_ratings(public_data):
    board = studyapp.leaderboard(votes=public_data / "arena/votes.csv").votes["preference"]
    published = {"PlayGroundV2": 1151.31, "PixArtAlpha": 1078.40, "SDXL": 1027.21}
    published |= {"SDXLTurbo": 972.13, "OpenJourney": 921.31, "LCM": 849.64}
    assert {n: round(system.elo.value, 2) for n, system in board.systems.items()} == published
    (met,) = (m for m in board.matchups if (m.first, m.second) == ("PlayGroundV2", "SDXL"))
    assert (met.wins, met.ties, met.losses, met.win_rate.value) == (47, 22, 17, 58 / 86)


def test_imagenhub_gives_the_published_means_and_difference(public_data):
    boards = studyapp.leaderboard(public_data / "imagenhub/editing.csv", scale="0,0.5,1").ratings
    published = {"MagicBrush": [0.5112, 0.648], "InstructPix2Pix": [0.2849, 0.6965]}
    for name, means in (published | {"Text2Live": [0.0223, 0.8184]}).items():
        assert [round(boards[q].systems[name].mean.value, 4) for q in ("sc", "pq")] == means
    alphas = [round(boards[q].systems["MagicBrush"].alpha.value, 4) for q in ("sc", "pq")]
    assert alphas == [0.6619, 0.4703]
    gap = boards["sc"].differences[0].difference
    assert [round(end, 4) for end in (gap.value, gap.low, gap.high)] == [0.2263, 0.1633, 0.2892]


def test_two_systems_are_apart_by_the_log_of_their_odds():
    board = board_of({"ba": (5, 10, 85)})
    assert list(board.systems) == ["a", "b"]
    assert board.systems["a"].elo.value == pytest.approx(1000 + 200 * np.log10(9))
    assert [(s.rank_low, s.rank_high) for s in board.systems.values()] == [(1, 1), (2, 2)]


def test_a_range_of_ranks_spans_those_that_are_not_told_apart():
    board = board_of({"ab": (52, 0, 48), "ac": (80, 0, 20), "bc": (78, 0, 22)})
    assert [(s.rank_low, s.rank_high) for s in board.systems.values()] == [(1, 2), (1, 2), (3, 3)]
    for tests in (board.matchups, board.differences):
        expected = multipletests([found.p for found in tests], method="holm")[1]
        assert [found.p_adjusted for found in tests] == pytest.approx(expected)


def test_a_system_without_a_finite_rating_gets_a_reason():
    linked = {"ab": (30, 0, 10), "bc": (10, 5, 10)}
    board = board_of(linked | {"ua": (30, 0, 0), "cz": (9, 0, 0), "xy": (3, 0, 4)})
    reasons = {name: s.elo.reason for name, s in board.systems.items() if s.elo.value is None}
    assert reasons["u"] == "it never lost or tied in 30 votes"
    assert reasons["z"] == "it never won or tied in 9 votes"
    assert reasons.keys() == set("uzxy")
    assert "never compared" in reasons["x"]
    assert list(board.systems)[:2] == ["u", "a"]
    assert (board.systems["u"].rank_low, board.systems["a"].rank_low) == (None, 2)
    assert board.systems["a"].elo == board_of(linked).systems["a"].elo


def test_a_preference_for_a_side_is_not_confused_with_the_better_system():
    assert board_of({"ab": (80, 0, 20), "ba": (2, 0, 8)}).first_shown.value == pytest.approx(0.5)
    assert board_of({"ab": (90, 0, 10), "ba": (3, 0, 7)}).first_shown.value == pytest.approx(0.6)
    assert "both orders" in board_of({"ab": (8, 0, 2)}).first_shown.reason


def test_voters_agreement_is_over_the_same_images_in_either_order():
    votes = votes_of({"ab": (2, 1, 0), "ba": (1, 0, 1), "ac": (1, 0, 0)}).assign(prompt="p")
    assert studyapp.leaderboard(votes=votes).votes["preference"].agreement.value == 3 / 6


def test_the_order_of_the_rows_changes_nothing():
    votes = simulated_votes()
    assert studyapp.leaderboard(votes=votes) == studyapp.leaderboard(votes=votes[::-1])


def test_under_ten_annotators_intervals_are_by_prompt_and_each_has_an_order():
    votes = simulated_votes(annotators=9)
    few, unnamed = (studyapp.leaderboard(votes=v) for v in (votes, votes.drop(columns="annotator")))
    pd.testing.assert_frame_equal(few.table(), unnamed.table())
    assert len(few.votes["preference"].orders()) == 9
    assert studyapp.leaderboard(votes=simulated_votes()).votes["preference"].sampling.by_annotator


def test_ratings_are_paired_by_prompt_and_prompts_weigh_equally():
    ratings = simulated_ratings(annotators=4).sample(frac=0.6, random_state=0)
    board = studyapp.leaderboard(ratings).ratings["rating"]
    means = ratings.pivot_table("rating", "prompt", "system")
    assert {n: s.mean.value for n, s in board.systems.items()} == pytest.approx(dict(means.mean()))
    for found in board.differences:
        expected = stats.ttest_rel(*means[[found.first, found.second]].dropna().T.to_numpy())
        ends = found.difference.low, found.difference.high
        assert (*ends, found.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    alone = studyapp.alpha(ratings[ratings["system"] == "ours"])
    assert board.systems["ours"].alpha.value == pytest.approx(alone.value)


def test_annotators_tastes_widen_a_difference():
    ratings = simulated_ratings(annotators=12, taste=0.6)
    found = studyapp.leaderboard(ratings).ratings["rating"].differences[0]
    by_person = ratings.pivot_table("rating", "annotator", "system")
    gaps = by_person[found.first] - by_person[found.second]
    assert found.difference.high - found.difference.value > 2 * stats.sem(gaps)


def test_systems_that_share_no_prompt_have_no_difference():
    ratings = simulated_ratings()
    ratings.loc[ratings["system"] == "ours", "prompt"] += " again"
    board = studyapp.leaderboard(ratings).ratings["rating"]
    assert "never rated on the same prompt" in board.differences[0].difference.reason
    assert (board.systems["ours"].rank_low, board.systems["ours"].rank_high) == (1, 3)


def test_rankings_count_as_the_votes_that_they_imply():
    orders = [(1, 2, 3), (1, 1, 2), (2, 1, 2), (3, 2, 1)]
    rows = [
        ("ann", f"g{group}", member, rank)
        for group, ranks in enumerate(orders)
        for member, rank in zip("abc", ranks, strict=True)
    ]
    rankings = pd.DataFrame(rows, columns=["annotator", "group_id", "member", "rank"])
    images = rankings.assign(model=rankings["member"], member=rankings.index.astype(str))
    expected = board_of({"ab": (1, 1, 2), "ac": (2, 1, 1), "bc": (3, 0, 1)})
    for table in (rankings, images):
        board = studyapp.leaderboard(rankings=table).votes["preference"]
        assert [s.elo.value for s in board.systems.values()] == pytest.approx(
            [s.elo.value for s in expected.systems.values()]
        )
        assert (board.sampling.answers, board.sampling.prompts) == (4, 4)


def test_a_prompt_counts_under_each_of_its_tags():
    ratings = simulated_ratings()
    board = studyapp.leaderboard(ratings).ratings["rating"]
    own = ratings[ratings["tags"].str.contains("text") & (ratings["system"] == "ours")]
    tags = by_tag(board)
    assert {tag: found.prompts for tag, found in tags.items()} == {"counting": 20, "text": 20}
    assert tags["text"].scores["ours"].value == pytest.approx(own["rating"].mean())
    spreads = by_prompt(board).apply(np.ptp, axis=1).round(9)
    assert spreads.is_monotonic_decreasing


def test_metrics_are_held_against_systems_and_single_votes():
    votes = votes_of({"ab": (30, 5, 10), "bc": (30, 0, 10)})
    votes["prompt"] = [f"p{n}" for n in range(len(votes))]
    ids = [f"{prompt}_{system}" for prompt in votes["prompt"] for system in "abc"]
    metrics = pd.DataFrame({"sample_id": ids, "good": [3, 2, 1] * 85, "half": [1, 2, 2] * 85})
    data = load_files(votes=votes, metrics=[metrics])
    board = find_leaderboard(data).votes["preference"]
    good, half = check_metrics(data, board).values()
    assert (good.tau.value, good.pairs_right, good.pairs, good.votes) == (1, 3, 3, 80)
    assert good.votes_right.value == pytest.approx(60 / 80)
    assert half.votes_right.value == pytest.approx((10 + 20) / 80)
    assert half.tau.value == pytest.approx(stats.kendalltau([3, 2, 1], [1, 2, 2]).statistic)


def test_a_system_that_beats_one_above_the_rated_is_listed_above_them_too():
    board = board_of({"ab": (30, 0, 10), "ua": (9, 0, 0), "tu": (9, 0, 0), "bz": (9, 0, 0)})
    assert list(board.systems) == list("tuabz")


def test_votes_that_cancel_within_every_prompt_give_no_interval_of_zero_width():
    scores = [1, 1, 1, 0.5, 1, 0.5, 1, 1, 1, 0, 0.5, 0]
    votes = pd.DataFrame({"model_a": list("aab" * 4), "model_b": list("bcc" * 4)})
    votes["winner"] = [{1: "model_a", 0.5: "tie", 0: "model_b"}[score] for score in scores]
    board = studyapp.leaderboard(votes=votes.assign(prompt=np.repeat(list("pqrs"), 3)))
    middle = board.votes["preference"].systems["b"].elo
    assert (middle.value, middle.low, middle.high) == (pytest.approx(1000), None, None)
    assert middle.reason
