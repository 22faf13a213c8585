from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Python has this as `itertools.batched` only from 3.12."""
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])
