from collections import Counter

import pytest
from django.core.management import CommandError

from annotation.models import Annotator, Answer
from tests.studies import command, exported, make_study
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db


def answers():
    return [(row["annotator"], row["stimulus"], row["answer"]) for row in exported("answers")]


def test_a_simulated_study_admits_no_one_until_it_is_reset(tmp_path):
    make_study(tmp_path, toml='marks = true\nrank_by = "prompt"')
    command("simulate", "--annotators", 8)
    assert Visitor().knock() == (409, "study_closed")
    for table in ("ratings", "rankings", "marks", "answers", "annotators"):
        assert {row["simulated"] for row in exported(table)} == {"true"}
    with pytest.raises(CommandError, match="study reset"):
        command("study", "open")
    command("study", "reset")
    assert not Answer.objects.exists()
    Visitor().arrive()


def test_real_answers_are_never_mixed_with_simulated_ones_or_reset(tmp_path):
    make_study(tmp_path)
    Visitor().arrive().finish()
    for args in (["simulate", "--annotators", 1], ["study", "reset"]):
        with pytest.raises(CommandError, match="has real annotators"):
            command(*args)
    assert (Annotator.objects.count(), Answer.objects.count()) == (1, 6)
    Visitor().arrive()


def test_the_same_seed_gives_the_same_answers(tmp_path):
    make_study(tmp_path, opened=False)
    runs = []
    for seed in (3, 3, 4):
        command("simulate", "--annotators", 4, "--seed", seed)
        runs.append(answers())
        command("study", "reset")
    assert runs[0] == runs[1] != runs[2]


def test_quitters_and_the_careless_are_replaced_until_the_study_is_full(tmp_path):
    make_study(tmp_path, toml="annotators_per_list = 6")
    warning = command("simulate", "--annotators", 99, "--careless", 0.3, "--quitting", 0.2)[1]
    people = exported("annotators")
    assert f"{99 - len(people)} were turned away" in warning
    kept = [
        row["list"] for row in people if (row["status"], row["excluded"]) == ("finished", "false")
    ]
    assert Counter(kept) == {"0": 6, "1": 6}
    assert {row["simulated_kind"] for row in people if row["status"] == "unfinished"} == {"quitter"}
    assert any(row["excluded"] == "true" for row in people)
