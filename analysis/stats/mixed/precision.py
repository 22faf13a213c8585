"""H = I + ΛZ'WZΛ, factored: the one piece of linear algebra under both models.

Z assigns ratings to levels, Λ holds each factor's standard deviation and W the ratings' weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from analysis.stats.mixed.elimination import Elimination
from analysis.stats.mixed.fit import Floats

LARGE_BLOCK = 32  # from here on, LAPACK's symmetric inverse repays a call for each block


@dataclass(frozen=True)
class Slopes:
    """The derivatives of log|H|."""

    by_weight: Floats
    by_deviation: Floats


class Precision:
    def __init__(self, plan: Elimination, deviations: Floats, weights: Floats) -> None:
        self.plan, self.deviations, self.weights = plan, deviations, weights
        first, second = plan.factor_pairs
        self.pair_scales = deviations[first] * deviations[second] * np.where(first == second, 1, 2)
        entries = np.outer(self.pair_scales, weights).ravel()
        cells = np.zeros(plan.cell_count)
        np.add.at(cells, plan.rating_cells.ravel(), entries)
        cells[plan.diagonal] += 1

        self.log_determinant = 0.0
        self.steps: list[tuple[Floats, sparse.csr_array, sparse.csc_array]] = []
        for stage, targets in zip(plan.stages, plan.targets, strict=True):
            pivots, edges = cells[stage.pivots], cells[stage.cells] / 2
            multipliers = edges / np.repeat(pivots, stage.widths)
            for tiles, span, target in zip(stage.stacks, stage.spans, targets, strict=True):
                left, right = (x[span].reshape(tiles.shape) for x in (multipliers, edges))
                np.subtract.at(cells, target.ravel(), _product(left.mT, right).ravel())
            rows = sparse.csr_array(
                (multipliers, stage.neighbours, stage.row_starts), shape=(len(pivots), plan.size)
            )
            self.steps.append((pivots, rows, rows.T))
            self.log_determinant += np.log(pivots).sum()

        self.core_inverses = []
        for nodes, span in plan.core:
            inverse, log_determinant = _invert(cells[span].reshape(*nodes.shape, -1))
            self.core_inverses.append(inverse)
            self.log_determinant += log_determinant

    def solve(self, right: Floats) -> Floats:
        """H⁻¹ times a vector or a matrix."""
        x = right.copy()
        stages = list(zip(self.plan.stages, self.steps, strict=True))
        for stage, (_, _, columns) in stages:
            x -= columns @ x[stage.pivots]
        for (nodes, _), inverse in zip(self.plan.core, self.core_inverses, strict=True):
            part = x[nodes]
            x[nodes] = (inverse @ part.reshape(*nodes.shape, -1)).reshape(part.shape)
        for stage, (pivots, rows, _) in reversed(stages):
            x[stage.pivots] = (x[stage.pivots].T / pivots).T - rows @ x
        return x

    def slopes(self) -> Slopes:
        plan = self.plan
        inverse = self._selected_inverse()[plan.rating_cells]
        traces = np.zeros((len(self.deviations),) * 2)
        traces[plan.factor_pairs] = traces.T[plan.factor_pairs] = inverse @ self.weights
        return Slopes(self.pair_scales @ inverse, 2 * traces @ self.deviations)

    def inverse_diagonal(self) -> Floats:
        return self._selected_inverse()[self.plan.diagonal]

    def _selected_inverse(self) -> Floats:
        """H⁻¹ in every cell, by undoing the stages (Takahashi's recurrence)."""
        plan = self.plan
        inverse = np.empty(plan.cell_count)
        for (_, span), block in zip(plan.core, self.core_inverses, strict=True):
            inverse[span] = block.ravel()
        for stage, targets, (pivots, rows, _) in reversed(
            list(zip(plan.stages, plan.targets, self.steps, strict=True))
        ):
            inverse[stage.pivots] = 1 / pivots
            for tiles, span, target in zip(stage.stacks, stage.spans, targets, strict=True):
                multipliers = rows.data[span].reshape(tiles.shape)
                pulled = multipliers @ inverse[target]
                inverse[stage.cells][span] = -pulled.ravel()
                inverse[tiles.rows] += np.einsum("trc,trc->tr", multipliers, pulled)
        return inverse


def _product(left: Floats, right: Floats) -> Floats:
    """Outer products, the case of one pivot a tile, are faster without BLAS."""
    return left * right if right.shape[1] == 1 else left @ right


def _invert(cells: Floats) -> tuple[Floats, float]:
    """The inverses of a stack of core blocks, and the sum of their log-determinants."""
    blocks = cells + cells.mT
    blocks /= 2
    if blocks.shape[1] < LARGE_BLOCK:
        return np.linalg.inv(blocks).astype(float, copy=False), float(
            np.linalg.slogdet(blocks)[1].sum()
        )
    log_determinant = 0.0
    for block in blocks:
        root, _ = lapack.dpotrf(block.T, lower=True, overwrite_a=True)
        log_determinant += 2 * np.log(root.diagonal()).sum()
        half, _ = lapack.dpotri(root, lower=True, overwrite_c=True)
        block[:] = half + half.T
        np.fill_diagonal(block, block.diagonal() / 2)
    return blocks, log_determinant
