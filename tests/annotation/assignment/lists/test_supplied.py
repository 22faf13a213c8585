from collections import Counter
from dataclasses import replace

import pytest

from annotation.assignment.lists import plan_lists
from annotation.config import ListRules
from annotation.errors import InputError
from tests.plain_datasets import assert_hard_rules, check, dataset_of, item


def lists_of(plan):
    return {planned.number: "".join(planned.sample_ids) for planned in plan.lists}


def numbered(**numbers):
    return [item(name, list_number=number) for name, number in numbers.items()]


def test_supplied_lists_are_used_as_they_are():
    checks = [
        check(name, list_number=number) for name, number in zip("xyz", (3, 3, 3), strict=True)
    ]
    plan = plan_lists(dataset_of([*numbered(a=3, b=1, c=3, d=3), *checks]), ListRules(size=1))
    assert (lists_of(plan), plan.departures) == ({1: "b", 3: "acdxyz"}, ())
    assert plan.warnings[0].message.startswith("List 1 has fewer than 2 attention checks")


@pytest.mark.parametrize("seed", range(6))
def test_the_pool_tops_lists_up_even_where_only_one_way_fits(seed):
    pool = [check("x"), check("y", "ia"), check("z", "ia")]
    stimuli = [*numbered(a=2, b=1, c=0, d=3), check("w", list_number=3), *pool]
    plan = plan_lists(dataset_of(stimuli, pairs=["bz"]), ListRules(checks=1, seed=seed))
    assert lists_of(plan) == {0: "cz", 1: "by", 2: "ax", 3: "dw"}


def test_the_pool_is_used_evenly_and_the_plainest_first():
    pool = [check("x", score=3), check("y", score=2), check("z", score=1)]
    plan = plan_lists(dataset_of([*numbered(a=0, b=1, c=2, d=3), *pool]), ListRules())
    assert Counter("".join(own[1:] for own in lists_of(plan).values())) == {"x": 2, "y": 3, "z": 3}


@pytest.fixture
def clashing():
    stimuli = [*numbered(a=0, b=0, c=1), check("x", "ic", list_number=1, place="m.csv, line 5")]
    return dataset_of(stimuli, pairs=["ab"])


def test_broken_lists_are_refused_with_both_ways_out(clashing):
    with pytest.raises(InputError) as caught:
        plan_lists(clashing, ListRules())
    summary, pair, image = caught.value.problems
    assert "--keep-lists" in summary.message
    assert "--rebuild-lists" in summary.message
    assert pair.message == "in list 0, a and b are members of the pair P0."
    assert str(image) == "m.csv, line 5, list: in list 1, c and x show the same image, ic."


def test_keeping_them_is_a_departure(clashing):
    plan = plan_lists(clashing, ListRules(), supplied="keep")
    assert lists_of(plan) == {0: "ab", 1: "cx"}
    assert len(plan.departures) == 2
    assert "in list 0, a and b are members of the pair P0" in plan.departures[0]


def test_rebuilding_ignores_them(clashing):
    plan = plan_lists(clashing, ListRules(), supplied="rebuild")
    assert_hard_rules(clashing, [planned.sample_ids for planned in plan.lists])
    assert plan.departures == ()


def test_keeping_sound_lists_departs_from_nothing():
    assert plan_lists(dataset_of(numbered(a=0, b=1)), ListRules(), supplied="keep").departures == ()


def test_items_without_a_list_are_never_dropped():
    dataset = dataset_of(numbered(a=0, b=0, c=1, d=None, e=None), pairs=["ae", "ce"])
    with pytest.raises(InputError, match=r"is empty for 2 items \(d and e\)"):
        plan_lists(dataset, ListRules())
    plan = plan_lists(dataset, ListRules(), supplied="keep")
    assert lists_of(plan) == {0: "ab", 1: "cd", 2: "e"}
    assert plan.departures == ("The dataset's lists were kept, and extended to hold d and e.",)


def test_two_ids_for_one_file_are_one_image():
    dataset = replace(dataset_of(numbered(a=0, b=0)), images={"ia": "cat.png", "ib": "cat.png"})
    with pytest.raises(InputError, match="a and b show the same image"):
        plan_lists(dataset, ListRules())
