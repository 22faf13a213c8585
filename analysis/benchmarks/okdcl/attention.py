"""A class activation map and a mask, brought to the one grid on which they are compared."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

SIDE = 224
Grid = NDArray[np.float64]


def attention_map(cam: ArrayLike) -> Grid:
    """Without its negative part, with its peak at 1, and only then resized."""
    positive = np.maximum(np.asarray(cam, np.float64), 0)
    return resized(positive / (positive.max() or 1))


def mask_weights(levels: np.ndarray, kind: str) -> Grid:
    """How much each place counts as the object, from a mask's levels of 0 to 255."""
    grid = resized(levels)
    return (grid > 0).astype(np.float64) if kind == "hard" else grid / 255


def resized(values: np.ndarray, shape: tuple[int, ...] = (SIDE, SIDE)) -> Grid:
    """Bilinear between the centres of pixels, with no anti-aliasing."""
    for side in shape[:2]:  # the rows, and then the rows of the transpose
        before, after, share = _neighbours(len(values), side)
        start = values[before]
        # In place, since fresh memory for each term cost more than the arithmetic.
        mixed = np.subtract(values[after], start, dtype=np.float64)
        mixed *= share[:, None]
        mixed += start
        values = mixed.T
    return values


@lru_cache(maxsize=1024)
def _neighbours(old: int, new: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In whole numbers, since a weight of 1e-16 in place of 0 would grow a hard mask."""
    doubled = ((2 * np.arange(new) + 1) * old - new).clip(0, 2 * new * (old - 1))
    before, rest = np.divmod(doubled, 2 * new)
    return before, np.minimum(before + 1, old - 1), rest / (2 * new)
