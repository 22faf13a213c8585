import os
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.assignment.lists import build, plan_lists
from annotation.config import ListRules
from annotation.errors import InputError
from tests.conftest import ROOT
from tests.plain_datasets import assert_hard_rules, check, dataset_of, gap, item, random_dataset


def built(dataset, count=None, **rules):
    plan = plan_lists(dataset, ListRules(**rules), count=count)
    lists = [planned.sample_ids for planned in plan.lists]
    assert_hard_rules(dataset, lists)
    assert [planned.number for planned in plan.lists] == list(range(len(lists)))
    assert gap(len(own) - len(checks_in(dataset, own)) for own in lists) <= 1
    return lists, [warning.message for warning in plan.warnings]


def checks_in(dataset, sample_ids):
    return [name for name in sample_ids if dataset.by_id[name].attention_check]


@pytest.mark.parametrize("seed", range(5))
def test_the_published_size_gives_ten_balanced_lists(seed):
    dataset = random_dataset(179, seed)
    lists, warnings = built(dataset, seed=seed)
    assert (sorted(map(len, lists)), warnings) == ([17] + [18] * 9, [])
    assert [len(checks_in(dataset, own)) for own in lists] == [2] * 10
    assert len({name for own in lists for name in checks_in(dataset, own)}) == 20
    stimuli = [[dataset.by_id[name] for name in own] for own in lists]
    assert all(len({s.prompt for s in own}) == len(own) for own in stimuli)
    counts = [
        Counter(
            v
            for s in own
            if not s.attention_check
            for v in (s.hypothetical_score, *s.labels.values())
        )
        for own in stimuli
    ]
    assert {gap(own[level] for own in counts) for level in sum(counts, Counter())} <= {0, 1}


@pytest.mark.parametrize(("items", "lists"), [(1, 1), (16, 1), (17, 2), (160, 10), (161, 11)])
def test_one_list_per_sixteen_items(items, lists):
    assert len(built(dataset_of(map(item, range(items))))[0]) == lists


@st.composite
def tiny_datasets(draw):
    images = draw(st.lists(st.sampled_from("abcdef"), min_size=2, max_size=6))
    check_images = draw(st.lists(st.sampled_from("abuvwx"), max_size=4))
    stimuli = [item(n, image) for n, image in enumerate(images)]
    stimuli += [check(n, image) for n, image in enumerate(check_images, len(images))]
    members = st.sets(st.integers(0, len(stimuli) - 1), min_size=2, max_size=3).map(sorted)
    return dataset_of(stimuli, draw(st.lists(members, max_size=5)))


def by_brute_force(dataset, count, checks):
    """Whether any even split of the items is valid and leaves room for `checks` in each list."""
    rivals = [{member.sample_id for member in pair.members} for pair in dataset.pairs]

    def valid(own):
        ids = {stimulus.sample_id for stimulus in own}
        return len({s.image_id for s in own}) == len(own) and all(len(ids & r) < 2 for r in rivals)

    items = [s for s in dataset.stimuli if not s.attention_check]
    draws = list(combinations([s for s in dataset.stimuli if s.attention_check], checks))
    for homes in product(range(count), repeat=len(items) - 1):
        if gap((0, *homes).count(n) for n in range(count)) <= 1:
            lists = [
                [s for s, h in zip(items, (0, *homes), strict=True) if h == n] for n in range(count)
            ]
            if all(any(valid([*own, *drawn]) for drawn in draws) for own in lists):
                return True
    return False


@given(tiny_datasets(), st.integers(1, 3), st.integers(0, 9))
def test_lists_and_their_checks_are_found_whenever_they_exist(dataset, count, seed):
    count = min(count, sum(not s.attention_check for s in dataset.stimuli))
    if not by_brute_force(dataset, count, 0):
        with pytest.raises(InputError, match="lists would do") as caught:
            built(dataset, count, seed=seed)
        enough = int(caught.value.problems[0].message.split()[-4])
        assert len(built(dataset, enough, seed=seed)[0]) == enough
        return
    lists, warnings = built(dataset, count, seed=seed)
    full = all(len(checks_in(dataset, own)) == 2 for own in lists)
    assert full == by_brute_force(dataset, count, 2)
    if any(s.attention_check for s in dataset.stimuli):
        assert full != any("fewer than 2 attention checks" in warning for warning in warnings)


@given(tiny_datasets())
def test_without_a_count_there_are_as_few_lists_as_the_hard_rules_allow(dataset):
    count = len(built(dataset, checks=0)[0])
    assert count == 1 or not by_brute_force(dataset, count - 1, 0)


def planted(size, count, edges, seed=0):
    """Pairs that only ever join different lists of a hidden split, which is hard to find again."""
    rng, pairs = random.Random(seed), set()
    while len(pairs) < edges:
        a, b = sorted(rng.sample(range(size), 2))
        if a % count != b % count:
            pairs.add((a, b))
    return dataset_of([item(n) for n in rng.sample(range(size), size)], sorted(pairs))


