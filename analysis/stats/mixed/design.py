"""The fixed effects' columns: treatment coding by the rules of R's model.matrix."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import solve_triangular

from analysis.stats.mixed.fit import Codes, Floats
from annotation.config.formula import Term

ALIASED = 1e-9  # the share of a column's variance that the columns before it may leave unexplained


@dataclass(frozen=True)
class Categories:
    codes: Codes
    levels: tuple[str, ...]  # the reference first


Predictor = Categories | Floats
Part = tuple[str, str | None]  # a predictor and one of its levels; None for a covariate


@dataclass(frozen=True)
class Design:
    """The intercept is implied. Columns are held centred and divided by their span."""

    parts: Mapping[str, tuple[Part, ...]]  # what each column, by name, is the product of
    standardised: Floats
    centres: Floats
    spans: Floats
    aliased: tuple[str, ...]  # columns left out because they add nothing to those before them

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.parts)

    def determines(self, codes: Codes) -> bool:
        """Whether the columns already give every level of this factor a mean of its own."""
        counts = np.bincount(codes)
        if len(counts) > len(self.parts) + 1:
            return False
        sums = np.array([np.bincount(codes, column) for column in self.standardised.T])
        gram = self.standardised.T @ self.standardised
        explained = (sums * np.linalg.solve(gram, sums)).sum(axis=0) + counts**2 / len(codes)
        return bool(np.allclose(explained, counts))


def count_columns(terms: Sequence[Term], predictors: Mapping[str, Predictor]) -> int:
    """Cheap, however many there would be."""
    return sum(math.prod(map(len, choices)) for choices in _coding(terms, predictors))


def build_design(terms: Sequence[Term], predictors: Mapping[str, Predictor], rows: int) -> Design:
    recipes = [
        recipe[::-1]  # the first predictor varies fastest
        for choices in _coding(terms, predictors)
        for recipe in product(*choices[::-1])
    ]
    columns = np.ones((len(recipes), rows))
    for column, recipe in zip(columns, recipes, strict=True):
        for name, level in recipe:
            values = predictors[name]
            if isinstance(values, Categories):
                column *= values.codes == values.levels.index(str(level))
            else:
                column *= values
    centres, spans = columns.mean(axis=1), np.ptp(columns, axis=1)
    # One outlier must not squeeze a covariate's other values into a sliver of its span.
    covariates = [any(level is None for _, level in recipe) for recipe in recipes]
    spans[covariates] = np.minimum(spans[covariates], 4 * columns[covariates].std(axis=1))
    columns -= centres[:, None]
    columns /= np.where(spans > 0, spans, np.inf)[:, None]
    kept = _independent(columns @ columns.T)
    names = [
        ":".join(name if level is None else f"{name}[{level}]" for name, level in recipe)
        for recipe in recipes
    ]
    return Design(
        parts={names[index]: recipes[index] for index in kept},
        standardised=columns[kept].T,
        centres=centres[kept],
        spans=spans[kept],
        aliased=tuple(name for index, name in enumerate(names) if index not in kept),
    )


def _coding(
    terms: Sequence[Term], predictors: Mapping[str, Predictor]
) -> Iterator[list[list[Part]]]:
    """A factor loses its reference level where the rest of the term lies within an earlier one."""
    for index, term in enumerate(terms):
        choices: list[list[Part]] = []
        for name in term:
            values = predictors[name]
            if isinstance(values, Categories):
                rest = set(term) - {name}
                covered = any(rest <= set(earlier) for earlier in ((), *terms[:index]))
                choices.append([(name, level) for level in values.levels[covered:]])
            else:
                choices.append([(name, None)])
        yield choices


def _independent(gram: Floats) -> list[int]:
    """Cholesky's method, skipping a column where it finds nothing new: R keeps the earlier too."""
    kept: list[int] = []
    root = np.zeros_like(gram)
    for index, total in enumerate(gram.diagonal()):
        rank = len(kept)
        row = solve_triangular(root[:rank, :rank], gram[kept, index], lower=True)
        if (new := total - row @ row) > ALIASED * total:
            root[rank, : rank + 1] = *row, np.sqrt(new)
            kept.append(index)
    return kept
