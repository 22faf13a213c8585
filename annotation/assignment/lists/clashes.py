"""The hard rules: a list shows no image twice, and no two members of a pair or a series."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from annotation.design.model import Design, Item

MAX_NAMED = 12


class Tie(NamedTuple):
    """Something that stimuli share, and that keeps them out of one list."""

    kind: str
    name: str


Ties = Mapping[str, tuple[Tie, ...]]  # by sample_id


class Clash(NamedTuple):
    tie: Tie
    stimuli: Sequence[Item]

    def __str__(self) -> str:
        shared = f"are members of the {self.tie.kind}"
        if self.tie.kind == "image":
            shared = "show the same image,"
        return f"{named(s.sample_id for s in self.stimuli)} {shared} {self.tie.name}"


def ties_of(dataset: Design) -> Ties:
    first_ids: dict[str, str] = {}
    # Two ids for one file are one image to an annotator.
    same = {key: first_ids.setdefault(name, key) for key, name in dataset.images.items()}
    # A check without an image must still not come twice in a list.
    ties = {
        each.sample_id: [Tie("image", same.get(k, k)) for k in each.image_ids or [each.sample_id]]
        for each in dataset.stimuli
    }
    for pair in dataset.pairs:
        for member in pair.members:
            ties[member.sample_id].append(Tie("pair", pair.pair_id))
    for series_id, members in dataset.series.items():
        for item in members:
            ties[item.sample_id].append(Tie("series", series_id))
    return {sample_id: tuple(dict.fromkeys(own)) for sample_id, own in ties.items()}


def clashes_among(stimuli: Iterable[Item], ties: Ties) -> list[Clash]:
    """The members of a prompt pair share their image too, and are reported once."""
    tied: dict[Tie, list[Item]] = defaultdict(list)
    for stimulus in stimuli:
        for tie in ties[stimulus.sample_id]:
            tied[tie].append(stimulus)
    clashes: dict[tuple[str, ...], Clash] = {}
    for tie, own in tied.items():
        if len(own) > 1:
            clashes.setdefault(tuple(s.sample_id for s in own), Clash(tie, own))
    return list(clashes.values())


def least_lists(items: Sequence[Item], ties: Ties) -> int:
    """Fewer lists of even size cannot meet the rules; this many may not, either."""
    sizes = Counter(tie for item in items for tie in ties[item.sample_id])
    # The item with the most rivals must fill its list from the rest.
    hub = max(items, key=lambda item: sum(sizes[tie] - 1 for tie in ties[item.sample_id]))
    own = set(ties[hub.sample_id])
    longest = 1 + sum(own.isdisjoint(ties[item.sample_id]) for item in items)
    return max(*sizes.values(), len(items) // (longest + 1) + 1)


def named(names: Iterable[object]) -> str:
    words = [str(name) for name in names]
    if len(words) > MAX_NAMED:
        words[MAX_NAMED - 1 :] = [f"{len(words) - MAX_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