def test_a_case_that_greedy_colouring_fails():
    dataset, homes = planted(48, 3, 115), {}
    rivals = [[member.sample_id for member in pair.members] for pair in dataset.pairs]
    degrees = Counter(name for pair in rivals for name in pair)
    for name, _ in degrees.most_common():
        taken = {homes.get(other) for pair in rivals if name in pair for other in pair}
        homes[name] = min(set(range(48)) - taken)
    assert max(homes.values()) + 1 > 3
    assert len(built(dataset)[0]) == 3


def test_the_integer_program_settles_what_the_search_does_not(monkeypatch):
    monkeypatch.setattr(build, "spread", lambda cards, homes, *rest: homes)
    assert len(built(planted(24, 3, 55), size=8)[0]) == 3


def test_a_reference_in_nearly_every_pair_needs_short_lists():
    dataset = dataset_of(map(item, range(40)), [(0, n) for n in range(1, 37)])
    assert len(built(dataset)[0]) == 9  # it can meet three others, and 8 lists would all hold 5


def test_a_full_factorial_leaves_no_slack_and_still_repeats_nothing():
    cells = product(range(12), repeat=2)
    dataset = dataset_of(item(f"{i}-{p}", f"image{i}", f"prompt{p}") for i, p in cells)
    lists, warnings = built(dataset)
    assert (len(lists), warnings) == (12, [])


def test_too_few_lists_names_the_stimuli_and_how_many_would_do():
    dataset = dataset_of([*(item(name, "cat") for name in "abc"), item("d")])
    with pytest.raises(InputError) as caught:
        built(dataset, 2)
    summary, clash = (problem.message for problem in caught.value.problems)
    assert summary.endswith("3 lists would do.")
    assert clash == "a, b and c show the same image, cat, so they need 3 lists."


def test_a_ring_of_pairs_is_explained_though_no_pair_is_too_large():
    dataset = dataset_of(map(item, "abcde"), ["ab", "bc", "cd", "de", "ea"])
    with pytest.raises(InputError, match=r"(?s)3 lists would do.*members of the pair.*tied to"):
        built(dataset, 2)


@pytest.mark.parametrize("count", [0, -1, 4])
def test_an_impossible_count(count):
    with pytest.raises(InputError, match=f"3 items can fill 1 to 3 lists, not {count}"):
        built(dataset_of(map(item, "abc")), count)


def test_checks_alone_make_no_study():
    with pytest.raises(InputError, match="has only attention checks"):
        built(dataset_of([check("c")]))


def test_checks_are_used_evenly_and_the_plainest_first():
    pool = [check(f"c{n}", score=score) for n, score in enumerate([3, 2, None, 1, 3])]
    dataset = dataset_of([*map(item, range(12)), *pool])

    def uses(count):
        return Counter(name for own in built(dataset, count)[0] for name in checks_in(dataset, own))

    assert uses(1) == {"c1": 1, "c3": 1}
    assert uses(4) == {"c1": 2, "c3": 2, "c2": 2, "c0": 1, "c4": 1}


def test_a_list_is_added_when_that_makes_room_for_its_checks():
    dataset = dataset_of(
        [item("a", "x"), item("b", "y"), check("c", "x"), check("d", "y"), check("e")]
    )
    lists, warnings = built(dataset)
    assert (sorted(lists), warnings) == ([("a", "d", "e"), ("b", "c", "e")], [])


def test_a_check_gives_way_to_an_item_on_its_image():
    lists, (warning,) = built(dataset_of([item("a", "x"), check("c", "x"), check("d")]))
    assert lists == [("a", "d")]
    assert warning.startswith("List 0 has fewer than 2 attention checks")


def test_a_prompt_repeats_only_as_often_as_it_must_and_is_warned_of():
    dataset = dataset_of(item(n, prompt="a cat" if n < 4 else None) for n in range(20))
    lists, (warning,) = built(dataset)
    assert [sum(int(name) < 4 for name in own) for own in lists] == [2, 2]
    assert "'a cat' is shown 4 times in all" in warning


def test_the_seed_alone_decides_the_lists():
    script = (
        "from tests.plain_datasets import random_dataset; from annotation.config import ListRules;"
        "from annotation.assignment.lists import plan_lists;"
        "print(plan_lists(random_dataset(179), ListRules(seed=7)), end='')"
    )
    here = str(plan_lists(random_dataset(179), ListRules(seed=7)))
    for hash_seed in ("1", "2"):
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        assert (
            subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=env, text=True)
            == here
        )
    assert str(plan_lists(random_dataset(179), ListRules(seed=8))) != here
