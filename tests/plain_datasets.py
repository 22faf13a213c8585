"""Datasets with just what lists are built from, and a checker that shares no code with them."""

import random
from collections import Counter
from itertools import combinations

from annotation.design.model import Design, Group, GroupMember, Item, Pair, PairMember
from annotation.files.fileset import FileSet


def item(sample_id, image=None, prompt=None, **fields):
    return Item(str(sample_id), prompt or f"p{sample_id}", (image or f"i{sample_id}",), **fields)


def check(sample_id, image=None, score=1, **fields):
    return item(sample_id, image, attention_check=True, hypothetical_score=score, **fields)


def image_group(group_id, prompt):
    members = tuple(GroupMember(name, name, prompt) for name in (f"{group_id}a", f"{group_id}b"))
    return Group(str(group_id), "image", members)


def dataset_of(stimuli, pairs=(), groups=()):
    """`pairs` holds the sample ids of each."""
    pairs = tuple(
        Pair(f"P{number}", tuple(PairMember(str(member), "test") for member in members))
        for number, members in enumerate(pairs)
    )
    return Design("image-folder", FileSet("set", {}), {}, tuple(stimuli), (), pairs, tuple(groups))


def random_dataset(size, seed=0):
    """In the published set's proportions: a ninth are checks, and images and prompts recur."""
    rng, stimuli = random.Random(seed), []
    for number in range(size):
        image, prompt = f"i{int(number / 1.74)}", f"p{rng.randrange(size // 2)}"
        score = rng.choices(range(1, 6), [9, 35, 22, 54, 59])[0]
        labels = {
            "relation": "match" if score == 5 else "addition" if score == 4 else "mismatch",
            "visual_style": rng.choice(["photo", "svg-illustration"]),
        }
        if number % 9 == 0:
            stimuli.append(check(number, image, rng.choice([1, 2, 2, 3]), prompt=prompt))
        else:
            stimuli.append(item(number, image, prompt, hypothetical_score=score, labels=labels))
    pairs = [rng.sample(range(size), rng.choice([2, 2, 2, 3, 4])) for _ in range(size * 5 // 9)]
    return dataset_of(stimuli, pairs, [image_group(n, f"p{n}") for n in range(size // 15)])


def assert_hard_rules(dataset, lists):
    """`lists` holds the sample ids of each."""
    rivals = {
        frozenset(two)
        for pair in dataset.pairs
        for two in combinations([member.sample_id for member in pair.members], 2)
    }
    for own in lists:
        assert len({dataset.by_id[sample_id].image_id for sample_id in own}) == len(own)
        assert not rivals & set(map(frozenset, combinations(own, 2)))
    items = Counter(s.sample_id for s in dataset.stimuli if not s.attention_check)
    assert Counter(sample_id for own in lists for sample_id in own if sample_id in items) == items


def gap(numbers):
    numbers = list(numbers)
    return max(numbers) - min(numbers)
