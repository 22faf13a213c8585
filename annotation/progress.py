"""Progress bars, shown on a terminal only and only once the work has taken a while."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def with_progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return tqdm(steps, desc=label, total=total, disable=None, delay=0.5, leave=False)
