"""Where the random effects' precision matrix has entries, and the order to eliminate them in.

Each level of each grouping factor is a node. Levels of one factor share no rating, so the
largest factor's block is diagonal and can be eliminated outright; so can the next one's, if the
first was nested in it. What remains, the core, is dense within each connected component.

All entries live in one flat array of cells, laid out so that the arithmetic is matrix products
over stacks of equally shaped tiles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.stats.mixed.fit import Codes, TooLargeError

MAX_CELLS = 45_000_000  # about 2 GB at the peak of a fit
STACK_CELLS = 1_000_000  # bounds the temporaries of one product
PRODUCT_SPEEDUP = 100  # multiplications in a matrix product that cost as much as one scattered sum


@dataclass(frozen=True)
class Tiles:
    """A stack of dense pieces of the matrix: each joins some `rows` with some `columns`."""

    rows: Codes  # (tiles, height) nodes
    columns: Codes  # (tiles, width) nodes, rising

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.rows), self.rows.shape[1], self.columns.shape[1]


class Stage:
    """Pivots that do not touch one another, with the later nodes that they do touch."""

    def __init__(self, stacks: Sequence[Tiles], first_cell: int) -> None:
        self.stacks = stacks
        self.pivots = np.concatenate([tiles.rows.ravel() for tiles in stacks])
        self.widths = np.concatenate([np.full(t.rows.size, t.shape[2]) for t in stacks])
        self.row_starts = np.concatenate([[0], np.cumsum(self.widths)])
        self.neighbours = np.concatenate(
            [np.broadcast_to(tiles.columns[:, None], tiles.shape).ravel() for tiles in stacks]
        )
        self.cells = slice(first_cell, first_cell + len(self.neighbours))
        ends = np.cumsum([0, *(np.prod(tiles.shape) for tiles in stacks)])
        self.spans = [slice(start, stop) for start, stop in pairwise(ends)]  # within `cells`


class Elimination:
    """Cell i is node i's diagonal entry, unless the node is in the core.

    An entry and its mirror image share one cell, which holds their sum.
    """

    def __init__(self, groups: Sequence[Codes], ratings: int) -> None:
        self.levels = np.array([codes.max() + 1 for codes in groups], dtype=np.intp)
        starts = np.concatenate([[0], np.cumsum(self.levels)])
        self.size = int(starts[-1])
        self.blocks = [slice(start, stop) for start, stop in pairwise(starts)]
        self.nodes = np.array(groups, dtype=np.intp).reshape(-1, ratings) + starts[:-1, None]
        self.incidence = sparse.csr_array(
            (np.ones(self.nodes.size), self.nodes.T.ravel(), len(groups) * np.arange(ratings + 1)),
            shape=(ratings, self.size),
        )
        self.totals = self.incidence.T  # sums a rating's values into its nodes

        stage_stacks, core = _plan(self.incidence, self.blocks)
        self.cell_count = self.size
        self.stages: list[Stage] = []
        for stacks in stage_stacks:
            self.stages.append(Stage(stacks, self.cell_count))
            self.cell_count = self.stages[-1].cells.stop
        self.core: list[tuple[Codes, slice]] = []
        for tiles in core:
            start, self.cell_count = self.cell_count, self.cell_count + int(np.prod(tiles.shape))
            self.core.append((tiles.rows, slice(start, self.cell_count)))

        cell_of = _CellFinder([t for s in self.stages for t in s.stacks], core, self.size)
        self.diagonal = cell_of.diagonal
        self.factor_pairs = np.triu_indices(len(groups))
        self.rating_cells = cell_of(*(self.nodes[factors] for factors in self.factor_pairs))
        # The cells that eliminating each stack of each stage changes.
        self.targets = [
            [cell_of(tiles.columns[:, :, None], tiles.columns[:, None]) for tiles in stage.stacks]
            for stage in self.stages
        ]


class _CellFinder:
    """An entry is kept in the row of whichever of its two nodes is eliminated first."""

    def __init__(self, stacks: Sequence[Tiles], core: Sequence[Tiles], size: int) -> None:
        self.size = size
        self.turn, self.tile, self.offset = np.empty((3, size), dtype=np.intp)
        keys = [np.empty(0, dtype=np.intp)]
        turn, tile, key, cell = 0, 0, 0, size
        for tiles in (*stacks, *core):
            count, height, width = tiles.shape
            index = np.arange(count)[:, None]
            row = np.arange(count * height).reshape(count, height)
            self.turn[tiles.rows] = turn + row
            self.tile[tiles.rows] = tile + index
            self.offset[tiles.rows] = cell + row * width - (key + index * width)
            keys.append(((tile + index) * size + tiles.columns).ravel())
            turn, tile = turn + row.size, tile + count
            key, cell = key + count * width, cell + row.size * width
        self.keys = np.concatenate(keys)
        self.diagonal = np.arange(size)
        for tiles in core:
            self.diagonal[tiles.rows] = self._in_row(tiles.rows, tiles.rows)

    def __call__(self, a: Codes, b: Codes) -> Codes:
        a_first = self.turn[a] < self.turn[b]
        cells = self._in_row(np.where(a_first, a, b), np.where(a_first, b, a))
        return np.where(a == b, self.diagonal[a], cells)

    def _in_row(self, row: Codes, column: Codes) -> Codes:
        return self.offset[row] + np.searchsorted(self.keys, self.tile[row] * self.size + column)


def _plan(
    incidence: sparse.csr_array, blocks: Sequence[slice]
) -> tuple[list[list[Tiles]], list[Tiles]]:
    """The tiles of each stage, and those of the core."""
    if not blocks:
        return [], []
    component = connected_components(incidence.T @ incidence, directed=False)[1]
    remaining = np.ones(len(component), dtype=bool)
    cliques = incidence.astype(bool)  # sets of nodes that are all joined to one another
    stages: list[list[Tiles]] = []
    for block in sorted(blocks, key=lambda block: block.start - block.stop):
        own = cliques[:, block]
        free = np.ones(own.shape[1], dtype=bool)
        free[own.indices[np.repeat(np.diff(own.indptr) > 1, np.diff(own.indptr))]] = False
        if not free.any():
            continue
        pivots = block.start + np.flatnonzero(free)
        remaining[pivots] = False
        touched = cliques[:, pivots]
        neighbours = touched.T.tocsr() @ cliques
        neighbours.data &= remaining[neighbours.indices]
        neighbours.eliminate_zeros()
        tile = _tiling(neighbours, component[pivots])
        columns = _members(tile) @ neighbours
        columns.sort_indices()
        stages.append(list(_stacks(pivots, tile, columns)))
        _check_size(stages, [])
        cliques = sparse.vstack([cliques[np.diff(touched.indptr) == 0], columns], format="csr")

    left = np.flatnonzero(remaining)
    tile = np.unique(component[left], return_inverse=True)[1]
    columns = sparse.csr_array(
        (np.ones(len(left)), (tile, left)), shape=(len(left), len(remaining))
    )
    core = list(_stacks(left, tile, columns))
    _check_size(stages, core)
    return stages, core


def _tiling(neighbours: sparse.csr_array, component: Codes) -> Codes:
    """Each pivot's tile: its whole component where that is dense enough, else one of its own."""
    height = np.bincount(component)
    width = np.diff((_members(component) @ neighbours).indptr).astype(float)
    together = height * width * (1 + width / PRODUCT_SPEEDUP) + width**2
    apart = np.bincount(component, (np.diff(neighbours.indptr) + 1.0) ** 2)
    tile = np.where((together < apart)[component], component, -1 - np.arange(len(component)))
    return np.unique(tile, return_inverse=True)[1]


def _members(codes: Codes) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes), dtype=bool), (codes, np.arange(len(codes)))))


def _stacks(nodes: Codes, tile: Codes, columns: sparse.csr_array) -> Iterator[Tiles]:
    heights = np.bincount(tile)
    widths = np.diff(columns.indptr)[: len(heights)]
    by_tile, first_row = nodes[np.argsort(tile, kind="stable")], np.cumsum(heights) - heights
    for height, width in sorted(set(zip(heights.tolist(), widths.tolist(), strict=True))):
        alike = np.flatnonzero((heights == height) & (widths == width))[:, None]
        step = STACK_CELLS // (width + 1) ** 2 + 1
        for some in np.split(alike, range(step, len(alike), step)):
            yield Tiles(
                by_tile[first_row[some] + np.arange(height)],
                columns.indices[columns.indptr[some] + np.arange(width)].astype(np.intp),
            )


def _check_size(stages: Sequence[Sequence[Tiles]], core: Sequence[Tiles]) -> None:
    shapes = [tiles.shape for stacks in stages for tiles in stacks]
    cells = sum(count * width * (height + width) for count, height, width in shapes)
    if cells + sum(tiles.rows.size * tiles.shape[2] for tiles in core) > MAX_CELLS:
        raise TooLargeError
