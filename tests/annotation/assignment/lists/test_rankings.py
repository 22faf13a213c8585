import math
from collections import Counter
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.assignment.lists import plan_lists
from annotation.config import ListRules
from annotation.design.model import Group, GroupMember
from tests.plain_datasets import dataset_of, gap, image_group, item


def shared_out(groups, count, rankings=5):
    dataset = dataset_of(map(item, range(count)), groups=groups)
    plan = plan_lists(dataset, ListRules(rankings=rankings), count=count)
    return [planned.group_ids for planned in plan.lists], plan.warnings


@settings(max_examples=300)
@given(st.text("abcdefgh", min_size=1, max_size=25), st.integers(1, 12), st.integers(1, 6))
def test_groups_are_spread_evenly(prompts, count, rankings):
    lists, warnings = shared_out(
        [image_group(*each) for each in enumerate(prompts)], count, rankings
    )
    uses = Counter(group_id for own in lists for group_id in own)
    needed = math.ceil(len(prompts) / count)
    assert len(uses) == len(prompts)
    assert gap(uses.values()) <= 1
    assert gap(map(len, lists)) <= 1
    assert max(map(len, lists)) <= max(rankings, needed)
    assert bool(warnings) == (needed > rankings)
    for own in lists:
        for prompt, times in Counter(prompts[int(group_id)] for group_id in own).items():
            assert times <= math.ceil(prompts.count(prompt) / count)


def test_groups_are_repeated_to_fill_the_lists():
    lists, _ = shared_out([image_group(n, f"p{n}") for n in range(12)], 10)
    assert [len(set(own)) for own in lists] == [5] * 10
    lists, _ = shared_out([image_group(n, f"p{n}") for n in range(2)], 10)
    assert {frozenset(own) for own in lists} == {frozenset("01")}


def test_prompt_groups_on_one_image_do_not_meet():
    groups = [
        Group(name, "prompt", tuple(GroupMember(name + p, "cat", name + p) for p in "xy"))
        for name in "ab"
    ]
    assert sorted(shared_out(groups, 4)[0]) == [("a",), ("a",), ("b",), ("b",)]


def test_no_rankings_are_wanted():
    assert shared_out([image_group(0, "p")], 2, rankings=0) == ([(), ()], ())


def test_a_group_of_one_is_in_no_list():
    group = image_group(0, "p")
    assert shared_out([replace(group, members=group.members[:1])], 1)[0] == [()]
