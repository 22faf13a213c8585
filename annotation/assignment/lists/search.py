"""Local search: swap two cards between lists until every key is spread as evenly as it can be.

The cost is the weighted number of times that two cards with one key meet in a list. It is least
when a key's counts differ by one at most, so one search keeps ties apart and balances labels.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from annotation.assignment.lists.chance import pick

ATTEMPTS_PER_CARD = 20


class Card(NamedTuple):
    suit: Hashable  # a swap stays within a suit, so each list keeps its number of each
    weights: Mapping[Hashable, int]  # by key


def spread(
    cards: Sequence[Card], homes: Sequence[int], count: int, rng: Random, uphill: float = 0
) -> list[int]:
    """The cards' new lists. `uphill` is the chance to take a swap that makes things worse."""
    board = _Board(cards, homes, count)
    # Counted in steps, never in seconds, so that every machine stops at the same lists.
    patience = min(200 * len(cards), 40_000 + 20 * len(cards))
    budget = 500_000 + 30 * len(cards)
    cost = best = steps = last_gain = 0
    while steps < min(last_gain + patience, budget):
        before = steps
        for card, target in board.promising_moves(rng):
            steps += 1
            if card is None or not (others := board.seated[cards[card].suit, target]):
                continue
            other = pick(others, rng)
            change = board.change(card, other) + board.change(other, card)
            if change <= 0 or rng.random() < uphill:
                board.swap(card, other)
                cost += change
                if cost < best:
                    best, last_gain = cost, steps
        if steps == before:  # every key is even
            break
        steps += len(board.holders) // 10  # looking through the keys is work too
    return board.homes


class _Board:
    def __init__(self, cards: Sequence[Card], homes: Sequence[int], count: int) -> None:
        self.cards, self.homes, self.count = cards, list(homes), count
        totals = Counter(key for card in cards for key in card.weights)
        numbers = {key: n for n, key in enumerate(key for key in totals if totals[key] > 1)}
        self.weights = [
            {numbers[key]: weight for key, weight in card.weights.items() if key in numbers}
            for card in cards
        ]
        self.holders: list[list[int]] = [[] for _ in numbers]
        self.counts: list[dict[int, int]] = [{} for _ in numbers]  # by list, where not zero
        self.seated: dict[tuple[Hashable, int], list[int]] = defaultdict(list)
        for card, home in enumerate(homes):
            for key in self.weights[card]:
                self.holders[key].append(card)
            self._seat(card, home)

    def promising_moves(self, rng: Random) -> Iterator[tuple[int | None, int]]:
        """A card from a list with too many of a key, and a list with too few.

        The card is None where an earlier swap has already evened the two out.
        """
        for holders, counts in zip(self.holders, self.counts, strict=True):
            low = min(counts.values()) if len(counts) == self.count else 0
            if max(counts.values()) < low + 2:
                continue
            crowded = [card for card in holders if counts[self.homes[card]] >= low + 2]
            targets: Sequence[int] = range(self.count)
            if 2 * len(counts) > self.count:
                targets = [home for home in targets if counts.get(home, 0) == low]
            for _ in range(ATTEMPTS_PER_CARD * min(len(crowded), len(targets))):
                card, target = pick(crowded, rng), pick(targets, rng)
                worthwhile = counts[self.homes[card]] >= counts.get(target, 0) + 2
                yield card if worthwhile else None, target

    def change(self, card: int, other: int) -> int:
        """In the cost, through the keys that `card` takes to the list of `other`."""
        source, target, common = self.homes[card], self.homes[other], self.weights[other]
        return sum(
            weight * (self.counts[key].get(target, 0) - self.counts[key][source] + 1)
            for key, weight in self.weights[card].items()
            if key not in common
        )

    def swap(self, card: int, other: int) -> None:
        for moved, target in ((card, self.homes[other]), (other, self.homes[card])):
            source = self.homes[moved]
            self.seated[self.cards[moved].suit, source].remove(moved)
            for key in self.weights[moved]:
                self.counts[key][source] -= 1
                if not self.counts[key][source]:
                    del self.counts[key][source]
            self._seat(moved, target)

    def _seat(self, card: int, home: int) -> None:
        self.homes[card] = home
        self.seated[self.cards[card].suit, home].append(card)
        for key in self.weights[card]:
            self.counts[key][home] = self.counts[key].get(home, 0) + 1
