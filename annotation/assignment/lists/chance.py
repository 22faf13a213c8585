"""Draws made from `random()` alone, the one method that Python keeps the same in every version."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


def pick(choices: Sequence[T], rng: Random) -> T:
    return choices[int(rng.random() * len(choices))]


def shuffled(values: Iterable[T], rng: Random) -> list[T]:
    return sorted(values, key=lambda _: rng.random())
