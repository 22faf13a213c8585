"""Finding each label a place on an image, near its object and clear of every other label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

STEP = 4  # pixels between the places that are tried
GAP = 4
COVERING_COST = 4  # a label wholly on small objects is as bad as one this many widths away


@dataclass(frozen=True)
class Wish:
    x: int
    y: int
    width: int
    height: int


def place_labels(
    wishes: Sequence[Wish], keep_visible: NDArray[np.bool_]
) -> list[tuple[float, float] | None]:
    """Each label's centre, earlier wishes first; None for one that no longer fits."""
    height, width = keep_visible.shape
    summed = np.pad(keep_visible.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    taken: list[tuple[int, int, int, int]] = []
    centres: list[tuple[float, float] | None] = []
    for wish in wishes:
        left = np.arange(GAP, width - wish.width - GAP, STEP)[None, :]
        top = np.arange(GAP, height - wish.height - GAP, STEP)[:, None]
        right, bottom = left + wish.width, top + wish.height
        hidden = (
            summed[bottom, right] - summed[top, right] - summed[bottom, left] + summed[top, left]
        )
        distance = np.hypot((left + right) / 2 - wish.x, (top + bottom) / 2 - wish.y)
        cost = distance + COVERING_COST * hidden / wish.height
        for x0, y0, x1, y1 in taken:
            cost[
                (left < x1 + GAP) & (right > x0 - GAP) & (top < y1 + GAP) & (bottom > y0 - GAP)
            ] = np.inf
        if not np.isfinite(cost).any():
            centres.append(None)
            continue
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        x, y = int(left[0, column]), int(top[row, 0])
        taken.append((x, y, x + wish.width, y + wish.height))
        centres.append((x + wish.width / 2, y + wish.height / 2))
    return centres
