"""The staged factorisation against NumPy's dense algebra on the same matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats.mixed import elimination
from analysis.stats.mixed.elimination import Elimination
from analysis.stats.mixed.fit import TooLargeError
from analysis.stats.mixed.incomplete import IncompleteElimination
from analysis.stats.mixed.precision import Precision

ROWS = np.arange(600)
SHUFFLED = np.random.default_rng(0).permutation(600)
LAYOUTS = {
    "one factor": [ROWS % 7],
    "fully crossed": [ROWS % 20, ROWS // 20],
    "disjoint lists": [ROWS // 6, ROWS // 60 * 6 + ROWS % 6],
    "nested twice, and crossed": [ROWS // 12, ROWS % 3, ROWS // 3, ROWS // 60],
    "sparsely crossed": [ROWS // 3, SHUFFLED % 90],
    "two factors within annotators": [
        ROWS % 20,
        ROWS // 20,
        ROWS // 20 * 2 + ROWS % 2,
        ROWS // 20 * 3 + ROWS % 20 % 3,
    ],
    "dense in one part, sparse in another": [
        np.where(ROWS < 200, ROWS // 10, ROWS // 2),
        np.where(ROWS < 200, ROWS % 10, 10 + SHUFFLED % 70),
        np.where(ROWS < 200, ROWS // 20, ROWS // 4),
    ],
}


def assert_matches_dense(groups, seed):
    rng = np.random.default_rng(seed)
    groups = [np.unique(codes, return_inverse=True)[1] for codes in groups]
    weights = rng.uniform(0, 1, len(groups[0]))
    deviations = rng.choice([-0.7, 0, 0.4, 1, 3], len(groups))
    z = [np.eye(codes.max() + 1)[codes] for codes in groups]
    scaled = np.hstack([deviation * part for deviation, part in zip(deviations, z, strict=True)])
    dense = np.eye(scaled.shape[1]) + scaled.T * weights @ scaled
    inverse = np.linalg.inv(dense)
    right = rng.normal(size=(len(dense), 2))

    plan = Elimination(groups, len(weights))
    precision = Precision(plan, deviations, weights)
    slopes = precision.slopes()

    assert precision.log_determinant == pytest.approx(np.linalg.slogdet(dense)[1])
    assert np.allclose(precision.solve(right), inverse @ right)
    assert np.allclose(precision.solve(right[:, 0]), inverse @ right[:, 0])
    assert np.allclose(precision.inverse_diagonal(), inverse.diagonal())
    assert np.allclose(slopes.by_weight, (scaled @ inverse * scaled).sum(axis=1))
    by_level = 2 * (weights[:, None] * np.hstack(z) * (scaled @ inverse)).sum(axis=0)
    assert np.allclose(slopes.by_deviation, [by_level[block].sum() for block in plan.blocks])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("stack_cells", [50, 1_000_000])
def test_layouts(layout, stack_cells, monkeypatch):
    monkeypatch.setattr(elimination, "STACK_CELLS", stack_cells)
    monkeypatch.setattr(elimination, "CHEAP_STAGE", 0)
    assert_matches_dense(LAYOUTS[layout], seed=stack_cells)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(1, 60))
def test_any_grouping(levels, ratings):
    rng = np.random.default_rng([*levels, ratings])
    assert_matches_dense([rng.integers(count, size=ratings) for count in levels], seed=ratings)


def test_nested_factors_leave_only_the_crossed_one_dense():
    plan = Elimination([ROWS // 12, ROWS % 3, ROWS // 3], 600)
    assert sum(nodes.size for nodes, _ in plan.core) == 3


def test_lists_that_share_nothing_are_factored_apart():
    plan = Elimination(LAYOUTS["disjoint lists"], 600)
    assert [nodes.shape for nodes, _ in plan.core] == [(10, 6)]


def test_lists_linked_by_prompts_are_tiled_by_list_and_leave_no_annotator_in_the_core(monkeypatch):
    monkeypatch.setattr(elimination, "CHEAP_STAGE", 0)
    part, person, slot = np.indices((30, 10, 4)).reshape(3, -1)
    stimulus, annotator = part * 4 + slot, part * 10 + person
    groups = [stimulus, annotator, (stimulus + 1) // 2 % 60, annotator * 2 + slot % 2]
    plan = Elimination(groups, len(slot))
    assert sum(nodes.size for nodes, _ in plan.core) <= 120 + 60
    assert any(tiles.shape[:2] == (30, 10) for stage in plan.stages for tiles in stage.stacks)
    assert_matches_dense(groups, seed=0)


def test_a_core_too_large_for_memory_is_refused_before_it_is_built():
    ring = np.arange(20_000)
    with pytest.raises(TooLargeError):
        Elimination([ring // 2, (ring + 1) // 2 % 10_000], len(ring))


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "one factor"])
def test_the_incomplete_plan_solves_exactly_and_drops_only_links_between_owners(layout):
    rng = np.random.default_rng(0)
    groups = [np.unique(codes, return_inverse=True)[1] for codes in LAYOUTS[layout]]
    weights, loadings = rng.uniform(0, 1, 600), rng.normal(size=(len(groups), 600))
    plan = IncompleteElimination(groups, groups[1])
    owner = np.full(plan.size, -1)
    for nodes, codes in zip(plan.nodes, groups, strict=True):
        if len(set(zip(codes, groups[1], strict=True))) == codes.max() + 1:
            owner[nodes] = groups[1]

    def dense(loadings):
        scaled = plan.scaled(loadings).toarray()
        return np.eye(plan.size) + scaled.T * weights @ scaled

    def log_determinant(matrix):
        free, owned = matrix[owner < 0], matrix[owner >= 0]
        left = owned[:, owner >= 0]
        left = left - owned[:, owner < 0] @ np.linalg.solve(free[:, owner < 0], free[:, owner >= 0])
        left *= owner[owner >= 0, None] == owner[owner >= 0]
        return np.linalg.slogdet(free[:, owner < 0])[1] + np.linalg.slogdet(left)[1]

    precision, right = Precision(plan, loadings, weights), rng.normal(size=(plan.size, 2))
    assert np.allclose(precision.solve(right), np.linalg.solve(dense(loadings), right), atol=1e-6)
    assert precision.log_determinant == pytest.approx(log_determinant(dense(loadings)))
    step = rng.normal(0, 1e-6, loadings.shape)
    change = log_determinant(dense(loadings + step)) - log_determinant(dense(loadings - step))
    assert (precision.slopes().by_deviation * step).sum() == pytest.approx(change / 2, rel=1e-4)
